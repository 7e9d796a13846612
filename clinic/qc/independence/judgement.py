"""From the record of what each side did to a status, with its violations and gaps."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from clinic.qc.independence.flow import Contact, Flow
from clinic.qc.independence.places import Software, key, shown, within
from clinic.qc.independence.provenance import COPY, Copies
from clinic.qc.independence.record import Record, print_of
from clinic.qc.independence.result import (
    MAX_EVENTS,
    MAX_LISTED,
    Action,
    Event,
    Independence,
    IndependenceStatus,
    Role,
    Violation,
    side_name,
)
from clinic.qc.independence.sources import Sources
from clinic.results import counted

# The events to keep where not all fit, most wanted first.
_RANKS = (Role.VIOLATION, Role.OUTPUT, Role.COMPARISON, Role.PROGRAM, Role.INPUT, Role.OTHER)


def judge(record: Record) -> Independence:
    software = Software([*record.inputs, *(work.path for work in record.works)])
    flow = Flow(record, Copies(record).recognise)
    sources = Sources(record, flow, software)
    disguised, doubts = sources.vet()

    contacts = sorted([*flow.contacts, *disguised], key=lambda contact: contact.index)
    finals = {side: flow.final(side) for side in record.parties}
    breaches = [c for c in contacts if not _is_comparison(c, finals[record.events[c.index].side])]
    violations = [*_same_files(record), *(_violation(c, record.events[c.index]) for c in breaches)]

    unwritten = [work for work in record.outputs if not flow.is_written(work)]
    unread, reasons = sources.unread_inputs()
    n_declared = len(record.outputs) + len(record.inputs)
    gaps = [*record.gaps, *_undeclared(record)]
    gaps += [
        f"{side_name(work.side, first=True)} was not seen to write {shown(work.path)}. "
        "A file left from an earlier run does not count, nor does adding to one."
        for work in unwritten
        if not flow.is_overwritten(work)
    ]
    gaps += [*reasons, *sources.leftovers(), *sources.common_code(), *doubts]

    roles = {contact.index: Role.COMPARISON for contact in contacts}
    roles |= {contact.index: Role.VIOLATION for contact in breaches}
    trail = _trail(record, roles, software)
    kept = sorted(range(len(trail)), key=lambda index: _RANKS.index(trail[index].role))
    status = IndependenceStatus.UNVERIFIED if gaps else IndependenceStatus.INDEPENDENT
    return Independence(
        status=IndependenceStatus.VIOLATED if violations else status,
        coverage=(n_declared - len(unwritten) - len(unread)) / max(n_declared, 1),
        violations=tuple(dict.fromkeys(violations))[:MAX_LISTED],
        gaps=_listed(gaps),
        events=tuple(trail[index] for index in sorted(kept[:MAX_EVENTS])),
        n_events=len(trail),
    )


def _is_comparison(contact: Contact, final: int | None) -> bool:
    afterwards = final is not None and contact.index > final
    return afterwards and contact.verb == "read" and contact.work.kind != "program"


def _violation(contact: Contact, event: Event) -> Violation:
    work = contact.work
    what = f"{side_name(work.side)}'s {work.kind} {shown(work.path)}"
    if work.relation or key(work.path) != key(contact.path):
        what = f"{shown(contact.path)}, {work.relation or 'which is'} {what},"
    early = contact.verb == "read" and work.kind != "program"
    when = " before its own output was final" if early else ""
    line = f" (line {event.line:,} of its log)" if event.line else ""
    message = f"{side_name(event.side, first=True)} {contact.verb} {what}{when}".rstrip(",")
    # R CMD BATCH hands one run's workspace to the next, unless it is told not to.
    cure = " Run R with --no-save --no-restore." if contact.path.endswith(".RData") else ""
    return Violation(event.side, shown(contact.path), f"{message}{line}.{cure}")


def _same_files(record: Record) -> Iterator[Violation]:
    for first, second in combinations(record.works, 2):
        paths = first.path, second.path
        if first.side == second.side:
            continue
        if len({*map(key, paths)}) == 1 or (
            all(map(os.path.exists, paths)) and os.path.samefile(*paths)
        ):
            relation = "the same file as"
        elif (
            first.kind == second.kind == "program"
            and print_of(paths[0]) == print_of(paths[1]) is not None
        ):
            relation = COPY
        else:
            continue
        message = (
            f"{side_name(second.side, first=True)}'s {second.kind} is {relation} "
            f"{side_name(first.side)}'s {first.kind} {shown(first.path)}."
        )
        yield Violation(second.side, shown(second.path), message)


def _undeclared(record: Record) -> Iterator[str]:
    if len(record.parties) < 2:
        yield "Two sides were not observed. Record what each of them reads and writes."
    for side in record.parties:
        if not any(work.side == side for work in record.outputs):
            yield f"No output was declared for {side_name(side)}. Declare it."


def _listed(gaps: Iterable[str]) -> tuple[str, ...]:
    distinct = tuple(dict.fromkeys(gaps))
    rest = len(distinct) - MAX_LISTED
    return (*distinct[:MAX_LISTED], f"And {counted(rest, 'more gap')}.") if rest > 0 else distinct


def _trail(record: Record, roles: Mapping[int, Role], software: Software) -> Sequence[Event]:
    """The events worth showing: no installed software, and no repeats that add nothing."""
    trail: list[Event] = []
    declared = record.declared
    last: dict[tuple[str, str], tuple[bool, Role]] = {}
    for index, event in enumerate(record.events):
        work = declared.get(key(event.path))
        is_input = any(within(event.path, name) for name in record.inputs)
        role = roles.get(index, Role(work.kind) if work else Role.INPUT if is_input else Role.OTHER)
        reads, place = event.action is Action.READ, (event.side, event.path)
        same_place = trail and (trail[-1].side, trail[-1].path) == place
        if same_place and (trail[-1].action, event.action) == (Action.CHANGE, Action.WRITE):
            trail.pop()  # A SAS step names its output, and then a note says that it was made.
        goes_on = same_place and event.action is Action.CHANGE
        repeat = last.get(place) == (reads, role) and (reads or goes_on)
        if not repeat and (role is not Role.OTHER or not software.is_in(event)):
            last[place] = reads, role
            trail.append(replace(event, role=role))
    return [replace(e, path=shown(e.path), source=shown(e.source)) for e in trail]
