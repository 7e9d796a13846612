"""A dataset's variables, with how many values each lacks and has."""

import math
from dataclasses import dataclass

from clinic.datasets.column import Column
from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.values import Value, is_missing
from clinic.results import Finding


@dataclass(frozen=True)
class ColumnSummary:
    variable: Variable
    n_missing: int
    #: Missing values are not among them.
    n_distinct: int
    #: Of the raw numbers, so days from 1960 for a date. None where there is no number.
    min: float | None = None
    max: float | None = None
    mean: float | None = None


@dataclass(frozen=True)
class Description:
    name: str
    label: str | None
    n_rows: int
    columns: tuple[ColumnSummary, ...]
    findings: tuple[Finding, ...] = ()


def describe(dataset: Dataset) -> Description:
    summaries = map(_summary, dataset.variables, dataset.columns(dataset.names))
    return Description(
        dataset.name, dataset.label, dataset.n_rows, tuple(summaries), dataset.findings
    )


def _summary(variable: Variable, column: Column[Value]) -> ColumnSummary:
    present = {
        v: n for v, n in zip(column.values, column.counts(), strict=True) if not is_missing(v)
    }
    n_missing = len(column) - sum(present.values())
    numbers = {value: n for value, n in present.items() if isinstance(value, float)}
    if not numbers:
        return ColumnSummary(variable, n_missing, len(present))
    low, high, total = min(numbers), max(numbers), sum(numbers.values())
    # Scaled by a power of two, which is exact, so that the sum of huge values cannot overflow.
    scale = 2.0**-64 if max(-low, high) > 1e200 else 1.0
    mean = math.fsum(value * scale * n for value, n in numbers.items()) / total / scale
    return ColumnSummary(variable, n_missing, len(present), low, high, min(max(mean, low), high))
