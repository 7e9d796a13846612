"""Offending rows as a finding: their count, examples, and a digest of their exact values."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from clinic.datasets.column import Column
from clinic.datasets.dataset import Dataset
from clinic.datasets.values import Kind, Value, show
from clinic.results import MAX_LISTED_ROWS, Example, Finding, Severity, digest_of

MAX_EXAMPLES = 5
MAX_SHOWN_CHARACTERS = 120


class Shown(NamedTuple):
    """Values for each row that are not the dataset's own, such as ADSL's."""

    column: Column[Value]
    kind: Kind | None = None


def make_finding(
    rule: str,
    severity: Severity,
    dataset: Dataset,
    message: str,
    variables: Sequence[str] = (),
    rows: Sequence[int] = (),
    *,
    beside: Mapping[str, Shown] | None = None,
    telling: Iterable[int] = (),
) -> Finding:
    """A finding on 0-based `rows`, in order, or on the dataset itself where there are none.

    The examples show `variables` and `beside`, on the `telling` rows if any are given.
    """
    name = dataset.name.upper()
    if not rows:
        digest = digest_of(rule, name, message)
        return Finding(rule, severity, name, message, tuple(variables), digest=digest)
    own = [variable for variable in variables if variable in dataset]
    keys = _shown(dataset, [key for key in row_keys(dataset) if key not in own])
    values = {**_shown(dataset, own), **(beside or {})}
    examples = tuple(
        Example(row + 1, _cells(keys, row), _cells(values, row))
        for row in list(islice(telling, MAX_EXAMPLES)) or rows[:MAX_EXAMPLES]
    )
    columns = {**keys, **values}
    return Finding(
        rule,
        severity,
        name,
        message,
        tuple(variables),
        len(rows),
        tuple(row + 1 for row in rows[:MAX_LISTED_ROWS]),
        examples,
        digest=digest_of(rule, name, list(columns), len(rows), _sum_of_hashes(columns, rows)),
    )


def row_keys(dataset: Dataset) -> list[str]:
    """The variables by which a programmer finds a row again."""
    keys = [name for name in ("USUBJID", "SPDEVID") if name in dataset]
    if "PARAMCD" in dataset:
        return keys + [name for name in ("PARAMCD", "AVISIT", "ATPT", "ADT") if name in dataset]
    sequences = [name for name in dataset.names if name[2:] == "SEQ" or name == "ASEQ"]
    return keys + sequences[:1]


def quoted(value: Value, kind: Kind | None = None) -> str:
    """A value as it stands in a sentence."""
    if value is None:
        return "blank"
    return repr(_clipped(value)) if isinstance(value, str) else show(value, kind)


def _shown(dataset: Dataset, names: Sequence[str]) -> dict[str, Shown]:
    columns = zip(names, dataset.columns(names), strict=True)
    return {name: Shown(column, dataset.variable(name).kind) for name, column in columns}


def _cells(columns: Mapping[str, Shown], row: int) -> dict[str, str]:
    return {name: _clipped(show(column[row], kind)) for name, (column, kind) in columns.items()}


def _clipped(text: str) -> str:
    return text if len(text) <= MAX_SHOWN_CHARACTERS else f"{text[: MAX_SHOWN_CHARACTERS - 3]}..."


def _sum_of_hashes(columns: Mapping[str, Shown], rows: Sequence[int]) -> int:
    """A sum does not depend on the order of the rows, and needs no list of them."""
    from hashlib import blake2s  # Slow to import, and a clean run has no findings.

    def cells(column: Column[Value]) -> Iterable[bytes]:
        if len(rows) < len(column.values):
            return map(_encoded, map(column.__getitem__, rows))
        codes = column.codes if len(rows) == len(column) else map(column.codes.__getitem__, rows)
        return map(list(map(_encoded, column.values)).__getitem__, codes)

    lines = map(b",".join, zip(*(cells(shown.column) for shown in columns.values()), strict=True))
    return sum(map(int.from_bytes, map(blake2s.digest, map(blake2s, lines))))


def _encoded(value: Value) -> bytes:
    return ascii(value).encode("ascii")
