"""SAS transport files, versions 5 and 8: headers of 80-byte records, then fixed-width rows."""

import math
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat
from operator import and_, mul
from pathlib import Path
from typing import BinaryIO

from clinic.datasets.dataset import MAX_VARIABLES, Dataset, Variable
from clinic.datasets.fixedwidth import BLOCK_ROWS, Field, FixedWidth, encoding_error, stamp_of
from clinic.datasets.values import Kind, Special, Value, VarType, kind_of_format
from clinic.errors import ClinicError
from clinic.files import reading

RECORD = 80

_OPENING = b"HEADER RECORD*******"
_MEMBER = _OPENING + b"MEMB"
_NAMESTR = struct.Struct(">h2xH2x8s40s8sHH4x8sHH4x32s")
_SCAN_BYTES = RECORD * 2**11
_MAX_BLOCK_BYTES = 2**24

_MISSING: dict[int, Value] = {ord("."): None, **{ord(code.value): code for code in Special}}
# An IBM float is a 56-bit fraction times the scale that its first byte stands for.
_SCALES = [math.ldexp(-1 if top > 127 else 1, 4 * (top % 128 - 64) - 56) for top in range(256)]
# By the fraction's first byte: the bits that a double can hold. SAS's readers drop the others.
_KEPT_BITS = [2**56 - 2 ** max(0, byte.bit_length() - 5) for byte in range(256)]


def read_members(path: Path, encoding: str | None = None) -> list[Dataset]:
    """The datasets of a transport file, of which there is nearly always one."""
    with reading(path) as stream:
        return _Library(path, stream, (encoding or "utf-8").removesuffix("-sig")).members()


def ibm_numbers(cells: Sequence[bytes]) -> list[Value]:
    """IBM hexadecimal floats, all of one length from 2 to 8 bytes."""
    if not cells:
        return []
    padding = bytes(8 - len(cells[0]))
    packed = padding.join(cells) + padding
    tops, words = packed[::8], struct.unpack(f">{len(cells)}Q", packed)
    fractions = list(map(and_, words, map(_KEPT_BITS.__getitem__, packed[1::8])))
    numbers: list[Value] = list(map(mul, fractions, map(_SCALES.__getitem__, tops)))
    index = -1
    for _ in repeat(None, fractions.count(0)):
        index = fractions.index(0, index + 1)
        numbers[index] = _MISSING.get(tops[index], 0.0)
    return numbers


@dataclass
class _Library:
    path: Path
    stream: BinaryIO
    encoding: str

    def __post_init__(self) -> None:
        self.stamp = stamp_of(self.stream)
        self.size = self.stamp[0]

    def members(self) -> list[Dataset]:
        opening = self.stream.read(3 * RECORD)
        if opening.startswith((b"**COMPRESSED**", b"LIB CONTROL")):
            raise ClinicError(
                f"{self.path}: written by PROC CPORT, which only SAS can read. Import it with "
                "PROC CIMPORT, and write it again with the XPORT engine or %LOC2XPT."
            )
        if not (_OPENING + b"LIB").startswith(opening[:23]):
            raise ClinicError(
                f"{self.path}: not a SAS transport file, since it does not start with a library "
                "header. Give it the extension of its real format."
            )
        if self.size % RECORD:
            raise self._truncated(f"its {self.size:,} bytes are not whole 80-byte records")
        members = [self._member()]
        while self.stream.tell() < self.size:
            members.append(self._member())
        return members

    def _member(self) -> Dataset:
        tag, parameters = self._header("MEMBER", "MEMBV8")
        v8 = tag == "MEMBV8"
        width = self._count(parameters[26:30], "the size of a variable's description")
        self._header("DSCRPTR", "DSCPTV8")
        about = self._records(2 * RECORD)
        n_variables = self._count(self._header("NAMESTR", "NAMSTV8")[1][:10], "the variable count")
        if width not in (136, 140) or n_variables > MAX_VARIABLES:
            raise self._damaged(f"{n_variables:,} variables, each described in {width} bytes")
        block = self._records(n_variables * width)
        variables = [self._variable(block, index * width, v8) for index in range(n_variables)]
        tag, parameters = self._header("OBS", "OBSV8", "LABELV8", "LABELV9")
        if tag.startswith("LABEL"):
            self._long_labels(variables, tag, parameters)
            tag, parameters = self._header("OBS", "OBSV8")
        stated = self._count(parameters[:15], "the row count") if v8 else 0

        fields, row_length = {}, 0
        for variable in variables:
            fields[variable.key] = Field(row_length, variable.length or 0)
            row_length += variable.length or 0
        start = self.stream.tell()
        end = self._end_of_rows(start)
        n_rows = self._row_count(start, end, row_length, stated)
        self.stream.seek(end)
        blocks = partial(_blocks, start, n_rows, row_length)
        return Dataset(
            name=self._text(about[8 : 40 if v8 else 16], "the dataset's name") or self.path.stem,
            variables=tuple(replace(v, kind=_kind(v)) for v in variables),
            n_rows=n_rows,
            source=FixedWidth(
                self.path, self.stamp, row_length, fields, blocks, ibm_numbers, self.encoding, start
            ),
            label=self._text(about[112:152], "the dataset's label"),
            path=self.path,
            file_format="xpt8" if v8 else "xpt",
            encoding=self.encoding,
        )

    def _variable(self, block: bytes, offset: int, v8: bool) -> Variable:
        code, length, short_name, label, *formats, long_name = _NAMESTR.unpack_from(block, offset)
        name = self._text(long_name if v8 and long_name.strip(b" \0") else short_name, "a name")
        if not name or not ((code == 1 and 2 <= length <= 8) or (code == 2 and length)):
            raise self._damaged(f"a variable named {name!r}, of type {code} and length {length}")
        return Variable(
            name,
            VarType.NUM if code == 1 else VarType.CHAR,
            self._text(label, f"the label of {name}"),
            length,
            self._format(*formats[:3]),
            self._format(*formats[3:]),
        )

    def _format(self, raw: bytes, width: int = 0, decimals: int = 0) -> str:
        name = self._text(raw, "a format").upper()
        if "." in name or not (name or width or decimals):
            return name
        return f"{name}{width or ''}.{decimals or ''}"

    def _long_labels(self, variables: list[Variable], tag: str, parameters: bytes) -> None:
        sizes = struct.Struct(">3H" if tag == "LABELV8" else ">5H")
        for _ in range(self._count(parameters.strip()[:5], "the count of long labels")):
            number, *lengths = sizes.unpack(self._exactly(sizes.size))
            _, label, *formats = (self._exactly(length) for length in lengths)
            if not 1 <= number <= len(variables):
                raise self._damaged(f"a long label for variable {number}, which it lacks")
            old = variables[number - 1]
            format_, informat = map(self._format, formats or (b"", b""))
            variables[number - 1] = replace(
                old,
                label=self._text(label, f"the label of {old.name}") or old.label,
                format=format_ or old.format,
                informat=informat or old.informat,
            )
        self._exactly(-self.stream.tell() % RECORD)

    def _end_of_rows(self, start: int) -> int:
        """Where the next member starts, or the file ends."""
        while chunk := self.stream.read(_SCAN_BYTES):
            firsts, record = chunk[13::RECORD], -1
            while (record := firsts.find(b"*", record + 1)) >= 0:
                if chunk.startswith(_MEMBER, record * RECORD):
                    return start + record * RECORD
            start += len(chunk)
        return start

    def _row_count(self, start: int, end: int, row_length: int, stated: int) -> int:
        size = end - start
        whole = size // row_length if row_length else 0
        if stated > whole:
            raise self._truncated(f"it holds {whole:,} of its {stated:,} rows")
        # Rows are padded with fewer than 80 blanks, which can look like rows that are short.
        self.stream.seek(max(start, end - RECORD + 1))
        tail = self.stream.read(end - self.stream.tell())
        padding = len(tail) - len(tail.rstrip(b" "))
        n_rows = stated or min(whole, -(-(size - padding) // (row_length or 1)))
        rest = size - n_rows * row_length
        if rest >= RECORD or tail[len(tail) - rest :].strip(b" \0"):
            if stated:
                raise self._damaged(f"more data than the {stated:,} rows that it states")
            raise self._truncated(f"it ends inside row {n_rows + 1:,}")
        return n_rows

    def _header(self, *tags: str) -> tuple[str, bytes]:
        record = self._exactly(RECORD)
        tag = record[20:28].decode("latin-1").rstrip()
        if not record.startswith(_OPENING) or tag not in tags:
            raise self._damaged(f"no {tags[0]} header at byte {self.stream.tell() - RECORD:,}")
        return tag, record[48:]

    def _records(self, size: int) -> bytes:
        return self._exactly(size + -size % RECORD)

    def _exactly(self, size: int) -> bytes:
        data = self.stream.read(size)
        if len(data) < size:
            raise self._truncated("it ends inside its headers")
        return data

    def _count(self, digits: bytes, what: str) -> int:
        digits = digits.strip(b" \0") or b"0"
        if not digits.isdigit():
            raise self._damaged(f"{digits!r} for {what}")
        return int(digits)

    def _text(self, raw: bytes, what: str) -> str:
        try:
            return raw.rstrip(b" \0").decode(self.encoding)
        except UnicodeError:
            raise encoding_error(f"{self.path}, {what}", self.encoding) from None

    def _truncated(self, sign: str) -> ClinicError:
        return ClinicError(f"{self.path}: truncated: {sign}. Copy it again, in binary mode.")

    def _damaged(self, sign: str) -> ClinicError:
        return ClinicError(f"{self.path}: damaged: it has {sign}. Write or copy it again.")


def _kind(variable: Variable) -> Kind | None:
    return kind_of_format(variable.format) if variable.type is VarType.NUM else None


def _blocks(start: int, n_rows: int, row_length: int, stream: BinaryIO) -> Iterator[bytes]:
    stream.seek(start)
    step = max(1, min(BLOCK_ROWS, _MAX_BLOCK_BYTES // (row_length or 1)))
    for first in range(0, n_rows, step):
        yield stream.read(min(step, n_rows - first) * row_length)
