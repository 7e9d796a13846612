"""A category that the two sides cut at different points of the same number."""

from collections.abc import Collection, Iterator, Mapping
from itertools import groupby

from clinic.datasets.column import Column, zip_columns
from clinic.datasets.values import Value, VarType, show
from clinic.qc.compare.cells import Cells, Diagnosis
from clinic.qc.compare.conventions import formula_of, sources_of
from clinic.qc.compare.result import CauseKind
from clinic.qc.compare.rows import PROBE_ROWS, Paired, Rows, spread
from clinic.qc.compare.spelling import Outcome
from clinic.results import listed

_MAX_TRANSITIONS = 12
_MAX_CATEGORIES = 40
_MAX_CANDIDATES = 60


def boundary(cells: Cells, paired: Paired, unequal: Collection[str]) -> Outcome:
    """`unequal` names the variables that differ: the number that is cut must not be one."""
    name = cells.variable.key
    if len(cells.pairs.values) > _MAX_TRANSITIONS or len(cells) == len(paired):
        return [], cells
    measured = formula_of(name, paired.variables) is not None
    if measured or len(paired.sample.base.column(name).values) > _MAX_CATEGORIES:
        return [], cells
    numeric = [n for n, v in paired.variables.items() if v.type is VarType.NUM and n not in unequal]
    usual = sources_of(name, numeric)
    if text := _on_a_limit(cells, paired, usual):
        return [Diagnosis(CauseKind.BOUNDARY, text, cells)], cells.split(bytes(len(cells)))[0]
    others = [n for n in numeric if n not in usual and n not in paired.keys]
    probe = paired.at(spread(cells.rows, PROBE_ROWS))
    for scope in ((), ("PARAMCD",)) if "PARAMCD" in paired.variables else ((),):
        groups = set(zip(*paired.base.at(cells.rows).keys(scope), strict=True)) or {()}
        for number in usual + others[:_MAX_CANDIDATES]:
            # Few rows can refute a cut, but only all can prove it.
            if not all(
                _steps(side, number, name, scope, groups) for side in _sides([paired.sample, probe])
            ):
                continue
            if _is_recut(paired, number, name, scope, groups, number in usual):
                values = paired.base.column(number).take(cells.rows)
                explained, rest = cells.split(values.mask(lambda value: isinstance(value, float)))
                if explained:
                    text = _text(paired, number, values, len(explained.pairs.values))
                    return [Diagnosis(CauseKind.BOUNDARY, text, explained)], rest
    return [], cells


def runs_of(by_number: Mapping[float, Value]) -> list[Value] | None:
    """The categories in the order of their numbers. None unless each is one stretch of them."""
    runs = [category for category, _ in groupby(by_number[n] for n in sorted(by_number))]
    # A flag for values out of range has a stretch at each end.
    both_ends = len(runs) == 3 and runs[0] == runs[2]
    return runs if both_ends or len(set(runs)) == len(runs) else None


def _sides(views: list[Paired]) -> Iterator[list[Rows]]:
    yield [view.base for view in views]
    yield [view.other for view in views]


def _steps(
    views: list[Rows],
    number: str,
    name: str,
    scope: tuple[str, ...],
    groups: set[tuple[Value, ...]],
) -> list[list[Value]] | None:
    """The runs within each group of one side, or None if the category is no cut of the number."""
    points: dict[tuple[Value, ...], dict[float, Value]] = {group: {} for group in groups}
    for view in views:
        for row in zip(*map(view.column, (number, name, *scope)), strict=True):
            value, seen = row[0], points.get(row[2:])
            if seen is None or not isinstance(value, float):
                continue
            if seen.setdefault(value, row[1]) != row[1]:
                return None
    found = []
    for group in points.values():
        if (runs := runs_of(group)) is None:
            return None
        found.append(runs)
    return found


def _is_recut(
    paired: Paired,
    number: str,
    name: str,
    scope: tuple[str, ...],
    groups: set[tuple[Value, ...]],
    usual: bool,
) -> bool:
    ours, theirs = (_steps(side, number, name, scope, groups) for side in _sides([paired]))
    if not ours or ours != theirs:
        return False
    # In a handful of rows, any category is a cut of something.
    rows = zip_columns([paired.base.column(n) for n in (number, *scope)]).values
    n_numbers, n_runs = sum(row[1:] in groups for row in rows), sum(map(len, ours))
    return n_numbers > n_runs if usual else n_numbers >= 3 * n_runs


def _text(paired: Paired, number: str, values: Column[Value], n_cuts: int) -> str:
    kind = paired.variables[number].kind
    shown = [show(v, kind) for v in sorted(v for v in values.values if isinstance(v, float))]
    if len(shown) <= n_cuts:
        return f"cut on the other side of {number} = {listed(shown)}"
    return f"cut at another value of {number}: it differs from {shown[0]} to {shown[-1]}"


def _on_a_limit(cells: Cells, paired: Paired, sources: list[str]) -> str:
    """A cut that another variable holds, as ANRHI does for ANRIND."""
    if len(sources) < 2:
        return ""
    value, *limits = sources
    chosen = paired.base.at(cells.rows)
    used = [n for n in limits if 1 in _meets(chosen.column(value), chosen.column(n))]
    hits = [_meets(chosen.column(value), chosen.column(limit)) for limit in used]
    if not used or not all(map(any, zip(*hits, strict=True))):
        return ""
    everywhere = [_meets(paired.base.column(value), paired.base.column(n)) for n in used]
    if sum(map(any, zip(*everywhere, strict=True))) != len(cells):
        return ""
    return f"cut on the other side of {value} = {listed(used, last='or')}"


def _meets(values: Column[Value], limits: Column[Value]) -> bytes:
    return zip_columns([values, limits]).mask(lambda p: isinstance(p[0], float) and p[0] == p[1])
