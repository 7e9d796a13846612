"""Building blocks of the text that commands print."""

import unicodedata
from collections.abc import Collection, Iterable, Sequence


def visible(text: str) -> str:
    """Text with line breaks, control codes and odd spaces escaped, so that it stays text."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def grid(rows: Iterable[Sequence[str]], right: Collection[int] = (), indent: int = 0) -> list[str]:
    """Rows of cells as aligned lines. The columns numbered in `right` align to the right."""
    cells = [[visible(cell) for cell in row] for row in rows]
    widths: dict[int, int] = {}
    for row in cells:
        for index, cell in enumerate(row):
            widths[index] = max(widths.get(index, 0), _width(cell))

    def padded(index: int, cell: str) -> str:
        gap = " " * (widths[index] - _width(cell))
        return gap + cell if index in right else cell + gap

    return [(" " * indent + "  ".join(map(padded, range(len(row)), row))).rstrip() for row in cells]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
