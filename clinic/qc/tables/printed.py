"""A table as it is printed: its headings, and its rows with their place in the hierarchy."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from clinic.qc.tables.figures import is_figures, sizes_in, without_sizes

#: A row is under another only if it is indented by this many twips more: under one blank.
_INDENT_STEP = 50
_MAX_DEPTH = 20
#: Stands for the indent of a label that runs across the whole table, and so heads a group.
ACROSS = -10_000


@dataclass(frozen=True)
class Heading:
    """A cell of the column header, over the columns from `first` to `last`."""

    text: str
    first: int
    last: int


@dataclass(frozen=True)
class PrintedRow:
    cells: tuple[str, ...]
    #: The labels of the rows that it stands under, and then its own.
    path: tuple[str, ...]

    @property
    def label(self) -> str:
        return " / ".join(self.path)


@dataclass(frozen=True)
class Table:
    """The pages that share their titles and their column header."""

    titles: tuple[str, ...]
    footnotes: tuple[str, ...]
    headings: tuple[tuple[Heading, ...], ...]
    rows: tuple[PrintedRow, ...]
    n_columns: int
    #: How many columns at the left hold labels.
    n_stubs: int

    @property
    def header(self) -> list[list[str]]:
        """A heading that spans several columns is given in each of them."""
        rows = [[""] * self.n_columns for _ in self.headings]
        for row, headings in zip(rows, self.headings, strict=True):
            for heading in headings:
                for column in range(heading.first, heading.last + 1):
                    row[column] = heading.text
        return rows

    @property
    def value_columns(self) -> range:
        return range(self.n_stubs, self.n_columns)

    @cached_property
    def column_texts(self) -> list[list[str]]:
        """For each column, the headings over it from the top down."""
        header = self.header
        texts = [[row[n] for row in header if row[n]] for n in range(self.n_columns)]
        # An arm's heading may span `12`, `(14.0)` and `[26]` with no word on which is which.
        for n in reversed(self.value_columns[1:]):
            if texts[n] and texts[n] == texts[n - 1]:
                texts[n] += _implied_heading([row.cells[n] for row in self.rows])
        return texts

    @cached_property
    def column_labels(self) -> list[str]:
        """For each column, its name without its N."""
        names = (filter(None, map(_bare, texts)) for texts in self.column_texts)
        return [" / ".join(parts) or f"column {n}" for n, parts in enumerate(names, 1)]


@dataclass(frozen=True)
class Document:
    tables: tuple[Table, ...]
    #: Each distinct line of the whole file, also of pages that hold no table.
    titles: tuple[str, ...]
    footnotes: tuple[str, ...]
    #: Every line of the pages that hold no table, however often it comes.
    text: tuple[str, ...]
    pictures: tuple[str, ...]


def one_line(text: str) -> str:
    return " ".join(text.split())


def _implied_heading(cells: Sequence[str]) -> list[str]:
    results = list(filter(is_figures, cells))
    if results and all(text[0] == "(" or (text[-1] == "%" and " " not in text) for text in results):
        return ["(%)"]
    return ["[events]"] if results and all(text[0] == "[" for text in results) else []


def _bare(text: str) -> str:
    return one_line(one_line(without_sizes(text)).replace("( )", "")).strip(" ,")


def count_stubs(header: Sequence[Sequence[Heading]], rows: Sequence[Sequence[str]]) -> int:
    """The columns before the first that has an N in its heading, or mostly figures under it."""
    sized = {h.first for row in header for h in row if h.first and sizes_in(h.text)}
    for column in range(1, len(rows[0]) if rows else 0):
        texts = [row[column] for row in rows if any(map(str.isalnum, row[column]))]
        if column in sized or sum(map(is_figures, texts)) > 0.6 * len(texts):
            return column
    return 1


def paths(
    lines: Iterable[tuple[list[str], list[int]]], n_stubs: int, arms: Sequence[int]
) -> Iterator[PrintedRow]:
    """The rows that are not blank, from their texts and indents. A blank label is the one above.

    A row is a heading if it has nothing in the columns of `arms`: it may well have a p-value.
    """
    outlines = [_Outline() for _ in range(n_stubs)]
    group: list[str] = []
    for cells, indent in lines:
        labelled = [column for column in range(n_stubs) if cells[column]]
        if not any(cells):
            outlines[0].end_group()
            continue
        if indent[0] == ACROSS:
            group = [one_line(cells[0])]
            labelled, outlines = [], [_Outline() for _ in range(n_stubs)]
        for column in labelled:
            is_heading = column == labelled[-1] and not any(cells[n] for n in arms)
            outlines[column].add(one_line(cells[column]), indent[column], is_heading)
            outlines[column + 1 :] = [_Outline() for _ in range(column + 1, n_stubs)]
        path = (*group, *(label for outline in outlines for label in outline.labels))
        yield PrintedRow(tuple(map(one_line, cells)), path)


@dataclass
class _Level:
    label: str
    indent: int
    is_heading: bool
    #: Whether the rows under it are not indented. None until one has come.
    is_flat: bool | None = None


class _Outline:
    """The labels of one column that the next row may stand under."""

    def __init__(self) -> None:
        self._levels: list[_Level] = []

    @property
    def labels(self) -> list[str]:
        return [level.label for level in self._levels]

    def add(self, label: str, indent: int, is_heading: bool) -> None:
        del self._levels[_MAX_DEPTH:]
        while self._levels:
            top = self._levels[-1]
            is_deeper = indent >= top.indent + _INDENT_STEP
            is_beside = abs(indent - top.indent) < _INDENT_STEP
            adopts = top.is_heading and top.is_flat is not False and not is_heading
            if is_deeper or (is_beside and adopts):
                top.is_flat = not is_deeper if top.is_flat is None else top.is_flat
                break
            self._levels.pop()
        self._levels.append(_Level(label, indent, is_heading))

    def end_group(self) -> None:
        """A blank row ends what stands under a heading without being indented."""
        for level in self._levels:
            if level.is_flat:
                level.is_flat = False
