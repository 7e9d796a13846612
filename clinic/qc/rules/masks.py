"""Choosing rows: one byte for each, combined by loops that run in C."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from clinic.datasets.column import Column, Mask, rows_of, zip_columns

_NOT = bytes.maketrans(b"\0\1", b"\1\0")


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


def values_on(column: Column[Any], rows: Mask) -> Sequence[Any]:
    """The distinct values on some rows."""
    return column.take(rows_of(rows)).values
