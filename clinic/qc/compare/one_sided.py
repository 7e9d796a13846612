"""Rows without a partner: duplicate keys, changed keys, and rows that one side lacks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from clinic.datasets.column import Column
from clinic.datasets.values import Value, show
from clinic.qc.compare.cells import unequal_cells
from clinic.qc.compare.conventions import sources_of
from clinic.qc.compare.diagnosis import explain
from clinic.qc.compare.keys import describe_ties, suggest_keys
from clinic.qc.compare.ledger import Detail, Ledger, n_subjects, rows_digest
from clinic.qc.compare.matching import Matching, joint_ids, partners_of
from clinic.qc.compare.renumbering import Renumbering
from clinic.qc.compare.result import MAX_EXAMPLES, CauseKind, RowExample, Topic
from clinic.qc.compare.rows import Paired, Rows
from clinic.qc.compare.sides import Sides, blurred
from clinic.qc.compare.where import where
from clinic.qc.compare.wording import key_text, key_values
from clinic.results import Grade, counted, listed

_WIDE = 8
_TOPICS = (Topic.ROWS_ONLY_BASE, Topic.ROWS_ONLY_OTHER)


def report_duplicates(ledger: Ledger, sides: Sides, matching: Matching) -> None:
    keys = suggest_keys(sides, matching)
    cure = f"{', '.join(keys)} would be unique" if keys else "Some are alike in every variable"
    message = (
        f"Duplicate keys: {describe_ties(sides, matching)}. {cure}. Such a row is paired only "
        "with an identical one, and else counts as on one side only."
    )
    digests = [rows_digest(rows, sides.shared) for rows in matching.tied]
    examples = [e for side, rows in enumerate(matching.tied) for e in _examples(ledger, rows, side)]
    difference = replace(
        ledger.draft(Topic.DUPLICATE_KEYS, Grade.CRITICAL, message, digests),
        variables=matching.paired.keys,
        n_rows=sum(map(len, matching.tied)),
        n_subjects=max(map(n_subjects, matching.tied), key=lambda n: n or 0),
        examples=tuple(examples[:MAX_EXAMPLES]),
    )
    details = (d for side, rows in enumerate(matching.tied) for d in _details(ledger, rows, side))
    ledger.add(difference, details)


def report_rows(
    ledger: Ledger,
    sides: Sides,
    matching: Matching,
    unequal: Mapping[str, int],
    renumbering: Renumbering | None,
) -> None:
    """`unequal` counts the cells that differ in paired rows, by variable."""
    left = matching.only_base, matching.only_other
    if renumbering:
        left = _renumbered(ledger, sides, renumbering, left)
    steady = [n for n in matching.paired.variables if unequal.get(n, 0) * 3 <= len(matching.paired)]
    for key in reversed(matching.paired.keys):
        if all(left) and key in matching.paired.variables:
            left = _changed_key(ledger, sides, key, left, steady)
    for side, rows in enumerate(left):
        parts = list(_by_subject(sides, rows, side))
        # One filter may take all the rows of some subjects, and a few of others.
        common = (
            where(Rows(rows.dataset), rows.numbers, _impersonal(sides)) if len(parts) > 1 else ""
        )
        for part, whole_subjects in parts:
            _report(ledger, sides, part, side, whole_subjects, common)


def _renumbered(
    ledger: Ledger, sides: Sides, found: Renumbering, left: tuple[Rows, Rows]
) -> tuple[Rows, Rows]:
    """Report the rows whose twin has another number. Return the others."""
    twins = found.twins
    ours, theirs = ({row: at for at, row in enumerate(rows.numbers)} for rows in left)
    pairs = zip(twins.base.numbers, twins.other.numbers, strict=True)
    view = twins.at([at for at, (a, b) in enumerate(pairs) if a in ours or b in theirs])
    if view:
        _report_changed(ledger, sides, found.key, view, list(found.moved))
    return (
        left[0].without(ours[row] for row in view.base.numbers if row in ours),
        left[1].without(theirs[row] for row in view.other.numbers if row in theirs),
    )


def _changed_key(
    ledger: Ledger, sides: Sides, key: str, left: tuple[Rows, Rows], steady: Sequence[str]
) -> tuple[Rows, Rows]:
    """Report the rows that are alike but for one key and what goes with it. Return the others."""
    keys = ledger.paired.keys
    names = [n for n in steady if n != key and (n in keys or not _related(n, key, steady))]
    rest = [name for name in names if name not in keys]
    if not rest:
        return left
    ours, theirs = (map(blurred, rows.columns(names)) for rows in left)
    # Without other keys, only values that vary can show that two rows are one record.
    if len(keys) == 1 and all(len(ledger.paired.base.dataset.column(n).values) < 2 for n in rest):
        return left
    partners = partners_of(*joint_ids(ours, theirs))
    found = [row for row, partner in enumerate(partners) if partner >= 0]
    # In a few variables, some rows of a lost subject are like those of a new one by chance.
    if not found or (len(rest) < _WIDE and 2 * len(found) < min(map(len, left))):
        return left
    twins = [partners[row] for row in found]
    view = replace(ledger.paired, base=left[0].at(found), other=left[1].at(twins))
    _report_changed(ledger, sides, key, view, names)
    return left[0].without(found), left[1].without(twins)


def _report_changed(ledger: Ledger, sides: Sides, key: str, view: Paired, same: list[str]) -> None:
    alone = replace(view, variables={key: view.variables[key]})
    changed = list(unequal_cells(alone, [key]))
    causes = explain(alone, changed)
    message = f"{key}: a key changed, in rows that pair up without it"
    if len(causes) == 1 and causes[0].kind is not CauseKind.UNEXPLAINED:
        message += f" ({causes[0].text})"
    rest = [name for name in view.variables if name not in same and name != key]
    if also := [cells.variable.key for cells in unequal_cells(view, rest)]:
        message += f"; they also differ in {listed(also)}"
    digests = [rows_digest(rows, sides.shared) for rows in (view.base, view.other)]
    local = replace(ledger, paired=view)
    examples = (e for c in changed for e in local.examples(c, range(min(len(c), MAX_EXAMPLES))))
    difference = replace(
        ledger.draft(Topic.KEYS, Grade.CRITICAL, f"{message}.", key, digests),
        kind=CauseKind.KEY_CHANGED,
        variables=(key,),
        n_rows=len(view),
        n_subjects=n_subjects(view.base),
        where=where(Rows(sides.base), view.base.numbers, sides.shared),
        examples=tuple(examples),
    )
    listed_cells = (cells for name in [key, *also] for cells in unequal_cells(view, [name]))
    ledger.add(difference, (detail for cells in listed_cells for detail in local.details(cells)))


def _related(name: str, key: str, names: Sequence[str]) -> bool:
    """Whether a variable would change with a key, as AVISIT does with AVISITN."""
    stem = key.removesuffix("CD").removesuffix("NUM").removesuffix("N").removeprefix("U")
    return (len(stem) > 2 and name.startswith(stem)) or key in sources_of(name, [*names, key])


def _by_subject(sides: Sides, rows: Rows, side: int) -> Iterator[tuple[Rows, bool]]:
    """The rows of subjects whom the other side lacks altogether, and then the others."""
    if rows and "USUBJID" in sides.base and "USUBJID" in sides.other:
        opposite = Rows((sides.other, sides.base)[side])
        known = set(sides.key_columns(opposite, ["USUBJID"])[0].values)
        subjects: Column[Value] = sides.key_columns(rows, ["USUBJID"])[0]
        gone = [at for at, subject in enumerate(subjects) if subject not in known]
        if gone:
            yield rows.at(gone), True
            rows = rows.without(gone)
    if rows:
        yield rows, False


def _report(
    ledger: Ledger, sides: Sides, rows: Rows, side: int, whole_subjects: bool, common: str
) -> None:
    """`common` is where all the rows lie that only this side has."""
    here, n = ledger.paired.sides[side], n_subjects(rows)
    message = f"{counted(len(rows), 'row')} only in {here}."
    names = sides.shared
    if whole_subjects:
        subjects = sorted(map(show, next(rows.keys(["USUBJID"])).values))
        message = (
            f"{counted(len(subjects), 'subject')} only in {here}: {listed(subjects, limit=4)}."
        )
        names = _impersonal(sides) if (n or 0) > 1 else []
    if common.startswith("just"):
        place = f"with the other rows only in {here}, {common}"
    else:
        place = where(Rows(rows.dataset), rows.numbers, names)
    difference = replace(
        ledger.draft(_TOPICS[side], Grade.CRITICAL, message, rows_digest(rows, sides.shared)),
        kind=CauseKind.UNEXPLAINED,
        n_rows=len(rows),
        n_subjects=n,
        where=place,
        examples=tuple(_examples(ledger, rows, side)),
    )
    ledger.add(difference, _details(ledger, rows, side))


def _impersonal(sides: Sides) -> list[str]:
    return [name for name in sides.shared if not name.endswith("SUBJID")]


def _examples(ledger: Ledger, rows: Rows, side: int) -> Iterator[RowExample]:
    first = rows.at(range(min(len(rows), MAX_EXAMPLES)))
    for keys, row in zip(key_values(first, ledger.paired.keys), first.numbers, strict=True):
        yield RowExample(keys, None, row + 1) if side else RowExample(keys, row + 1, None)


def _details(ledger: Ledger, rows: Rows, side: int) -> Iterator[Detail]:
    for keys, row in zip(key_text(rows, ledger.paired.keys), rows.numbers, strict=True):
        yield ("", keys, None, row + 1, "", "") if side else ("", keys, row + 1, None, "", "")
