"""Tell titles, column headers, rows and footnotes apart, and join the pages of each table."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise, takewhile
from pathlib import Path

from clinic.qc.tables.blocks import Block, Page, Row
from clinic.qc.tables.figures import is_figures, sizes_in
from clinic.qc.tables.grid import table_of
from clinic.qc.tables.printed import Document, one_line
from clinic.qc.tables.rtf import read_pages
from clinic.qc.tables.typed import with_typed_table
from clinic.qc.tables.volatile import is_page_number, steady, unpaged, without_continued

_MAX_HEADER_ROWS = 8
_MARK = re.compile(r"\W*\w{0,2}\W*|\w+:")
#: Word and LibreOffice move a cell's edge by a few twips when they save.
_EDGE_SLACK = 40


@dataclass
class _Piece:
    """One table, or as much of it as one page holds."""

    titles: list[str]
    header: list[Row]
    rows: list[Row]
    footnotes: list[str] = field(default_factory=list)


def read_rtf(path: Path, encoding: str | None = None) -> Document:
    """The tables of an RTF file."""
    file = read_pages(path, encoding)
    pieces = [piece for page in file.pages for piece in _pieces(page)]
    text = tuple(line for p in pieces if not p.rows and not p.header for line in p.titles)
    _place_loose_text(pieces)
    tables = tuple(
        table_of(_distinct(p.titles), _distinct(p.footnotes), p.header, p.rows)
        for p in _joined(piece for piece in pieces if piece.rows or piece.header)
    )
    titles = _distinct(line for piece in pieces for line in piece.titles)
    footnotes = _distinct(line for piece in pieces for line in piece.footnotes)
    return Document(tables, titles, footnotes, text, file.pictures)


def _pieces(page: Page) -> list[_Piece]:
    pieces: list[_Piece] = []
    loose: list[Block] = []
    for run in _runs(list(filter(None, with_typed_table(page.body)))):
        before, rows, after = _trim(run)
        loose += before
        if rows:
            pieces.append(_Piece(_lines(loose), *_split_header(rows)))
            loose = list(after)
    for earlier, later in pairwise(pieces):
        # Between two tables, the titles start where the first table's titles come again.
        known = set(map(unpaged, pieces[0].titles))
        start = next((n for n, line in enumerate(later.titles) if unpaged(line) in known), 0)
        earlier.footnotes, later.titles = later.titles[:start], later.titles[start:]
    if not pieces:
        return [_Piece(_lines([*page.header, *loose]), [], [], _lines(page.footer))]
    pieces[-1].footnotes = _lines(loose)
    titles, header = _split_page_header(page.header, pieces[0])
    for piece in pieces:
        piece.titles[:0] = titles
        piece.footnotes += _lines(page.footer)
        if header and not any(row.repeats for row in piece.header):
            piece.header, piece.rows = header, piece.header + piece.rows
    return pieces


def _runs(blocks: Sequence[Block]) -> Iterator[list[Block]]:
    """Paragraphs, and the rows of each table. A repeating header starts a new table."""
    for _, alike in groupby(blocks, type):
        run: list[Block] = []
        for block in alike:
            last = run[-1] if run else None
            if isinstance(block, Row) and isinstance(last, Row) and block.repeats > last.repeats:
                yield run
                run = []
            run.append(block)
        yield run


def _trim(run: list[Block]) -> tuple[list[Block], list[Row], list[Block]]:
    """Part a table from the titles and footnotes that are written as rows of it."""
    rows = [block for block in run if isinstance(block, Row)]
    edges = _usual_edges(rows)
    own = [n for n, row in enumerate(rows) if not _is_text(row, edges)]
    # A row of two or three cells, set left and right, may line up with the table by chance.
    sure = [n for n in own if len(rows[n].cells) >= min(len(edges), 4) or not rows[n].cells[0].text]
    if not sure:
        return run, [], []
    start, end, inside = sure[0], sure[-1] + 1, set(own)
    while start - 1 in inside:
        start -= 1
    while end in inside:
        end += 1
    # With no column header on the page, a line just above the figures heads a group of rows.
    if start == 1 and _has_figures(rows[start]) and not rows[start].repeats:
        start = 0
    return run[:start], rows[start:end], run[end:]


def _usual_edges(rows: Iterable[Row]) -> tuple[int, ...]:
    """The right edges of the table's own columns."""
    votes: Counter[tuple[int, ...]] = Counter()
    for row in rows:
        if len(row.cells) > 1 and not _is_stamp(row):
            votes[tuple(cell.right for cell in row.cells)] += 1
    return max(votes, key=lambda edges: (len(edges), votes[edges]), default=())


def _is_stamp(row: Row) -> bool:
    """Whether it is a line set left, centre and right, with a page number, a date or a path."""
    texts = _texts(row) if len(row.cells) <= 3 else ()
    return any(is_page_number(text) or steady(text) != unpaged(text) for text in texts)


def _is_text(row: Row, edges: Sequence[int]) -> bool:
    if len(row.cells) == 1 or not _texts(row):
        return True
    if len(row.cells) > 3:
        return False
    is_whole = len(row.cells) == len(edges)
    if _is_stamp(row):
        return not (is_whole and _lines_up(row, edges)) or any(map(is_page_number, _texts(row)))
    return not (is_whole or _lines_up(row, edges) or not row.cells[0].text)


def _lines_up(row: Row, edges: Sequence[int]) -> bool:
    nearest = (bisect_left(edges, cell.right - _EDGE_SLACK) for cell in row.cells)
    return all(
        at < len(edges) and edges[at] <= cell.right + _EDGE_SLACK
        for at, cell in zip(nearest, row.cells, strict=True)
    )


def _has_figures(row: Row) -> bool:
    return any(is_figures(cell.text) and not _is_size(cell.text) for cell in row.cells[1:])


def _is_size(text: str) -> bool:
    return bool(sizes_in(text)) or one_line(text).upper().startswith("95% CI")


def _split_header(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    marked = list(takewhile(lambda row: row.repeats, rows))
    while marked and len(marked[-1].cells) == 1:
        marked.pop()  # The heading of a group, which repeats with the header.
    if 0 < len(marked) < len(rows):
        n_header = len(marked)
    else:
        lead = list(takewhile(lambda row: not _has_figures(row), rows))
        named = [n for n, row in enumerate(lead) if _is_headed(row)]
        # The header ends where a row has only a label: that one heads a block.
        stop = next((n for n, row in enumerate(lead) if _texts(row) and not _is_headed(row)), None)
        named = [n for n in named if stop is None or n < stop]
        is_listing = len(lead) == len(rows) or len(named) > _MAX_HEADER_ROWS
        n_header = 0 if not named else named[0] + 1 if is_listing else named[-1] + 1
    header = [row for row in rows[:n_header] if _texts(row)]
    again = set(map(_texts, header))
    return header, [row for row in rows[n_header:] if _texts(row) not in again]


def _is_headed(row: Row) -> bool:
    return any(cell.text for cell in row.cells[1:])


def _split_page_header(blocks: Sequence[Block], piece: _Piece) -> tuple[list[str], list[Row]]:
    """The titles of a page header, and the column header if that stands there too."""
    edges = _usual_edges(piece.header + piece.rows)
    rows: list[Row] = []
    for block in reversed(blocks):
        if isinstance(block, str) or (_texts(block) and _is_text(block, edges)):
            break
        rows.insert(0, block)
    header = [row for row in rows if _texts(row)]
    is_whole = any(len(row.cells) == len(edges) for row in header)
    has_own = any(row.repeats or any(sizes_in(c.text) for c in row.cells) for row in piece.header)
    if has_own or not header or (piece.header and not (is_whole and len(edges) > 3)):
        return _lines(blocks), []
    return _lines(blocks[: len(blocks) - len(rows)]), header


def _place_loose_text(pieces: list[_Piece]) -> None:
    """Text on a page of its own after a table is footnotes that have run over."""
    known: set[str] = set()
    after_table = False
    for piece in pieces:
        if piece.rows or piece.header or not after_table:
            known.update(map(unpaged, piece.titles))
            after_table |= bool(piece.rows)
        else:
            piece.footnotes[:0] = [line for line in piece.titles if unpaged(line) not in known]
            piece.titles = []


def _joined(pieces: Iterable[_Piece]) -> list[_Piece]:
    """A page continues the table whose titles and header it repeats, or the last if it has none."""
    tables: dict[object, _Piece] = {}
    last = None
    for piece in pieces:
        titles = tuple(filter(None, map(steady, piece.titles)))
        header = tuple(
            tuple(without_continued(t).strip() for t in _texts(row)) for row in piece.header
        )
        if last and (not titles or not header):
            titles, header = titles or last[0], header or last[1]
            piece.header = piece.header or tables[last].header
            piece.titles = piece.titles or tables[last].titles
        last = (titles, header)
        table = tables.setdefault(last, piece)
        if table is not piece:
            table.rows += piece.rows
            table.footnotes += piece.footnotes
    return list(tables.values())


def _texts(row: Row) -> tuple[str, ...]:
    return tuple(filter(None, (one_line(cell.text) for cell in row.cells)))


def _lines(blocks: Iterable[Block]) -> list[str]:
    """Each line of text, and each part of one that is set left, centre and right."""
    texts = (b if isinstance(b, str) else "\n".join(c.text for c in b.cells) for b in blocks)
    parts = (part for text in texts for line in text.split("\n") for part in _tabbed(line))
    return list(filter(None, map(one_line, parts)))


def _tabbed(line: str) -> list[str]:
    """A tab after a footnote's mark only sets off its text."""
    first, *rest = line.strip().split("\t")
    is_mark = bool(rest) and bool(_MARK.fullmatch(first.strip()))
    return [f"{first} {rest[0]}", *rest[1:]] if is_mark else [first, *rest]


def _distinct(lines: Iterable[str]) -> tuple[str, ...]:
    """Each line once, as its first page has it."""
    firsts: dict[str, str] = {}
    for line in lines:
        firsts.setdefault(steady(line), line)
    return tuple(firsts.values())
