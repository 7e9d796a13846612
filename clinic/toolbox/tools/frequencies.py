"""Counts of subjects and of records, and their percentages."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from clinic.agent.facts import Fact
from clinic.agent.tools import ToolResult
from clinic.datasets.values import is_missing
from clinic.errors import ClinicError
from clinic.expr.functions import COMPARISONS
from clinic.qc.stats import fixed, percent
from clinic.results import Json, counted
from clinic.toolbox.tools.filters import filtered_on
from clinic.toolbox.tools.selection import Group, Key, Selection, checked_unit
from clinic.toolbox.workspace import Workspace

HAVING = r"^ *([<>]=?|=) *([0-9]+(?:\.[0-9]+)?) *$"

# Up to this many groups, one in which nothing was counted is shown with its zero.
_FEW_GROUPS = 12


@dataclass(frozen=True)
class _Cell:
    group: Group
    records: int
    subjects: int | None
    denominator: int | None = None

    def count(self, unit: str | None) -> int:
        return self.records if unit == "records" or self.subjects is None else self.subjects


def frequencies(
    workspace: Workspace,
    dataset: str,
    variable: str = "",
    by: Sequence[str] = (),
    where: str = "",
    among: str = "",
    having: str = "",
    count: str | None = None,
    percent: bool = False,
    top: int | None = None,
    bottom: int | None = None,
) -> ToolResult:
    unit = checked_unit(count)
    if percent and unit is None:
        raise ClinicError("A percentage needs `count`: is it of subjects or of records?")
    if (top or bottom or having) and not variable:
        raise ClinicError("top, bottom and having choose among the values of `variable`. Name it.")
    selection = Selection(workspace, dataset, where, among, unit == "subjects")
    if unit == "subjects":
        selection.frame.variable("USUBJID")
    by = [name.upper() for name in dict.fromkeys(by) if name.upper() != variable.upper()]
    names = [*by, variable.upper()] if variable else by
    if percent and unit == "subjects" and selection.adsl and selection.frame is not selection.adsl:
        # The denominator's groups are ADSL's, so the numerator's must be too.
        twins = {name: twin for name in names if (twin := workspace.twin(name))}
        _note_disagreements(selection, twins)
    groups = selection.groups(names, selection.rows)
    if not variable and not percent:
        groups = _with_empty(selection, names, groups, filtered_on(where, among))
    if percent:
        cells = _shares(selection, names, by, groups, unit)
    else:
        cells = _cells(selection, groups, within=by if variable else None, unit=unit)
    cells = _having(cells, having, unit, percent) if having else cells
    found = {cell.group.key[-1] for cell in cells if variable and (cell.records or having)}
    levels = sum(not is_missing(value) for value in found) if variable else None
    if end := top or bottom:
        cells = _ranked(cells, end, -1 if top else 1, unit)
    cells = selection.cut(cells)
    whole = [Group({}, (), selection.rows)]
    total = (_shares(selection, [], [], whole, unit) if percent else _cells(selection, whole))[0]
    has_total = not (variable and (percent or end or having))
    shown = [*cells, *[total] * has_total] if names else [total]
    facts = [fact for cell in shown for fact in _facts(selection, cell, unit)]
    if variable:
        about = {"statistic": "levels", "variable": variable.upper()}
        measure = "percentage" if percent else "count"
        what = f"Distinct values of {variable.upper()}" + f" with a {measure} {having}" * bool(
            having
        )
        facts.insert(0, selection.fact(f"{variable.lower()}.n_distinct", levels, what, about))
    data = {
        "dataset": selection.name.upper(),
        "rows": selection.text,
        **_as_json(total, unit),
        "n_distinct": levels,
        "groups": [
            {"values": cell.group.values, **_as_json(cell, unit)} for cell in cells if names
        ],
        "notes": selection.notes,
    }
    return ToolResult.success(data, facts + selection.note_facts())


def _note_disagreements(selection: Selection, twins: dict[str, str]) -> None:
    for name, twin in twins.items():
        own, subjects = selection.column(name), selection.column(f"ADSL.{twin}")
        if any(own[row] != subjects[row] for row in selection.rows):
            raise ClinicError(
                f"{name} in {selection.name.upper()} disagrees with {twin} in ADSL, so counts and "
                f"denominators would not be of the same subjects. Group by ADSL.{twin}, or check."
            )


def _with_empty(
    selection: Selection, names: list[str], groups: list[Group], used: list[str]
) -> list[Group]:
    """An arm with no serious event has none, which is an answer; one filtered out is not."""
    twin = selection.workspace.twin
    filtered = {twin(name) or name for name in used}
    if not names or not all(twin(name) and twin(name) not in filtered for name in names):
        return groups
    frame = selection.adsl or selection.frame
    found = {group.key for group in groups}
    others = selection.groups(names, range(frame.n_rows), frame)
    if len(others) > _FEW_GROUPS or any(name.startswith(("TRT", "ARM")) for name in filtered):
        return groups
    empty = [Group(g.values, g.key, []) for g in others if g.key not in found]
    return selection.ordered(names, groups + empty)


def _cells(
    selection: Selection,
    groups: list[Group],
    within: list[str] | None = None,
    unit: str | None = None,
) -> list[_Cell]:
    """`within` asks for PROC FREQ's percentages, which are given where the counts add up."""
    cells = [_Cell(g, len(g.rows), selection.subjects(g.rows)) for g in groups]
    one_row_each = selection.subjects(selection.rows) == len(selection.rows)
    if within is None or (unit == "subjects" and not (one_row_each and selection.name == "adsl")):
        return cells
    totals: dict[Key, int] = defaultdict(int)
    for cell in cells:
        totals[cell.group.key[:-1]] += cell.records
    return [_Cell(c.group, c.records, c.subjects, totals[c.group.key[:-1]]) for c in cells]


def _shares(
    selection: Selection, names: list[str], by: list[str], groups: list[Group], unit: str | None
) -> list[_Cell]:
    """A subject counts in the denominator whatever the severity or term of the events."""
    frame = selection.base_frame
    splits = [name for name in by if frame is selection.frame or selection.workspace.twin(name)]
    places = [names.index(name) for name in splits]
    bases = selection.groups(splits, selection.base, frame)
    sizes = {
        base.key: len(base.rows) if unit == "records" else selection.subjects(base.rows, frame)
        for base in bases
    }
    if splits == names:
        found = {group.key for group in groups}
        empty = [Group(base.values, base.key, []) for base in bases if base.key not in found]
        groups = selection.ordered(names, groups + empty)
    if unit == "subjects" and frame is not selection.frame:
        strangers = set(selection.frame.column("USUBJID").take(selection.rows).values)
        if strangers - set(frame.column("USUBJID").values):
            raise ClinicError(
                f"{selection.name.upper()} has subjects that ADSL lacks. Check it first."
            )
    elif unit == "subjects" and selection.adsl is None and selection.name != "dm":
        selection.notes.append(
            "There is no ADSL, so only subjects with a record are in the denominator."
        )
    return [
        _Cell(g, len(g.rows), selection.subjects(g.rows), sizes[tuple(g.key[at] for at in places)])
        for g in groups
    ]


def _having(cells: list[_Cell], having: str, unit: str | None, is_share: bool) -> list[_Cell]:
    test = re.fullmatch(HAVING, having)
    if test is None:
        raise ClinicError("having is a comparison and a number, such as '>= 10'.")

    def size(cell: _Cell) -> float | None:
        n = cell.count(unit)
        return percent(n, cell.denominator or 0) if is_share else float(n)

    return [cell for cell in cells if COMPARISONS[test[1]](size(cell), float(test[2]))]


def _ranked(cells: list[_Cell], n: int, sign: int, unit: str | None) -> list[_Cell]:
    """The first `n` values within each group, and those that tie with the last of them."""
    families: dict[Key, list[_Cell]] = defaultdict(list)
    for cell in cells:
        if cell.group.key and not is_missing(cell.group.key[-1]):
            families[cell.group.key[:-1]].append(cell)
    kept = []
    for family in families.values():
        family.sort(key=lambda cell: sign * cell.count(unit))
        last = sign * family[:n][-1].count(unit)
        kept += [cell for cell in family if sign * cell.count(unit) <= last]
    return kept


def _as_json(cell: _Cell, unit: str | None) -> Json:
    counts: Json = {"n_records": cell.records, "n_subjects": cell.subjects}
    if cell.denominator is not None:
        share = percent(cell.count(unit or "records"), cell.denominator)
        counts |= {"denominator": cell.denominator, "percent": share}
    return counts


def _facts(selection: Selection, cell: _Cell, unit: str | None) -> Iterator[Fact]:
    def fact(key: str, value: float | None, what: str, statistic: str, text: str = "") -> Fact:
        return selection.fact(key, value, what, {"statistic": statistic}, cell.group, text)

    n, base = cell.count(unit or "records"), cell.denominator
    share = percent(n, base or 0)
    of = "" if share is None else f" ({fixed(share, 1)}% of {base})"
    if unit != "subjects":
        yield fact("n_rows", cell.records, "Records", "records", f"{cell.records}{of}")
    if unit != "records" and cell.subjects is not None:
        text = f"{cell.subjects}{of if unit else ''}"
        yield fact("n_subjects", cell.subjects, "Subjects", "subjects", text)
    if unit is None:
        people = "" if cell.subjects is None else f" in {counted(cell.subjects, 'subject')}"
        text = f"{counted(cell.records, 'record')}{of}{people}".replace(",", "")
        yield fact("counts", cell.records, "Counts", "counts", text)
    if base is not None:
        noun = unit or "records"
        text = "none to take a share of" if share is None else f"{fixed(share, 1)}% ({n} of {base})"
        whose = noun + " with a record" * (selection.base_frame is not selection.frame)
        yield fact("percent", share, f"Percentage of {whose}", "percent", text)
        yield fact("denominator", base, f"Denominator of the {noun}", "denominator")
