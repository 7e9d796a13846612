"""`clinic status`: the stored evidence against the study as it is now, by content hashes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from clinic.errors import ClinicError
from clinic.qc.overview import NOT_ASSESSED, Item, ItemKind, Overview, Signature
from clinic.report.study import standing
from clinic.results import ItemStatus, Verdict
from clinic.study.acceptances import acceptances_path, read_acceptances
from clinic.study.evidence import Folder
from clinic.study.jobs import ENGINE, Agenda
from clinic.study.scope import Places

_STATUSES = {
    Verdict.PASS: ItemStatus.PASSED,
    Verdict.FAIL: ItemStatus.FAILED,
    Verdict.INCOMPLETE: ItemStatus.UNCHECKED,
}


@dataclass(frozen=True)
class ItemState:
    name: str
    status: ItemStatus
    #: What changed, for a stale item; else how it stands.
    reason: str


@dataclass(frozen=True)
class Status:
    verdict: Verdict
    items: tuple[ItemState, ...]
    #: What is wrong with the evidence as a whole.
    problems: tuple[str, ...]
    evidence: str
    #: Only while the evidence is intact and current.
    signatures: tuple[Signature, ...] = ()
    #: The folder of production's datasets that was looked at.
    data: str = ""


def study_status(output: Folder) -> Status:
    """The caller holds the folder for reading or for writing."""
    checked = output.verify()
    scope = output.journal.scope
    if checked.problems:
        return Status(Verdict.FAIL, (), checked.problems, checked.evidence)
    if scope is None:
        raise ClinicError(f"{output.out}: holds no QC run. Run clinic qc first, or give --out.")
    problems = list(checked.notes) if checked.verdict is not Verdict.PASS else []
    stored = output.overview()
    try:
        agenda = Agenda.of(Places(output.out.resolve(), scope))
        current = [job.item for job in agenda.jobs()]
        accepted = read_acceptances(acceptances_path(agenda.config))
    except ClinicError as error:
        lost = (
            ItemState(i.name, ItemStatus.STALE, "the study cannot be read") for i in stored.items
        )
        return Status(Verdict.INCOMPLETE, tuple(lost), (*problems, str(error)), checked.evidence)
    if stored.items and accepted != stored.acceptances:
        problems.append("The acceptances have changed since the report. Run clinic qc.")
    if stored.items and (new := [note for note in agenda.notes() if note not in stored.notes]):
        problems += [f"Since the report: {note}" for note in new]
    items = tuple(_states(replace(stored, acceptances=accepted), current))
    found = {state.status for state in items}
    passed = found == {ItemStatus.PASSED} and not problems
    verdict = Verdict.PASS if passed else Verdict.INCOMPLETE
    return Status(
        Verdict.FAIL if ItemStatus.FAILED in found else verdict,
        items,
        tuple(problems),
        checked.evidence,
        checked.signatures if passed else (),
        str(agenda.config.study.data),
    )


def _states(stored: Overview, current: list[Item]) -> Iterator[ItemState]:
    before = {item.name: item for item in stored.items}
    for item in current:
        old = before.pop(item.name, None)
        if old is None:
            if not (item.optional and item.kind is ItemKind.INDEPENDENCE):
                yield ItemState(item.name, ItemStatus.UNCHECKED, "new since the last run")
        elif item.error and not old.error:
            yield ItemState(item.name, ItemStatus.STALE, item.error)
        elif changes := list(changes_between(old, item)):
            if stored.counts(old) or not _is_still_unassessed(old, item):
                yield ItemState(item.name, ItemStatus.STALE, _joined(changes))
        elif stored.counts(old):
            yield ItemState(item.name, _STATUSES[stored.verdict_of(old)], standing(stored, old))
    for old in before.values():
        if old.kind is not ItemKind.INDEPENDENCE or stored.counts(old):
            yield ItemState(old.name, ItemStatus.STALE, "no longer part of the study")


def _is_still_unassessed(old: Item, new: Item) -> bool:
    """Nothing was claimed of a pair's independence, and no evidence of it has turned up."""
    return new.optional and old.summary == NOT_ASSESSED and old.inputs.keys() == new.inputs.keys()


def changes_between(old: Item, new: Item) -> Iterator[str]:
    for name in {**old.inputs, **new.inputs}:
        was, now = old.inputs.get(name), new.inputs.get(name)
        if was != now:
            yield f"{name} {'changed' if was and now else 'is new' if now else 'is gone'}"
    for name in {**old.settings, **new.settings}:
        if old.settings.get(name) != new.settings.get(name):
            yield "clinic or its rules changed" if name == ENGINE else f"[{name}] settings changed"


def _joined(changes: list[str]) -> str:
    more = f"; and {len(changes) - 3} more" if len(changes) > 3 else ""
    return "; ".join(changes[:3]) + more
