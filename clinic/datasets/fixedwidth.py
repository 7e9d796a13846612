"""Columns out of fixed-width rows, as XPT and SAS7BDAT store them."""

import os
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from struct import Struct
from typing import BinaryIO

from clinic.datasets.column import Coder, Column
from clinic.datasets.dataset import Source, Variable
from clinic.datasets.values import Value, VarType
from clinic.errors import ClinicError
from clinic.files import reading

BLOCK_ROWS = 1024


@dataclass(frozen=True)
class Field:
    offset: int
    length: int


@dataclass(frozen=True)
class FixedWidth(Source):
    path: Path
    #: What `stamp_of` gave when the file's header was read.
    stamp: tuple[int, int]
    row_length: int
    #: By upper-case name.
    fields: Mapping[str, Field]
    #: Yields runs of whole rows from the open file, in order, about BLOCK_ROWS at a time.
    read_blocks: Callable[[BinaryIO], Iterator[bytes]]
    #: Decodes the distinct cells of one numeric column, which are all of one length.
    numbers: Callable[[Sequence[bytes]], Sequence[Value]]
    encoding: str
    #: Where the first row lies, if the others follow it with nothing between.
    start: int | None = None

    def blocks(self) -> Iterator[bytes]:
        with self._open() as stream:
            yield from self.read_blocks(stream)

    def read(self, variables: Sequence[Variable]) -> list[Column[Value]]:
        return self._columns(variables, self.blocks())

    def extract(self, rows: Sequence[int]) -> Source:
        """A few rows, held in memory, so that their columns cost no further pass."""
        wanted = sorted(set(rows))
        found = self._scan(wanted) if self.start is None else self._seek(wanted, self.start)
        records = dict(zip(wanted, found, strict=True))
        runs = (rows[start : start + BLOCK_ROWS] for start in range(0, len(rows), BLOCK_ROWS))
        return _Extract(self, [b"".join(map(records.__getitem__, run)) for run in runs])

    @contextmanager
    def _open(self) -> Iterator[BinaryIO]:
        with reading(self.path) as stream:
            if stamp_of(stream) != self.stamp:
                raise ClinicError(f"{self.path}: changed while it was being read. Run again.")
            yield stream

    def _seek(self, rows: Sequence[int], start: int) -> Iterator[bytes]:
        with self._open() as stream:
            for row in rows:
                stream.seek(start + row * self.row_length)
                yield stream.read(self.row_length)

    def _scan(self, rows: Sequence[int]) -> Iterator[bytes]:
        size, first, n_found = self.row_length, 0, 0
        for block in self.blocks():
            end = first + len(block) // size
            for row in rows[n_found : (n_found := bisect_left(rows, end))]:
                yield block[(row - first) * size : (row - first + 1) * size]
            if n_found == len(rows):
                return
            first = end

    def _columns(
        self, variables: Sequence[Variable], blocks: Iterable[bytes]
    ) -> list[Column[Value]]:
        fields = [self.fields[variable.key] for variable in variables]
        coders: list[Coder[bytes]] = [Coder() for _ in variables]
        for block in blocks:
            n_rows = len(block) // self.row_length
            for field, coder in zip(fields, coders, strict=True):
                cells = picker(field.length, self.row_length, n_rows)
                coder.extend(cells.unpack_from(block, field.offset))
        # Each coder goes as soon as it is decoded: its index is as large as the column.
        return [self.decode(variable, coders.pop(0).column()) for variable in variables]

    def decode(self, variable: Variable, raw: Column[bytes]) -> Column[Value]:
        if variable.type is VarType.NUM:
            return raw.recode(self.numbers(raw.values))
        texts: list[Value] = []
        try:
            texts.extend(cell.rstrip(b" \0").decode(self.encoding) or None for cell in raw.values)
        except UnicodeError:
            place = f"{self.path} row {raw.codes.index(len(texts)) + 1:,}, {variable.key}"
            raise encoding_error(place, self.encoding) from None
        return raw.recode(texts)


@dataclass(frozen=True)
class _Extract(Source):
    whole: FixedWidth
    blocks: Sequence[bytes]

    def read(self, variables: Sequence[Variable]) -> list[Column[Value]]:
        try:
            return self.whole._columns(variables, self.blocks)
        except ClinicError:
            self.whole.read(variables)  # Fails too, and names the row by its place in the file.
            raise


def stamp_of(stream: BinaryIO) -> tuple[int, int]:
    """The size and time of an open file: columns load late, and must come from the same file."""
    status = os.fstat(stream.fileno())
    return status.st_size, status.st_mtime_ns


def encoding_error(place: str, encoding: str) -> ClinicError:
    return ClinicError(
        f"{place}: not {encoding} text. Give the file's encoding with --encoding "
        "(SAS on Windows writes cp1252)."
    )


@lru_cache(maxsize=256)
def picker(length: int, row_length: int, n_rows: int) -> Struct:
    """Takes one cell from each row of a block, in a single call."""
    return Struct(f"{row_length - length}x".join([f"{length}s"] * n_rows))
