"""Lay out the table that a shell gives."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from clinic.qc.stats import fixed
from clinic.qc.tables.cohort import Arm
from clinic.qc.tables.compute import Computed
from clinic.qc.tables.inference import TooLargeError
from clinic.qc.tables.labels import Stat, statistics_in, with_ends
from clinic.qc.tables.lines import Line, Role
from clinic.results import Verdict

_STATISTICS = ("n", "Mean (SD)", "Median", "Q1, Q3", "Min, Max")
#: Places beyond those of the data.
_EXTRA_PLACES = {Stat.MEAN: 1, Stat.MEDIAN: 1, Stat.Q1: 1, Stat.Q3: 1, Stat.SD: 2, Stat.SE: 2}
_COUNTS = (Stat.N, Stat.EVENTS, Stat.DENOMINATOR, Stat.MISSING)
_MAX_DATA_PLACES = 3
_P_PLACES = 4


@dataclass(frozen=True)
class MadeTable:
    title: str
    header: tuple[str, ...]
    #: Each row's label is indented by two blanks for each heading over it.
    rows: tuple[tuple[str, ...], ...]
    notes: tuple[str, ...]
    #: What could not be worked out, or was left out for a fault in the data.
    gaps: tuple[str, ...]

    @property
    def verdict(self) -> Verdict:
        return Verdict.INCOMPLETE if self.gaps else Verdict.PASS


def lay_out(computed: Computed) -> MadeTable:
    cohort = computed.cohort
    arms = [arm for arm in cohort.arms if not arm.is_total or cohort.shell.total]
    tests = _tests(computed)
    header = ("", *(f"{arm.names[0]} (N={cohort.size(arm)})" for arm in arms), *tests)
    gaps = list(cohort.gaps)
    rows: list[tuple[str, ...]] = []
    headings: list[str] = []
    for line in filter(_is_printed, computed.lines):
        own = [names[0] for names in line.path]
        p_values = [_p_value(line, tested, gaps) for tested in tests.values()]
        for path, cells in _rows(line, own, arms):
            shared = next(
                (n for n, (a, b) in enumerate(zip(headings, path, strict=False)) if a != b),
                len(headings),
            )
            for depth in range(min(shared, len(path) - 1), len(path) - 1):
                rows.append(("  " * depth + path[depth], *[""] * (len(header) - 1)))
            rows.append(("  " * (len(path) - 1) + path[-1], *cells, *p_values))
            headings, p_values = path, [""] * len(tests)
    return MadeTable(cohort.shell.title, header, tuple(rows), computed.notes, tuple(gaps))


def places_for(line: Line, stat: Stat) -> int:
    """The decimal places of a statistic, where no printed figure says."""
    given = line.block.decimals if line.block else None
    if stat in _COUNTS or stat is Stat.P:
        return _P_PLACES if stat is Stat.P else 0
    if line.column is None:
        return 1 if given is None else given
    if given is None:
        values = line.column.take(line.records).values
        texts = (
            fixed(value, _MAX_DATA_PLACES) for value in values[:500] if isinstance(value, float)
        )
        given = max((len(text.rstrip("0").partition(".")[2]) for text in texts), default=0)
    return given + _EXTRA_PLACES.get(stat, 0)


def _tests(computed: Computed) -> dict[str, tuple[Arm, ...]]:
    cohort, reference = computed.cohort, computed.cohort.reference
    if not any(block.test for block in cohort.shell.block):
        return {}
    if reference is None:
        return {"p-value": tuple(cohort.singles)}
    others = [arm for arm in cohort.arms if not {*arm.values} & {*reference.values}]
    return {f"p-value {reference.names[0]} vs {arm.names[0]}": (reference, arm) for arm in others}


def _is_printed(line: Line) -> bool:
    if line.role is Role.EXTRA:
        is_category = line.parent is not None and line.parent.role is Role.HEADING
        return is_category and line.is_missing and bool(line.records)
    return line.role is not Role.COUNT or line.is_common


def _rows(line: Line, path: list[str], arms: list[Arm]) -> Iterator[tuple[list[str], list[str]]]:
    block = line.block
    if block and line.role is Role.SUMMARY:
        for label in block.statistics or _STATISTICS:
            stats = with_ends(statistics_in(label))
            places = [places_for(line, stat) for stat in stats]
            yield (
                [*path, label],
                [_summary(line, label, dict(zip(stats, places, strict=True)), arm) for arm in arms],
            )
    elif line.role is Role.HEADING:
        shows_n = block is not None and block.denominator == "nonmissing"
        yield [*path, *["n"] * shows_n], [str(line.count(arm)) if shows_n else "" for arm in arms]
    else:
        yield path, [_count(line, arm) for arm in arms]


def _summary(line: Line, label: str, places: dict[Stat, int], arm: Arm) -> str:
    values = ((line.value(stat, arm), n) for stat, n in places.items())
    first, *rest = ("-" if value is None else fixed(value, n) for value, n in values)
    if rest and re.search(r"\S *[(\[]", label):
        return f"{first} ({', '.join(rest)})"
    return (" ± " if "±" in label else ", ").join([first, *rest])


def _count(line: Line, arm: Arm) -> str:
    n, share = line.count(arm), line.value(Stat.PERCENT, arm)
    if line.is_missing and line.block and line.block.denominator == "nonmissing":
        return str(n)
    text = f"{n} ({fixed(share, places_for(line, Stat.PERCENT))}%)" if n and share else str(n)
    return f"{text} [{len(line.rows(arm))}]" if n and line.block and line.block.events else text


def _p_value(line: Line, arms: tuple[Arm, ...], gaps: list[str]) -> str:
    block = line.block
    by_row = block is not None and (block.per_row or not block.categories)
    if line.role is Role.EXTRA or by_row == (line.role is Role.HEADING):
        return ""
    try:
        p = line.p_value(arms)
    except TooLargeError:
        gaps.append(f"{line.label}: the table is too large for an exact test. Use chisq.")
        return ""
    return "" if p is None else "<.0001" if p < 1e-4 else fixed(p, _P_PLACES)
