"""SAS's two ways to compress a row. Each gives None unless it expands to just the row's length."""

from collections.abc import Callable

Expander = Callable[[bytes, int], bytes | None]

_FILLERS = (b"@", b" ", b"\0")
# By control byte: how many bytes to copy, for the commands that take no further argument.
_COPIES = [0] * 0x20 + [*range(96, 112)] + [0] * 0x50 + [*range(1, 65)] + [0] * 0x40
# By control byte from 0xD0: the short runs.
_RUNS = [filler * (2 + n) for filler in _FILLERS for n in range(16)]


def expand_rle(data: bytes, length: int) -> bytes | None:
    """COMPRESS=CHAR: runs of one byte."""
    row, at, end = bytearray(), 0, len(data)
    try:
        while at < end:
            control = data[at]
            at += 1
            if size := _COPIES[control]:
                row += data[at : at + size]
                at += size
            elif control >= 0xD0:
                row += _RUNS[control - 0xD0]
            elif control >= 0xC0:
                row += data[at : at + 1] * (control - 0xC0 + 3)
                at += 1
            elif control < 0x20:
                size = 64 + 256 * control + data[at]
                row += data[at + 1 : at + 1 + size]
                at += 1 + size
            elif control < 0x40 or len(row) > length:
                return None
            elif control < 0x50:
                row += data[at + 1 : at + 2] * (18 + 256 * (control & 15) + data[at])
                at += 2
            else:
                row += _FILLERS[(control >> 4) - 5] * (17 + 256 * (control & 15) + data[at])
                at += 1
    except IndexError:
        return None
    return bytes(row) if at == end and len(row) == length else None


def expand_rdc(data: bytes, length: int) -> bytes | None:
    """COMPRESS=BINARY, Ross Data Compression: runs, and copies of what came earlier in the row."""
    row, at, end = bytearray(), 0, len(data)
    flags = n_flags = 0
    try:
        while at < end and len(row) <= length:
            if not n_flags:
                flags, n_flags = data[at] << 8 | data[at + 1], 16
                at += 2
            # Each leading zero among the flags stands for one plain byte.
            if n_plain := n_flags - flags.bit_length():
                row += data[at : at + n_plain]
                at += n_plain
                n_flags -= n_plain
                continue
            n_flags -= 1
            flags ^= 1 << n_flags
            command, n = data[at] >> 4, data[at] & 15
            if command == 0:
                row += data[at + 1 : at + 2] * (3 + n)
            elif command == 1:
                row += data[at + 2 : at + 3] * (19 + n + 16 * data[at + 1])
            else:
                start = len(row) - (3 + n + 16 * data[at + 1])
                size = 16 + data[at + 2] if command == 2 else command
                # SAS is not known to write a copy that overlaps its own output.
                if start < 0 or start + size > len(row):
                    return None
                row += row[start : start + size]
            at += 3 if command in (1, 2) else 2
    except IndexError:
        return None
    return bytes(row) if len(row) == length else None


EXPANDERS: dict[str, Expander] = {"SASYZCRL": expand_rle, "SASYZCR2": expand_rdc}
