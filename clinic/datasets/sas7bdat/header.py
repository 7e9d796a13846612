"""The header of a SAS7BDAT file, and the frame that all its pages share."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from struct import iter_unpack, unpack_from
from typing import BinaryIO, NamedTuple

from clinic.errors import ClinicError

MAX_PAGE_BYTES = 64 * 2**20

MAGIC = bytes(12) + bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011")

_HEADER_BYTES = 288
_ENCODINGS = {
    **dict.fromkeys((0, 204), "cp1252"),
    20: "utf-8",
    28: "ascii",
    39: "iso8859_11",
    40: "iso8859_15",
    227: "iso8859_14",
    242: "iso8859_13",
    **{28 + part: f"iso8859_{part}" for part in range(1, 10)},
    **{41 + n: f"cp{page}" for n, page in enumerate((437, 850, 852, 857, 858, 862, 864, 865))},
    49: "cp866",
    50: "cp869",
    51: "cp874",
    **{55 + n: f"cp{page}" for n, page in enumerate((720, 737, 775, 860, 863))},
    **{60 + n: f"cp{1250 + n}" for n in range(9)},
    69: "mac_roman",
    70: "mac_arabic",
    72: "mac_greek",
    75: "mac_turkish",
    163: "mac_iceland",
    245: "mac_croatian",
    246: "mac_cyrillic",
    118: "cp950",
    123: "big5",
    125: "gb18030",
    205: "gb18030",
    126: "gbk",
    134: "euc_jp",
    138: "cp932",
    167: "iso2022_jp",
    248: "shift_jisx0213",
    140: "euc_kr",
    141: "cp949",
    142: "cp949",
    168: "iso2022_kr",
}

META, DATA, MIX, AMENDMENT = 0x0000, 0x0100, 0x0200, 0x0400
_HAS_DELETED, _BOOKKEEPING = 0x0080, 0x8000


class Page(NamedTuple):
    #: Counts from 1.
    number: int
    #: Its offset in the file.
    start: int
    kind: int
    has_deleted: bool
    n_free: int
    #: The rows that lie back to back, deleted ones included.
    n_rows: int
    n_pointers: int


#: An offset in the page, a length, a flag and a kind.
Pointer = tuple[int, int, int, int]


@dataclass(frozen=True)
class Header:
    path: Path
    #: `<` or `>`, as `struct` has it.
    order: str
    #: 4 or 8 bytes.
    word: int
    encoding_code: int
    name: bytes
    size: int
    page_size: int
    n_pages: int
    #: Stat/Transfer may leave out the filler that aligns the rows of a mix page.
    may_be_unaligned: bool

    @property
    def body(self) -> int:
        """Where a page's content starts."""
        return 4 * self.word + 8

    def layout(self, fields: str) -> str:
        """A `struct` format in the file's byte order, where `W` stands for a word."""
        return self.order + fields.replace("W", "I" if self.word == 4 else "Q")

    def page(self, stream: BinaryIO, number: int) -> Page | None:
        """None for a page that holds neither rows nor metadata."""
        start = self.size + (number - 1) * self.page_size
        stream.seek(start + 3 * self.word)
        n_free, code, n_blocks, n_pointers = unpack_from(self.layout("WHHH"), stream.read(16))
        kind = code & 0x0F00
        if code & _BOOKKEEPING:
            return None
        if kind not in (META, DATA, MIX, AMENDMENT):
            raise self.unknown(f"page {number:,} is of type {code:#06x}")
        if kind == DATA:
            n_pointers = 0
        n_rows = n_blocks - n_pointers if kind in (DATA, MIX) else 0
        if n_rows < 0 or self.body + n_pointers * 3 * self.word > self.page_size:
            raise self.damaged(f"page {number:,} states more than it can hold")
        return Page(number, start, kind, bool(code & _HAS_DELETED), n_free, n_rows, n_pointers)

    def pages(self, stream: BinaryIO) -> Iterator[Page]:
        return filter(None, (self.page(stream, n) for n in range(1, self.n_pages + 1)))

    def content(self, stream: BinaryIO, page: Page) -> bytes:
        stream.seek(page.start)
        return stream.read(self.page_size)

    def pointers(self, table: bytes) -> list[Pointer]:
        return list(iter_unpack(self.layout(f"WWBB{self.word - 2}x"), table))

    def damaged(self, sign: str) -> ClinicError:
        return ClinicError(f"{self.path}: damaged: {sign}. Write or copy it again.")

    def unknown(self, sign: str) -> ClinicError:
        return ClinicError(
            f"{self.path}: damaged, encrypted or in a layout that clinic does not know: {sign}. "
            "Write it again with a DATA step and COMPRESS=NO, or export it as XPT."
        )


def read_header(path: Path, stream: BinaryIO, file_size: int) -> Header:
    data = stream.read(_HEADER_BYTES)
    if not MAGIC.startswith(data[: len(MAGIC)]):
        raise ClinicError(
            f"{path}: not a SAS dataset, since it does not start as one. "
            "Give it the extension of its real format."
        )
    if len(data) < _HEADER_BYTES:
        raise _truncated(path, "it ends inside its header")
    word = 8 if data[32] == 0x33 else 4
    shift = 4 if data[35] == 0x33 else 0
    order = "<" if data[37] else ">"
    size, page_size, n_pages = unpack_from(
        order + ("III" if word == 4 else "IIQ"), data, 196 + shift
    )
    release = data[212 + shift + word :][:8]
    is_stat_transfer = release in (b"9.0000M0", b"8.0000M0")
    header = Header(
        path, order, word, data[70], data[92:124], size, page_size, n_pages, is_stat_transfer
    )
    if data[37] > 1 or size < _HEADER_BYTES or page_size < 512:
        raise header.unknown("its header gives no valid byte order and page size")
    if page_size > MAX_PAGE_BYTES:
        raise ClinicError(
            f"{path}: its pages are larger than the limit of {MAX_PAGE_BYTES // 2**20} MiB. "
            "Write it again with a smaller BUFSIZE=."
        )
    if file_size < (whole := size + n_pages * page_size):
        raise _truncated(path, f"it has {file_size:,} of its {whole:,} bytes")
    return header


def declared_encoding(header: Header) -> str:
    if header.encoding_code not in _ENCODINGS:
        raise ClinicError(
            f"{header.path}: declares an encoding, number {header.encoding_code}, that clinic does "
            "not know. Name it with --encoding; PROC CONTENTS shows which it is."
        )
    return _ENCODINGS[header.encoding_code]


def _truncated(path: Path, sign: str) -> ClinicError:
    return ClinicError(f"{path}: truncated: {sign}. Copy it again, in binary mode.")
