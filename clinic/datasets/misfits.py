"""Findings about cells that do not fit their column's type, which a reader keeps all the same."""

from collections.abc import Callable, Sequence

from clinic.datasets.column import Column, rows_of
from clinic.datasets.values import Value, show
from clinic.results import MAX_LISTED_ROWS, Example, Finding, Severity, counted, digest_of

STRAY_TEXT = "READ001"
WRONG_TYPE = "READ002"
UNREAD_MEMBERS = "READ003"
MARKER_AS_TEXT = "READ004"


def misfit_finding(
    rule: str,
    dataset: str,
    variable: str,
    column: Column[Value],
    misfits: Callable[[Value], object],
    fault: str,
    cure: str,
    lines: Sequence[int] = (),
) -> list[Finding]:
    """One finding for the cells that `misfits` picks, or none. `lines` gives each row's line."""
    rows = rows_of(column.mask(misfits))
    if not rows:
        return []
    first = f"{show(column[rows[0]])[:60]!r} in row {rows[0] + 1:,}"
    if lines:
        first += f" (line {lines[rows[0]]:,})"
    more = f" and {counted(len(rows) - 1, 'more cell')}" if len(rows) > 1 else ""
    return [
        Finding(
            rule,
            Severity.ERROR if rule == STRAY_TEXT else Severity.WARNING,
            dataset.upper(),
            f"{variable} {fault}: {first}{more}. {cure}",
            (variable,),
            len(rows),
            tuple(row + 1 for row in rows[:MAX_LISTED_ROWS]),
            tuple(Example(row + 1, {}, {variable: show(column[row])[:200]}) for row in rows[:5]),
            digest=digest_of(rule, variable, sorted(show(column[row]) for row in rows)),
        )
    ]
