"""Values, keys and lists as messages write them."""

from collections.abc import Sequence

from clinic.datasets.values import Kind, Value, show
from clinic.qc.compare.rows import Rows

_MAX_QUOTED = 40


def quoted(value: Value, kind: Kind | None = None) -> str:
    """Text in quotes and with its odd characters escaped; anything else as it is shown."""
    if not isinstance(value, str):
        return show(value, kind) or "blank"
    return repr(value if len(value) <= _MAX_QUOTED else f"{value[: _MAX_QUOTED - 3]}...")


def key_values(rows: Rows, keys: Sequence[str]) -> list[dict[str, str]]:
    kinds = [rows.dataset.variable(key).kind for key in keys]
    cells = zip(*rows.keys(keys), strict=True) if keys else [()] * len(rows)
    return [dict(zip(keys, map(show, row, kinds), strict=True)) for row in cells]


def key_text(rows: Rows, keys: Sequence[str]) -> list[str]:
    """`USUBJID=01-701-1015, AESEQ=1` for each row."""
    parts = []
    for key, column in zip(keys, rows.keys(keys), strict=True):
        kind = rows.dataset.variable(key).kind
        texts = [f"{key}={show(value, kind)}" for value in column.values]
        parts.append(map(texts.__getitem__, column.codes))
    return list(map(", ".join, zip(*parts, strict=True))) if keys else [""] * len(rows)
