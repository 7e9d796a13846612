"""Dictionary-coded columns: the distinct values, and one small code for each row.

Work is done once for each distinct value, and mapped back to rows by loops that run in C.
"""

import struct
import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain, compress, count, islice
from math import prod
from operator import itemgetter
from typing import Any, Generic, TypeAlias, TypeVar

T = TypeVar("T", bound=Hashable)
U = TypeVar("U", bound=Hashable)
T_co = TypeVar("T_co", bound=Hashable, covariant=True)

#: One byte a row for up to 256 values, else `array("I")`.
Codes: TypeAlias = "bytes | array[int]"
#: One byte a row: 1 where the row is chosen, else 0.
Mask: TypeAlias = bytes

_BLOCK = 4096


class Column(Generic[T_co]):
    """`values` are distinct, all in use, and in the order in which they first appear.

    So two columns are one-to-one exactly when their codes are equal.
    """

    __slots__ = ("codes", "values")

    def __init__(self, values: Sequence[T_co], codes: Codes) -> None:
        self.values = values
        self.codes = codes

    @staticmethod
    def of(cells: Iterable[T]) -> "Column[T]":
        coder: Coder[T] = Coder()
        rest = iter(cells)
        while block := list(islice(rest, _BLOCK)):
            coder.extend(block)
        return coder.column()

    @staticmethod
    def constant(value: T, n_rows: int) -> "Column[T]":
        return Column([value] if n_rows else [], bytes(n_rows))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> T_co:
        return self.values[self.codes[row]]

    def __iter__(self) -> Iterator[T_co]:
        return map(self.values.__getitem__, self.codes)

    def map(self, function: Callable[[T_co], U]) -> "Column[U]":
        """Apply a function once to each distinct value."""
        return self.recode(list(map(function, self.values)))

    def recode(self, new_values: Sequence[U]) -> "Column[U]":
        """Put `new_values[i]` wherever `values[i]` stands. Those that are equal merge."""
        if len(set(new_values)) == len(new_values):
            return Column(new_values, self.codes)
        merged = Column.of(new_values)
        return Column(merged.values, self._translate(merged.codes))

    def mask(self, predicate: Callable[[T_co], object]) -> Mask:
        """The rows whose value satisfies a predicate, which runs once for each distinct value."""
        chosen = bytes(map(bool, map(predicate, self.values)))
        if 0 not in chosen or 1 not in chosen:
            return chosen[:1] * len(self)
        return bytes(self._translate(chosen))

    def take(self, rows: Sequence[int]) -> "Column[T_co]":
        """The given 0-based rows, in the given order."""
        if len(self.values) == 1:
            return Column.constant(self.values[0], len(rows))
        if len(self.values) == len(self) and len(set(rows)) == len(rows) > 256:
            return Column([self.values[row] for row in rows], array("I", range(len(rows))))
        blocks = _look_up(self.codes, rows)
        if isinstance(self.codes, bytes):
            kept = _code_bytes(b"".join(map(bytearray, blocks)), len(self.values))
        else:
            kept = Column.of(chain.from_iterable(blocks))
        return Column([self.values[code] for code in kept.values], kept.codes)

    def codes_for(self, other: "Column[T_co]") -> Codes:
        """The other's rows in this column's codes. Values that this one lacks get further codes."""
        return self._joint(other)[1]

    def concat(self, other: "Column[T_co]") -> "Column[T_co]":
        """These rows, and then the other's."""
        values, tail = self._joint(other)
        if isinstance(self.codes, bytes) and isinstance(tail, bytes):
            return Column(values, self.codes + tail)
        return Column(values, widen(self.codes) + widen(tail))

    def counts(self) -> list[int]:
        """The number of rows that hold each of `values`."""
        if isinstance(self.codes, bytes) and len(self.values) <= 32:
            return [self.codes.count(code) for code in range(len(self.values))]
        return list(Counter(self.codes).values())

    def groups(self) -> list[list[int]]:
        """The 0-based rows that hold each of `values`."""
        rows: list[list[int]] = [[] for _ in self.values]
        for row, code in enumerate(self.codes):
            rows[code].append(row)
        return rows

    def _joint(self, other: "Column[T_co]") -> tuple[Sequence[T_co], Codes]:
        joint = Column.of([*self.values, *other.values])
        return joint.values, other._translate(joint.codes[len(self.values) :])

    def _translate(self, table: Codes) -> Codes:
        if isinstance(table, bytes) and isinstance(self.codes, bytes):
            return self.codes.translate(table.ljust(256, b"\0"))
        if isinstance(table, bytes):
            return b"".join(map(bytearray, _look_up(table, self.codes)))
        return array("I", b"".join(map(_pack, _look_up(table.tolist(), self.codes))))


class Coder(Generic[T]):
    """Builds a column from blocks of cells."""

    def __init__(self) -> None:
        self._index: defaultdict[T, int] = defaultdict(count().__next__)
        self._narrow = bytearray()
        self._wide = array("I")

    def extend(self, cells: Sequence[T]) -> None:
        for codes in _look_up(self._index, cells):
            if len(self._index) <= 256:
                self._narrow += bytearray(codes)  # Thrice as fast as `bytes`.
            else:
                self._wide.frombytes(_pack(codes))

    def column(self) -> Column[T]:
        narrow = bytes(self._narrow)
        return Column(list(self._index), widen(narrow) + self._wide if self._wide else narrow)


def rows_of(mask: Mask) -> list[int]:
    """The 0-based rows that a mask chooses."""
    if mask.count(1) * 16 > len(mask):
        return list(compress(range(len(mask)), mask))
    rows, row = [], -1
    while (row := mask.find(1, row + 1)) >= 0:
        rows.append(row)
    return rows


def widen(codes: Codes) -> "array[int]":
    """The same codes at four bytes each."""
    return array("I", _spread(codes, 4)) if isinstance(codes, bytes) else codes


def group_ids(columns: Sequence[Column[Any]]) -> Column[int]:
    """A column whose codes are equal just where the rows agree in all of `columns`.

    Its values are the columns' codes as the digits of one number; `zip_columns` reads them back.
    """
    size = prod(len(column.values) for column in columns)
    if size > 2**64:
        ids = Column.of(zip(*(column.codes for column in columns), strict=True))
        return ids.map(lambda codes: _number(codes, columns))
    numbers = _numbers(columns, size)
    return _code_bytes(numbers, size) if isinstance(numbers, bytes) else Column.of(numbers)


def row_ids(columns: Sequence[Column[Any]]) -> Codes:
    """As the codes of `group_ids`, but with gaps and in any order where that saves the time."""
    size = prod(len(column.values) for column in columns)
    dense = size <= min(4 * len(columns[0]), 2**32)
    return _numbers(columns, size) if dense else group_ids(columns).codes


def _numbers(columns: Sequence[Column[Any]], size: int) -> "bytes | array[int]":
    # Each row is one lane of a big integer, so one multiplication serves all rows.
    width = 1 if size <= 2**8 else 4 if size <= 2**32 else 8
    lanes = 0
    for column in columns:
        if len(column.values) > 1:
            lanes = lanes * len(column.values) + int.from_bytes(
                _spread(column.codes, width), sys.byteorder
            )
    packed = lanes.to_bytes(len(columns[0]) * width, sys.byteorder)
    return packed if width == 1 else array("I" if width == 4 else "Q", packed)


def zip_columns(columns: Sequence[Column[T]]) -> Column[tuple[T, ...]]:
    """The rows of one or more columns as one column of tuples."""
    ids = group_ids(columns)
    numbers, parts = ids.values, []
    for column in reversed(columns):
        values, base = column.values, len(column.values)
        parts.append([values[number % base] for number in numbers])
        numbers = [number // base for number in numbers]
    return Column(list(zip(*reversed(parts), strict=True)), ids.codes)


def _number(codes: Sequence[int], columns: Sequence[Column[Any]]) -> int:
    number = 0
    for code, column in zip(codes, columns, strict=True):
        number = number * len(column.values) + code
    return number


def _look_up(table: Any, keys: Sequence[Any]) -> Iterator[Sequence[int]]:
    """`table[key]` for each key, in blocks. One itemgetter is twice as fast as `map`."""
    for start in range(0, len(keys), _BLOCK):
        block = keys[start : start + _BLOCK] if len(keys) > _BLOCK else keys
        yield itemgetter(*block)(table) if len(block) > 1 else [table[block[0]]]


def _pack(codes: Sequence[int]) -> bytes:
    return struct.Struct(f"{len(codes)}I").pack(*codes)


def _spread(codes: Codes, width: int) -> bytes | bytearray:
    raw, item = bytes(codes), 1 if isinstance(codes, bytes) else codes.itemsize
    if item == width:
        return raw
    wide = bytearray(len(codes) * width)
    start = 0 if sys.byteorder == "little" else width - item
    for byte in range(item):
        wide[start + byte :: width] = raw[byte::item]
    return wide


def _code_bytes(cells: bytes, limit: int) -> Column[int]:
    firsts = sorted((row, byte) for byte in range(limit) if (row := cells.find(byte)) >= 0)
    values = bytes(byte for _, byte in firsts)
    table = bytes.maketrans(values, bytes(range(len(values))))
    return Column(list(values), cells.translate(table))
