"""The p-values that tables print. Each is None where the data leave the test undefined."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction

from clinic.qc.stats import Sample

#: The most partial tables that Fisher's test goes through: a few seconds' work.
MAX_TABLES = 2_000_000
#: Tables as likely as the one observed count with it, whatever the last bits say.
_SAME = 1e-7


class TooLargeError(Exception):
    """An exact test that would take too long."""


def fisher(table: Sequence[Sequence[int]]) -> float | None:
    """Fisher's exact test, two-sided, and its extension to larger tables by Freeman and Halton."""
    rows = sorted(_occupied(table), key=sum)
    if len(rows) < 2 or len(rows[0]) < 2:
        return None
    observed = -sum(math.lgamma(count + 1) for row in rows for count in row)
    totals = tuple(map(sum, zip(*rows, strict=True)))
    # By what is left of each column: the log-weights of the ways to get there, and their number.
    ways = {totals: Counter({0.0: 1})}
    budget = MAX_TABLES
    for row in rows[:-1]:
        ahead: dict[tuple[int, ...], Counter[float]] = {}
        for left, weights in ways.items():
            for taken in _splits(sum(row), left):
                if (budget := budget - len(weights)) < 0:
                    raise TooLargeError
                step = sum(math.lgamma(count + 1) for count in taken)
                rest = tuple(sorted(a - b for a, b in zip(left, taken, strict=True)))
                merged = ahead.setdefault(rest, Counter())
                for weight, n_ways in weights.items():
                    merged[round(weight - step, 13)] += n_ways
        ways = ahead
    whole = [
        (weight - last, n_ways)
        for left, weights in ways.items()
        for last in [sum(math.lgamma(count + 1) for count in left)]
        for weight, n_ways in weights.items()
    ]
    top = max(weight for weight, _ in whole)
    rare = math.fsum(
        n * math.exp(weight - top) for weight, n in whole if weight <= observed + _SAME
    )
    p = rare / math.fsum(n * math.exp(weight - top) for weight, n in whole)
    return float(f"{p:.11g}")  # So that 0.0625 is still a tie.


def chi_square(table: Sequence[Sequence[int]]) -> float | None:
    """Pearson's test, with no correction for continuity."""
    rows = _occupied(table)
    if len(rows) < 2 or len(rows[0]) < 2:
        return None
    totals = list(map(sum, zip(*rows, strict=True)))
    ratios = (
        Fraction(count * count, sum(row) * total)
        for row in rows
        for count, total in zip(row, totals, strict=True)
    )
    half = float(sum(totals) * (sum(ratios) - 1)) / 2
    degrees = (len(rows) - 1) * (len(totals) - 1)
    if not half:
        return 1.0
    # The upper tail has a closed form at whole and half-whole shapes.
    shapes = (degrees % 2 / 2 + step for step in range(degrees // 2))
    tail = math.fsum(math.exp(a * math.log(half) - half - math.lgamma(a + 1)) for a in shapes)
    return tail + (math.erfc(math.sqrt(half)) if degrees % 2 else 0)


def anova(samples: Sequence[Sample]) -> float | None:
    """The F test of a one-way analysis of variance."""
    groups = [(sample.n, *sample.moments()) for sample in samples if sample.n]
    n = sum(size for size, _, _ in groups)
    within = sum(squares for _, _, squares in groups)
    if len(groups) < 2 or not within:
        return None
    grand = sum(total for _, total, _ in groups)
    between = sum(total**2 / size for size, total, _ in groups) - grand**2 / n
    return _beta(float(within / (within + between)), (n - len(groups)) / 2, (len(groups) - 1) / 2)


def _beta(x: float, a: float, b: float) -> float:
    """The regularized incomplete beta function, by its hypergeometric series (DLMF 8.17.8)."""
    if not 0 < x < 1:
        return x
    if x > (a + 1) / (a + b + 2):
        return 1 - _beta(1 - x, b, a)
    scale = a * math.log(x) + b * math.log1p(-x) + math.lgamma(a + b)
    term, total, step = 1.0, 1.0, 0
    while term > total * 1e-17:
        term *= x * (a + b + step) / (a + 1 + step)
        total, step = total + term, step + 1
    return math.exp(scale - math.lgamma(a + 1) - math.lgamma(b)) * total


def _occupied(table: Sequence[Sequence[int]]) -> list[tuple[int, ...]]:
    """The table without its empty rows and columns."""
    columns = [column for column in zip(*table, strict=True) if any(column)]
    return [row for row in zip(*columns, strict=True) if any(row)]


def _splits(total: int, limits: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """Each way to share a total among columns that have only so much room."""
    if len(limits) == 1:
        yield (total,)
        return
    for first in range(max(0, total - sum(limits[1:])), min(total, limits[0]) + 1):
        for rest in _splits(total - first, limits[1:]):
            yield (first, *rest)
