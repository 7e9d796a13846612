"""Columns out of fixed-width rows, as XPT and SAS7BDAT store them."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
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

    def blocks(self) -> Iterator[bytes]:
        with reading(self.path) as stream:
            if stamp_of(stream) != self.stamp:
                raise ClinicError(f"{self.path}: changed while it was being read. Run again.")
            yield from self.read_blocks(stream)

    def read(self, variables: Sequence[Variable]) -> list[Column[Value]]:
        fields = [self.fields[variable.key] for variable in variables]
        coders: list[Coder[bytes]] = [Coder() for _ in variables]
        for block in self.blocks():
            n_rows = len(block) // self.row_length
            for field, coder in zip(fields, coders, strict=True):
                picker = _picker(field.length, self.row_length, n_rows)
                coder.extend(picker.unpack_from(block, field.offset))
        return [self.decode(v, coder.column()) for v, coder in zip(variables, coders, strict=True)]

    def decode(self, variable: Variable, raw: Column[bytes]) -> Column[Value]:
        if variable.type is VarType.NUM:
            return raw.recode(self.numbers(raw.values))
        try:
            return raw.map(lambda cell: cell.rstrip(b" \0").decode(self.encoding) or None)
        except UnicodeDecodeError as error:
            row = next(n for n, cell in enumerate(raw, 1) if cell.rstrip(b" \0") == error.object)
            raise encoding_error(f"{self.path} row {row:,}, {variable.key}", self.encoding) from None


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
def _picker(length: int, row_length: int, n_rows: int) -> Struct:
    """Takes one cell from each row of a block, in a single call."""
    return Struct(f"{row_length - length}x".join([f"{length}s"] * n_rows))
