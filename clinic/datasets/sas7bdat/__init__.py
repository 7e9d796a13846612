"""SAS's own datasets: 32 and 64 bit, either byte order, plain or compressed.

SAS does not document the format. So whatever is not known is refused, and the rows that are found
must number what the file states.
"""

import math
import struct
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import compress, count
from operator import not_
from pathlib import Path

from clinic.datasets.column import Column
from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.fixedwidth import FixedWidth, stamp_of
from clinic.datasets.sas7bdat.header import declared_encoding, read_header
from clinic.datasets.sas7bdat.metadata import Metadata, cut_text
from clinic.datasets.sas7bdat.rows import Rows, survey
from clinic.datasets.values import Special, Value
from clinic.errors import ClinicError
from clinic.files import reading

# A missing value is a NaN that holds its letter, or on Unix its place in SAS's order.
_TAGS = {ord(code.value): code for code in Special} | {0: Special.UNDERSCORE}
_TAGS |= {place: Special(chr(ord("A") + place - 2)) for place in range(2, 28)}


def read_sas7bdat(path: Path, encoding: str | None = None) -> Dataset:
    """`encoding` overrides the one that the file declares."""
    with reading(path) as stream:
        stamp = stamp_of(stream)
        header = read_header(path, stream, stamp[0])
        encoding = (encoding or declared_encoding(header)).removesuffix("-sig")
        metadata = Metadata(header, encoding)
        found = survey(header, stream, metadata)
    variables, fields = metadata.variables()
    if found.n_rows != metadata.n_rows:
        raise header.damaged(f"it states {metadata.n_rows:,} rows and holds {found.n_rows:,}")
    expand = metadata.expander() if found.is_compressed else None
    rows = Rows(header, metadata.row_length, found.lookalikes, expand)
    numbers = _NUMBERS[header.order]
    return Dataset(
        name=metadata.decode(header.name, "the dataset's name") or path.stem,
        variables=variables,
        n_rows=found.n_rows,
        source=_Source(path, stamp, metadata.row_length, fields, rows, numbers, encoding),
        label=metadata.label(),
        path=path,
        file_format="sas7bdat",
        encoding=encoding,
    )


def ieee_numbers(order: str, cells: Sequence[bytes]) -> list[Value]:
    """Doubles of one length from 3 to 8 bytes, whose least significant bytes were cut."""
    if not cells:
        return []
    padding = bytes(8 - len(cells[0]))
    packed = padding.join(cells)
    packed = padding + packed if order == "<" else packed + padding
    doubles = struct.unpack(f"{order}{len(cells)}d", packed)
    numbers: list[Value] = list(map((0.0).__add__, doubles))  # Adding zero turns -0.0 into 0.0.
    for index in compress(count(), map(not_, map(math.isfinite, doubles))):
        cell = cells[index][::-1] if order == "<" else cells[index]
        if math.isinf(doubles[index]):
            # SAS has no infinity, but R writes one. As a stray word it equals no number.
            numbers[index] = "Inf" if doubles[index] > 0 else "-Inf"
        else:
            # R's haven tags another NaN than SAS does, and only ever with a letter.
            tag = 255 - cell[2]
            numbers[index] = _TAGS.get(tag) if cell[1] == 255 or tag >= ord("A") else None
    return numbers


# One object for each byte order, since a compare trusts equal bytes only under one decoder.
_NUMBERS = {order: partial(ieee_numbers, order) for order in "<>"}


class _Source(FixedWidth):
    def decode(self, variable: Variable, raw: Column[bytes]) -> Column[Value]:
        try:
            return super().decode(variable, raw)
        except ClinicError:
            # Only text that fills its cell can have been cut: blanks after a stump still fail.
            with suppress(UnicodeError):
                return raw.map(lambda cell: cut_text(cell, self.encoding).rstrip(" \0") or None)
            raise
