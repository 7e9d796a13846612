"""The rows of a SAS7BDAT file: counted when it is opened, and read when columns are asked for."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

from clinic.datasets.fixedwidth import BLOCK_ROWS
from clinic.datasets.sas7bdat.compression import Expander
from clinic.datasets.sas7bdat.header import AMENDMENT, MIX, Header, Page, Pointer
from clinic.datasets.sas7bdat.metadata import Metadata

# The flags of a pointer. A row that an update made longer is MOVED, and lies where it has ARRIVED.
_PLAIN, _UNUSED, _MOVED, _COMPRESSED, _DELETED, _ARRIVED = 0, 1, 3, 4, 5, 6

_MAX_BLOCK_BYTES = 2**24
_MAX_KEPT_BYTES = 128 * 2**20


@dataclass
class Survey:
    n_rows: int = 0
    is_compressed: bool = False
    #: The offsets in the file of the subheaders that happen to be as long as a row.
    lookalikes: set[int] = field(default_factory=set)
    #: The page and pointer numbers that moved rows lead to.
    moves: set[tuple[int, int]] = field(default_factory=set)


def survey(header: Header, stream: BinaryIO, metadata: Metadata) -> Survey:
    """Check every page, count the rows, and hand the subheaders to `metadata`."""
    found = Survey()
    for page in header.pages(stream):
        content = header.content(stream, page) if page.n_pointers or page.has_deleted else b""
        for pointer in _pointers(header, page, content):
            offset, length, flag, _ = pointer
            if flag == _PLAIN:
                _sort_plain(found, metadata, page, pointer, content[offset : offset + length])
                continue
            if flag == _MOVED:
                if (offset, length) in found.moves:
                    raise header.damaged(f"two rows were moved to one place on page {offset:,}")
                found.moves.add((offset, length))
            found.n_rows += 1
            found.is_compressed = True
        found.n_rows += _live_rows(header, page, content, metadata.row_length)[1].count("0")
    return found


def _sort_plain(found: Survey, metadata: Metadata, page: Page, at: Pointer, data: bytes) -> None:
    """In a compressed file, a row that would not shrink is stored as a subheader is."""
    offset, length, _, kind = at
    may_be_row = kind == 1 and length == metadata.row_length
    # A number can start with the bytes of a signature, but only an amendment follows the rows.
    is_among_rows = may_be_row and found.n_rows and page.kind != AMENDMENT
    signature = None if is_among_rows else metadata.signature(data)
    if signature is not None:
        metadata.add(signature, data)
        if length == metadata.row_length:
            found.lookalikes.add(page.start + offset)
    elif may_be_row:
        found.n_rows += 1
    else:
        raise metadata.header.unknown(f"page {page.number:,} has a subheader {data[:8].hex()}")


@dataclass
class Rows:
    """Called with the open file, it yields the rows in blocks."""

    header: Header
    row_length: int
    lookalikes: set[int]
    expand: Expander | None
    #: The blocks of a compressed file after one pass. zlib expands them many times faster.
    _kept: list[bytes] | None = field(default=None, repr=False, compare=False)

    def __call__(self, stream: BinaryIO) -> Iterator[bytes]:
        if self._kept is not None:
            yield from map(zlib.decompress, self._kept)
            return
        kept, room = [], _MAX_KEPT_BYTES if self.expand else -1
        for block in self._blocks(stream):
            if room >= 0:
                kept.append(zlib.compress(block, 1))
                room -= len(kept[-1])
            yield block
        if room >= 0:
            self._kept = kept

    def _blocks(self, stream: BinaryIO) -> Iterator[bytes]:
        """All but the last hold the same number of rows, wherever the pages end."""
        if not self.row_length:
            return
        size = self.row_length * max(1, min(BLOCK_ROWS, _MAX_BLOCK_BYTES // self.row_length))
        waiting = bytearray()
        for page in self.header.pages(stream):
            for run in self._runs(stream, page):
                waiting += run
                while len(waiting) >= size:
                    yield bytes(memoryview(waiting)[:size])
                    del waiting[:size]
        if waiting:
            yield bytes(waiting)

    def _runs(self, stream: BinaryIO, page: Page) -> Iterator[bytes | memoryview]:
        content, size = self.header.content(stream, page), self.row_length
        for offset, length, flag, _ in _pointers(self.header, page, content):
            if flag == _COMPRESSED:
                yield self._expanded(content[offset : offset + length], page)
            elif flag == _MOVED:
                yield self._expanded(self._moved(stream, offset, length), page)
            elif length == size and page.start + offset not in self.lookalikes:
                yield content[offset : offset + length]
        start, marks = _live_rows(self.header, page, content, size)
        for run in marks.split("1"):
            yield memoryview(content)[start : start + len(run) * size]
            start += (len(run) + 1) * size

    def _expanded(self, data: bytes, page: Page) -> bytes:
        row = self.expand(data, self.row_length) if self.expand else None
        if row is None:
            raise self.header.damaged(f"a compressed row on page {page.number:,} does not expand")
        return row

    def _moved(self, stream: BinaryIO, page_number: int, number: int) -> bytes:
        header, size = self.header, 3 * self.header.word
        page = header.page(stream, page_number) if 0 < page_number <= header.n_pages else None
        if page is not None and number <= page.n_pointers:
            stream.seek(page.start + header.body + (number - 1) * size)
            [(offset, length, flag, _)] = header.pointers(stream.read(size))
            if flag == _ARRIVED and offset + length <= header.page_size:
                stream.seek(page.start + offset)
                return stream.read(length)
        raise header.unknown(f"a row that was moved to page {page_number:,} is not there")


def _pointers(header: Header, page: Page, content: bytes) -> list[Pointer]:
    """Those that stand for a subheader or for a row."""
    table = content[header.body : header.body + page.n_pointers * 3 * header.word]
    wanted, room = [], header.page_size
    for pointer in header.pointers(table):
        offset, length, flag, _ = pointer
        if not length or flag in (_UNUSED, _DELETED):
            continue
        if flag not in (_PLAIN, _MOVED, _COMPRESSED, _ARRIVED):
            raise header.unknown(f"page {page.number:,} has a pointer with flag {flag}")
        if flag != _MOVED:
            room -= length
            if room < 0 or offset + length > header.page_size:
                raise header.damaged(f"page {page.number:,} points outside itself")
        if flag != _ARRIVED:
            wanted.append(pointer)
    return wanted


def _live_rows(header: Header, page: Page, content: bytes, row_length: int) -> tuple[int, str]:
    """Where a page's back-to-back rows start, and for each of them `0`, or `1` if it is deleted."""
    start = header.body + page.n_pointers * 3 * header.word
    if page.kind == MIX and start % 8:
        is_filler = content[start : start + 4] in (b"\0\0\0\0", b"    ")
        start += 4 if is_filler or not header.may_be_unaligned else 0
    end = start + page.n_rows * row_length
    n_bytes = (page.n_rows + 7) // 8
    bitmap = end + page.n_free
    if page.n_rows and (bitmap + n_bytes if page.has_deleted else end) > header.page_size:
        raise header.damaged(f"page {page.number:,} states more rows than it can hold")
    if not page.has_deleted:
        return start, "0" * page.n_rows
    bits = int.from_bytes(content[bitmap : bitmap + n_bytes], "big")
    return start, f"{bits:0{8 * n_bytes}b}"[: page.n_rows]
