"""The subheaders of a SAS7BDAT file, which describe the dataset and its variables."""

import codecs
import struct
from collections import defaultdict
from enum import IntEnum
from itertools import pairwise

from clinic.datasets.dataset import MAX_VARIABLES, Variable
from clinic.datasets.fixedwidth import Field, encoding_error
from clinic.datasets.sas7bdat.compression import EXPANDERS, Expander
from clinic.datasets.sas7bdat.header import Header
from clinic.datasets.values import VarType, kind_of_format

#: SAS allows 256 bytes, which grow when a label is converted to another encoding.
_MAX_TEXT_BYTES = 1024


class Part(IntEnum):
    """The signature of a subheader."""

    ROW_SIZE = 0xF7F7F7F7
    COLUMN_COUNT = 0xF6F6F6F6
    TEXT = 0xFFFFFFFD
    NAMES = 0xFFFFFFFF
    ATTRIBUTES = 0xFFFFFFFC
    FORMAT = 0xFFFFFBFE


_SIGNATURES = {*Part, 0xFFFFFC00, 0xFFFFFFFE, *range(0xFFFFFFF8, 0xFFFFFFFC)}


class Metadata:
    """Text can lie on the file's last page, so all parts are gathered before any is resolved."""

    def __init__(self, header: Header, encoding: str) -> None:
        self.header = header
        self.encoding = encoding
        self.parts: defaultdict[int, list[bytes]] = defaultdict(list)
        self.row_length = 0
        self.n_rows = 0

    def signature(self, data: bytes) -> int | None:
        """None where the data does not start as a subheader does."""
        header = self.header
        if len(data) < header.word:
            return None
        signature: int = struct.unpack_from(header.layout("I"), data)[0]
        if header.word == 8 and signature not in (Part.ROW_SIZE, Part.COLUMN_COUNT):
            high, signature = divmod(struct.unpack_from(header.layout("W"), data)[0], 2**32)
            if high not in (0, 0xFFFFFFFF):
                return None
        return signature if signature in _SIGNATURES else None

    def add(self, signature: int, data: bytes) -> None:
        self.parts[signature].append(data)
        if signature == Part.ROW_SIZE:
            self.row_length, n_rows, n_deleted = self._unpack("WWW", data, 5 * self.header.word)
            self.n_rows = n_rows - n_deleted
            if self.row_length > self.header.page_size:
                raise self.header.damaged("its rows are longer than its pages")

    def label(self) -> str:
        return self._text(self._only(Part.ROW_SIZE), -130, "the dataset's label")

    def expander(self) -> Expander:
        method = self._text(self._only(Part.ROW_SIZE), -118, "the name of its compression")
        if method not in EXPANDERS:
            raise self.header.unknown(f"its rows are compressed by {method!r}")
        return EXPANDERS[method]

    def variables(self) -> tuple[tuple[Variable, ...], dict[str, Field]]:
        """The variables, and where each lies in a row."""
        word = self.header.word
        self._only(Part.ROW_SIZE)
        (n_variables,) = self._unpack("W", self._only(Part.COLUMN_COUNT), word)
        if n_variables > MAX_VARIABLES:
            raise self.header.unknown(f"it has more than the limit of {MAX_VARIABLES:,} variables")
        names = self._entries(Part.NAMES, 8, n_variables)
        attributes = self._entries(Part.ATTRIBUTES, word + 8, n_variables)
        formats = self.parts[Part.FORMAT]
        if len(formats) != n_variables:
            raise self.header.damaged(f"it has {len(formats):,} labels for {n_variables:,} names")
        variables, fields = [], {}
        for entry, attribute, format_ in zip(names, attributes, formats, strict=True):
            offset, length, code = self._unpack("WI2xB", attribute, 0)
            variable = self._variable(self._text(entry, 0, "a name"), code, length, format_)
            variables.append(variable)
            fields[variable.key] = Field(offset, length)
        spans = sorted((field.offset, field.offset + field.length) for field in fields.values())
        if any(end > start for (_, end), (start, _) in pairwise([*spans, (self.row_length, 0)])):
            raise self.header.damaged("its variables overlap, or do not fit in a row")
        return tuple(variables), fields

    def decode(self, raw: bytes, what: str) -> str:
        try:
            return cut_text(raw.rstrip(b" \0"), self.encoding)
        except UnicodeError:
            raise encoding_error(f"{self.header.path}, {what}", self.encoding) from None

    def _variable(self, name: str, code: int, length: int, data: bytes) -> Variable:
        if not name or not ((code == 1 and 3 <= length <= 8) or (code == 2 and length)):
            raise self.header.damaged(f"variable {name!r} has type {code} and length {length:,}")
        start = 3 * self.header.word
        width, decimals, in_width, in_decimals = self._unpack("4H", data, start)
        format_ = _format(self._text(data, start + 22, "a format"), width, decimals)
        return Variable(
            name,
            VarType.NUM if code == 1 else VarType.CHAR,
            self._text(data, start + 28, f"the label of {name}"),
            length,
            format_,
            _format(self._text(data, start + 16, "an informat"), in_width, in_decimals),
            kind_of_format(format_) if code == 1 else None,
        )

    def _entries(self, part: Part, size: int, wanted: int) -> list[bytes]:
        word = self.header.word
        counts = [max(0, len(data) - 2 * word - 12) // size for data in self.parts[part]]
        if sum(counts) != wanted:
            found = f"{part.name.lower()} for {sum(counts):,}"
            raise self.header.damaged(f"it states {wanted:,} variables and has {found}")
        return [
            data[start : start + size]
            for data, n_entries in zip(self.parts[part], counts, strict=True)
            for start in range(word + 8, word + 8 + n_entries * size, size)
        ]

    def _text(self, data: bytes, at: int, what: str) -> str:
        """The text that the reference at this offset points to."""
        number, offset, length = self._unpack("3H", data, at)
        blocks, start = self.parts[Part.TEXT], self.header.word + offset
        raw = blocks[number][start : start + length] if number < len(blocks) else b""
        if len(raw) != length or length > _MAX_TEXT_BYTES:
            raise self.header.damaged(f"{what} lies outside its text")
        return self.decode(raw, what)

    def _only(self, part: Part) -> bytes:
        if len(self.parts[part]) != 1:
            name = part.name.lower().replace("_", " ")
            raise self.header.unknown(f"it does not state its {name} just once")
        return self.parts[part][0]

    def _unpack(self, fields: str, data: bytes, offset: int) -> tuple[int, ...]:
        try:
            return struct.unpack_from(self.header.layout(fields), data, offset)
        except struct.error:
            raise self.header.damaged("a subheader is too short") from None


def cut_text(raw: bytes, encoding: str) -> str:
    """SAS cuts text that is too long even inside a character, whose stump shows as U+FFFD."""
    decoder = codecs.getincrementaldecoder(encoding)()
    text = decoder.decode(raw)
    return f"{text}\ufffd" if decoder.getstate()[0] else text


def _format(name: str, width: int, decimals: int) -> str:
    if "." in name or not (name or width or decimals):
        return name.upper()
    return f"{name.upper()}{width or ''}.{decimals or ''}"
