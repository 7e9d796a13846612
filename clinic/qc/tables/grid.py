"""Set rows whose cells span and merge onto one grid of columns."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence

from clinic.qc.tables.blocks import Cell, Row
from clinic.qc.tables.figures import is_figures
from clinic.qc.tables.labels import is_p_value
from clinic.qc.tables.printed import ACROSS, Heading, Table, count_stubs, one_line, paths

_Line = tuple[list[str], list[int]]


def table_of(
    titles: tuple[str, ...], footnotes: tuple[str, ...], header: Sequence[Row], rows: Sequence[Row]
) -> Table:
    cuts = Counter(tuple((c.left, c.right) for c in row.cells) for row in (*rows, *header))
    grid = max(cuts, key=lambda cut: (len(cut), cuts[cut]))
    middles = [(left + right) / 2 for left, right in grid]
    headings = tuple(
        tuple(Heading(cell.text.strip(), *span) for cell, span in _placed(row, middles))
        for row in header
    )
    lines = [_line(row, middles) for row in rows]
    n_stubs = count_stubs(headings, [texts for texts, _ in lines])
    for below, row in enumerate(rows[1:], 1):
        # PROC TABULATE merges a block's first figures over its heading and its first row.
        values = row.cells[n_stubs:]
        if values and all(cell.joins_above for cell in values) and any(lines[below][0]):
            upper, lower = lines[below - 1][0], lines[below][0]
            upper[n_stubs:], lower[n_stubs:] = lower[n_stubs:], upper[n_stubs:]
    lines = [part for line in lines for part in _unstacked(line, n_stubs)]
    tests = {
        n for row in headings for h in row if is_p_value(h.text) for n in range(h.first, h.last + 1)
    }
    arms = [column for column in range(n_stubs, len(grid)) if column not in tests]
    printed = tuple(paths(lines, n_stubs, arms))
    return Table(titles, footnotes, headings, printed, len(grid), n_stubs)


def _placed(row: Row, middles: Sequence[float]) -> Iterator[tuple[Cell, tuple[int, int]]]:
    """Each cell that has text, with the first and the last column that it covers."""
    first = 0
    for index, cell in enumerate(row.cells):
        last = index
        if len(row.cells) < len(middles):
            # Each cell keeps a column of its own, however its edges fall.
            room = len(middles) - (len(row.cells) - index)
            last = max(first, min(bisect_left(middles, cell.right) - 1, room))
            first = min(max(first, bisect_left(middles, cell.left)), last)
        if cell.text.strip():
            yield cell, (first, last)
        first = last + 1


def _line(row: Row, middles: Sequence[float]) -> _Line:
    texts, indents = [""] * len(middles), [0] * len(middles)
    for cell, (first, _) in _placed(row, middles):
        texts[first], indents[first] = cell.text, cell.indent
    if len(row.cells) == 1:
        indents[0] = ACROSS
    return texts, indents


def _unstacked(line: _Line, n_stubs: int) -> list[_Line]:
    """A row whose cells each list several results, a line for each, as the rows that it shows."""
    texts, indents = line
    stacks = [text.split("\n") for text in texts]
    depth = max(map(len, stacks[n_stubs:]), default=1)
    labels = stacks[n_stubs - 1]
    stacked = [stack for stack in stacks[n_stubs:] if len(stack) > 1]
    is_stack = len(labels) == depth > 1 and all(
        # A line that opens with a bracket is the rest of one result, which has wrapped.
        len(stack) == depth and not any(part.lstrip().startswith(("(", "[")) for part in stack)
        for stack in stacked
    )
    if not is_stack or not any(is_figures(stack[-1]) for stack in stacked):
        return [([text if text.strip() else "" for text in texts], indents)]
    lines = []
    for index, label in enumerate(labels):
        cells = [s[index] if len(s) == depth else "" if index else " ".join(s) for s in stacks]
        deeper = list(indents)
        deeper[n_stubs - 1] += 100 * (len(label) - len(label.lstrip()))
        lines.append(([one_line(cell) for cell in cells], deeper))
    return lines
