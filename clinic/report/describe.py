"""A dataset's description as text and JSON."""

from clinic.datasets.values import Kind, VarType, round_away, show
from clinic.qc.describe import ColumnSummary, Description
from clinic.records import to_plain
from clinic.report.text import grid, visible
from clinic.results import Json, counted

_HEADER = (
    "Variable",
    "Type",
    "Length",
    "Format",
    "Missing",
    "Distinct",
    "Min",
    "Max",
    "Mean",
    "Label",
)


def as_json(description: Description) -> Json:
    return {
        "name": description.name,
        "label": description.label,
        "n_rows": description.n_rows,
        "columns": [_column_json(column) for column in description.columns],
        "findings": to_plain(description.findings),
    }


def as_text(description: Description) -> str:
    label = f" ({description.label})" if description.label else ""
    size = f"{counted(description.n_rows, 'row')}, {counted(len(description.columns), 'variable')}"
    lines = [visible(f"{description.name}{label}: {size}"), ""]
    rows = [_column_cells(column) for column in description.columns]
    shown = [index for index in range(len(_HEADER)) if any(row[index] for row in rows)]
    right = [at for at, index in enumerate(shown) if 2 <= index <= 8 and index != 3]
    lines += grid(([row[index] for index in shown] for row in (_HEADER, *rows)), right)
    if any(column.variable.guessed for column in description.columns):
        lines += ["", "A CSV stores no types: these are told from the names and the values."]
    if description.findings:
        lines += ["", *(visible(f"{f.severity}: {f.message}") for f in description.findings)]
    return "\n".join(lines)


def _column_json(column: ColumnSummary) -> Json:
    variable = column.variable
    common = {
        "name": variable.name,
        "type": variable.type,
        "kind": variable.kind,
        "label": variable.label,
        "length": variable.length,
        "format": variable.format,
        "n_missing": column.n_missing,
        "n_distinct": column.n_distinct,
    }
    if variable.type is not VarType.NUM:
        return common
    return {**common, "min": column.min, "max": column.max, "mean": column.mean}


def _column_cells(column: ColumnSummary) -> list[str]:
    variable = column.variable
    return [
        variable.name,
        variable.kind or variable.type or "unknown",
        str(variable.length or ""),
        variable.format or "",
        f"{column.n_missing:,}",
        f"{column.n_distinct:,}",
        _figure(column.min, variable.kind),
        _figure(column.max, variable.kind),
        "" if variable.kind else _figure(column.mean, None),
        variable.label or "",
    ]


def _figure(number: float | None, kind: Kind | None) -> str:
    if number is None or kind is not None:
        return show(number, kind)
    return show(round_away(number, 4)) if abs(number) >= 0.01 else f"{number:.4g}"
