"""Where a dataset's missing values lie, coarsely enough to be drawn."""

from dataclasses import dataclass
from itertools import pairwise

from clinic.datasets.dataset import Dataset
from clinic.datasets.values import is_missing

MAX_BANDS = 48


@dataclass(frozen=True)
class MissingValues:
    variable: str
    n_missing: int
    #: The rows in equal bands, first to last: the percentage of each that is missing, rounded up.
    bands: tuple[int, ...]


@dataclass(frozen=True)
class MissingMap:
    n_rows: int
    n_variables: int
    #: Only those that have a missing value.
    variables: tuple[MissingValues, ...]


def missing_map(dataset: Dataset) -> MissingMap:
    n_bands = max(1, min(MAX_BANDS, dataset.n_rows))
    edges = [dataset.n_rows * band // n_bands for band in range(n_bands + 1)]
    found = []
    for name, column in zip(dataset.names, dataset.columns(dataset.names), strict=True):
        mask = column.mask(is_missing)
        if 1 in mask:
            bands = (-(-100 * mask.count(1, a, b) // (b - a)) for a, b in pairwise(edges))
            found.append(MissingValues(name, mask.count(1), tuple(bands)))
    return MissingMap(dataset.n_rows, len(dataset.variables), tuple(found))
