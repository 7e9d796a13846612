"""Choosing rows: one byte for each, combined by loops that run in C."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import Any

from clinic.datasets.column import Column, Mask, rows_of, zip_columns

_NOT = bytes.maketrans(b"\0\1", b"\1\0")
_NONZERO = b"\0".ljust(256, b"\1")


def where(test: Callable[..., object], *columns: Column[Any]) -> Mask:
    """The rows that pass a test, which runs once for each distinct tuple of values."""
    return zip_columns(columns).mask(lambda values: test(*values))


def among(column: Column[Any], values: Iterable[Any]) -> Mask:
    return column.mask(set(values).__contains__)


def every(first: Mask, *others: Mask) -> Mask:
    lanes = int.from_bytes(first)
    for mask in others:
        lanes &= int.from_bytes(mask)
    return lanes.to_bytes(len(first))


def either(first: Mask, *others: Mask) -> Mask:
    return inverse(every(*map(inverse, (first, *others))))


def inverse(mask: Mask) -> Mask:
    return mask.translate(_NOT)


def mask_of(rows: Iterable[int], n_rows: int) -> Mask:
    mask = bytearray(n_rows)
    for row in rows:
        mask[row] = 1
    return bytes(mask)


def changes(column: Column[Any]) -> Mask:
    """The first row, and each row whose value is not that of the row before."""
    raw, lanes = bytes(column.codes), 0
    if not raw:
        return b""
    width = len(raw) // len(column)
    for plane in (raw[byte::width] for byte in range(width)):
        lanes |= int.from_bytes(plane[1:]) ^ int.from_bytes(plane[:-1])
    return b"\1" + lanes.to_bytes(len(column) - 1).translate(_NONZERO)


def repeated(columns: Sequence[Column[Any]], rows: Sequence[int]) -> list[int]:
    """Those of the ascending `rows` whose values may stand on another, for their hash does."""
    chosen = mask_of(rows, len(columns[0])) if len(rows) < len(columns[0]) else None
    codes = (compress(c.codes, chosen) if chosen else c.codes for c in columns)
    hashes = array("q", map(hash, zip(*codes, strict=True)))
    if len(set(hashes)) == len(hashes):
        return []
    twice = {number for number, n in Counter(hashes).items() if n > 1}
    return list(compress(rows, map(twice.__contains__, hashes)))


def values_on(column: Column[Any], rows: Mask) -> Sequence[Any]:
    """The distinct values on some rows."""
    return column.take(rows_of(rows)).values
