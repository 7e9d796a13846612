"""A table check as JSON, text and CSV rows."""

from collections.abc import Iterator, Sequence

from clinic.qc.tables.results import LoneRow, Mismatch, TableCheck, Unchecked
from clinic.qc.tables.tally import IN_WORDS
from clinic.records import to_plain
from clinic.report.text import grid, visible
from clinic.results import Json, counted

SHEET_HEADER = (
    *("kind", "row", "column", "statistic", "printed", "expected", "cause", "message"),
    *("source", "subject"),
)

_MAX_SHOWN = 25
_MAX_SUBJECTS = 5


def as_json(result: TableCheck) -> Json:
    counts = {"n_unchecked": result.n_unchecked, "n_set_aside": result.n_set_aside}
    return {
        "verdict": result.verdict.value,
        "n_checked": result.n_checked,
        **counts,
        **to_plain(result),
    }


def headline(result: TableCheck) -> str:
    parts = [
        f"{counted(result.n_checked, 'figure')} checked",
        counted(len(result.mismatches), "mismatch", "mismatches"),
    ]
    for n, what in (
        (len(result.rows_only_data), "only in the data"),
        (len(result.rows_only_table), "only in the table"),
    ):
        parts += [f"{counted(n, 'row')} {what}"] * bool(n)
    parts += [f"{result.n_unchecked:,} unchecked"] * bool(result.unchecked)
    parts += [f"{result.n_set_aside:,} set aside"] * bool(result.set_aside)
    return ", ".join(parts)


def as_text(result: TableCheck) -> str:
    against = f"against {result.shell}" if result.shell else "with no shell"
    lines = [visible(f"{result.verdict.upper()}: {result.name} {against}: {headline(result)}.")]
    lines += map(visible, result.notes)
    sections = {
        "Mismatches": _mismatches(result.mismatches),
        "In the data, not in the table": _lone(result.rows_only_data),
        "In the table, not in the data": _lone(result.rows_only_table),
        "Unchecked": _unchecked(result.unchecked),
        "Set aside by the shell": _unchecked(result.set_aside),
        "Incomplete": [f"  {visible(gap)}" for gap in result.gaps],
    }
    for title, body in sections.items():
        lines += ["", title, *body] if body else []
    return "\n".join(lines)


def as_sheet(result: TableCheck) -> Iterator[Sequence[str]]:
    """A mismatch takes one row for each subject behind its cell."""
    for m in result.mismatches:
        cell = (m.row, m.column, m.statistic, m.printed, m.expected, m.cause or "", m.message)
        yield from (("mismatch", *cell, m.source, subject) for subject in m.subjects or [""])
    for kind, rows in (
        ("only_data", result.rows_only_data),
        ("only_table", result.rows_only_table),
    ):
        yield from ((kind, row.label, "", "", "", "", "", row.message, "", "") for row in rows)
    for kind, cells in (("unchecked", result.unchecked), ("set_aside", result.set_aside)):
        yield from ((kind, c.row, c.column, "", c.printed, "", "", c.reason, "", "") for c in cells)


def _mismatches(mismatches: Sequence[Mismatch]) -> list[str]:
    lines = []
    for m in mismatches[:_MAX_SHOWN]:
        printed, expected = m.printed or "nothing", m.expected or "nothing"
        lines.append(
            f"  {m.row} | {m.column}: {m.statistic} is printed as {printed}, expected {expected}"
        )
        if m.message:
            lines.append(f"    {f'{m.cause}: ' if m.cause else ''}{m.message}")
        if m.source:
            names = ", ".join(m.subjects[:_MAX_SUBJECTS]) + ", ..." * (m.n_subjects > _MAX_SUBJECTS)
            lines.append(f"    {m.source}")
            lines.append(f"    {counted(m.n_subjects, 'subject')}{': ' if names else ''}{names}")
    return [*map(visible, lines), *_rest(mismatches)]


def _lone(rows: Sequence[LoneRow]) -> list[str]:
    return [visible(f"  {row.label}: {row.message}") for row in rows[:_MAX_SHOWN]] + _rest(rows)


def _rest(items: Sequence[object]) -> list[str]:
    more = len(items) - _MAX_SHOWN
    return [f"  and {more:,} more: see --json, or --out for a CSV."] if more > 0 else []


def _unchecked(cells: Sequence[Unchecked]) -> list[str]:
    """By reason, with the rows or the columns that it concerns, whichever are fewer."""
    by_reason: dict[str, list[Unchecked]] = {}
    for cell in cells:
        by_reason.setdefault(cell.reason, []).append(cell)
    lines = []
    for reason, group in by_reason.items():
        rows = list(dict.fromkeys(cell.row for cell in group if cell.row))
        columns = list(dict.fromkeys(cell.column for cell in group if cell.column))
        is_of_rows = "row" in reason or any(reason in row for row in rows)
        by_column = 0 < len(columns) < len(rows) and not is_of_rows
        noun, names = ("column", columns) if by_column or not rows else ("row", rows)
        if reason.startswith(IN_WORDS):
            noun, names = "text", list(dict.fromkeys(cell.printed for cell in group))
        lines.append(visible(f"  {counted(sum(c.n_figures for c in group), 'figure')}: {reason}"))
        lines += grid(([noun, name] for name in names[:10]), indent=4)
        lines += [f"    and {len(names) - 10:,} more"] * (len(names) > 10)
    return lines
