"""The general path: which cells of paired rows are unequal, and which of them only by noise."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from math import inf
from operator import ne

from clinic.datasets.column import Column, Mask, rows_of, zip_columns
from clinic.datasets.dataset import Variable
from clinic.datasets.values import Value
from clinic.qc.compare.result import CauseKind
from clinic.qc.compare.rows import Paired, inverse

#: The base's value and the other's.
Pair = tuple[Value, ...]


@dataclass(frozen=True)
class Cells:
    """Some unequal cells of one variable."""

    variable: Variable
    #: Positions among the paired rows, ascending.
    rows: Sequence[int]
    pairs: Column[Pair]

    def __len__(self) -> int:
        return len(self.rows)

    def split(self, chosen: Mask) -> tuple["Cells", "Cells"]:
        """The cells that a mask over them chooses, and the rest."""
        return self._only(chosen), self._only(inverse(chosen))

    def split_by(self, test: Callable[[Pair], object]) -> tuple["Cells", "Cells"]:
        return self.split(self.pairs.mask(test))

    def _only(self, chosen: Mask) -> "Cells":
        if 0 not in chosen:
            return self
        kept = rows_of(chosen)
        rows = list(compress(self.rows, chosen)) if kept else []
        return Cells(self.variable, rows, self.pairs.take(kept))


@dataclass(frozen=True)
class Diagnosis:
    kind: CauseKind
    #: What follows the variable's name in a message.
    text: str
    cells: Cells

    @property
    def rows(self) -> Sequence[int]:
        return self.cells.rows


def unequal_cells(
    paired: Paired, names: Iterable[str], positions: Sequence[int] | None = None
) -> Iterator[Cells]:
    """The cells that are not exactly equal, in all rows or in those at `positions`."""
    names = list(names)
    if not names or (positions is not None and not positions):
        return
    view = paired if positions is None else paired.at(positions)
    columns = zip(names, view.base.columns(names), view.other.columns(names), strict=True)
    for name, base, other in columns:
        if rows := unequal_rows(base, other):
            pairs = zip_columns([base.take(rows), other.take(rows)])
            found = rows if positions is None else [positions[row] for row in rows]
            yield Cells(paired.variables[name], found, pairs)


def unequal_rows(base: Column[Value], other: Column[Value]) -> list[int]:
    if base.codes == other.codes and list(base.values) == list(other.values):
        return []
    return rows_of(bytes(map(ne, base.codes, base.codes_for(other))))


def gap_of(pair: Pair) -> float:
    """Infinite unless both are numbers."""
    base, other = pair
    return abs(base - other) if isinstance(base, float) and isinstance(other, float) else inf


def is_noise(pair: Pair) -> bool:
    """Whether two numbers differ by no more than arithmetic in another order would explain."""
    base, other = pair
    if not (isinstance(base, float) and isinstance(other, float)):
        return False
    if base.is_integer() and other.is_integer():
        return False
    gap, size = abs(base - other), max(abs(base), abs(other))
    return gap <= 1e-12 or gap <= 1e-14 * size or (gap <= 1e-8 and gap <= 1e-9 * size)


def is_within(tolerance: float, pair: Pair) -> bool:
    # In binary, 1.01 - 1 is a little more than 0.01.
    return gap_of(pair) <= tolerance * (1 + 1e-9)
