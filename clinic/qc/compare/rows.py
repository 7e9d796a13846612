"""Chosen rows of a dataset, and the rows of two datasets side by side."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from clinic.datasets.column import Column, Mask, rows_of
from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.fixedwidth import FixedWidth
from clinic.datasets.values import Value
from clinic.qc.compare.result import SIDES

T = TypeVar("T")

#: A guess about all rows is tried on this many first, so that a wrong one costs little.
SAMPLE_ROWS = 1024
PROBE_ROWS = 128

_NOT = bytes.maketrans(b"\0\1", b"\1\0")


class Rows:
    """A position counts within the choice; `numbers` holds the dataset's own 0-based rows."""

    def __init__(self, dataset: Dataset, numbers: Sequence[int] | None = None) -> None:
        self.dataset = dataset
        self.numbers = range(dataset.n_rows) if numbers is None else numbers
        self._kept: dict[str, Column[Value]] = {}

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def whole(self) -> bool:
        return self.numbers == range(self.dataset.n_rows)

    def at(self, positions: Sequence[int]) -> "Rows":
        if positions == range(len(self)):
            return self
        if self.whole:
            return Rows(self.dataset, positions)
        return Rows(self.dataset, list(map(self.numbers.__getitem__, positions)))

    def without(self, positions: Iterable[int]) -> "Rows":
        return self.at(rows_of(inverse(mask_of(positions, len(self)))))

    @cached_property
    def sample(self) -> "Rows":
        return self.at(sample_of(len(self)))

    def column(self, name: str) -> Column[Value]:
        if name not in self._kept:
            self._kept[name] = next(self.columns([name]))
        return self._kept[name]

    def columns(self, names: Iterable[str]) -> Iterator[Column[Value]]:
        """Many columns, read in one pass and not kept."""
        if self._extract is not None:
            return iter(self._extract.columns(names))
        return self.keys(names)

    def keys(self, names: Iterable[str]) -> Iterator[Column[Value]]:
        """As `columns`, for those that are loaded in full anyway."""
        found = self.dataset.columns(names)
        return iter(found) if self.whole else (column.take(self.numbers) for column in found)

    @cached_property
    def _extract(self) -> Dataset | None:
        source = self.dataset.source
        if not isinstance(source, FixedWidth) or len(self) * 8 > self.dataset.n_rows:
            return None
        return replace(self.dataset, n_rows=len(self), source=source.extract(self.numbers))


@dataclass(frozen=True)
class Paired:
    """The rows at one position on the two sides have the same keys."""

    base: Rows
    other: Rows
    #: Those that are compared, by name, in the base's order.
    variables: Mapping[str, Variable]
    keys: tuple[str, ...] = ()
    #: What messages call the two sides.
    sides: tuple[str, str] = SIDES

    def __len__(self) -> int:
        return len(self.base)

    def at(self, positions: Sequence[int]) -> "Paired":
        return replace(self, base=self.base.at(positions), other=self.other.at(positions))

    def both(self, name: str) -> tuple[Column[Value], Column[Value]]:
        return self.base.column(name), self.other.column(name)

    @cached_property
    def sample(self) -> "Paired":
        return replace(self, base=self.base.sample, other=self.other.sample)


def sample_of(n_rows: int) -> Sequence[int]:
    return spread(range(n_rows), SAMPLE_ROWS)


def spread(items: Sequence[T], limit: int) -> Sequence[T]:
    """Up to `limit` items from first to last, at uneven steps, since data repeats at even ones."""
    size = len(items)
    if size <= limit:
        return items
    starts = [index * size // limit for index in range(limit + 1)]
    return [items[starts[i] + i * 7919 % (starts[i + 1] - starts[i])] for i in range(limit)]


def inverse(mask: Mask) -> Mask:
    return mask.translate(_NOT)


def mask_of(positions: Iterable[int], n_rows: int) -> Mask:
    mask = bytearray(n_rows)
    for position in positions:
        mask[position] = 1
    return bytes(mask)
