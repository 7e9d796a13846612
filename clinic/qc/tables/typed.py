"""Tables that are typed in a fixed font, as reporter writes by default, cut into rows and cells."""

import re
from collections.abc import Sequence
from itertools import takewhile

from clinic.qc.tables.blocks import Block, Cell, Row
from clinic.qc.tables.figures import is_figures, sizes_in

# Possessive, or a line of dashes that ends in text is tried in every way that it can be cut up.
_RULE = re.compile(r"\s*(?:[-_=—─━‾¯]{3,}+\s*)+")
_PHRASE = re.compile(r"\S+(?: \S+)*")
#: The width of one character, in twips.
_CHARACTER = 100
_MAX_HEADER_LINES = 8
_MAX_WIDTH = 1000

_Span = tuple[int, int]


def with_typed_table(body: Sequence[Block]) -> Sequence[Block]:
    """A page of text whose column header ends in a rule, with rows in place of those lines."""
    paragraphs = [block for block in body if isinstance(block, str)]
    lines = [line.expandtabs().rstrip() for text in paragraphs for line in text.split("\n")]
    if len(paragraphs) < len(body) or max(map(len, lines), default=0) > _MAX_WIDTH:
        return body
    is_rule = [bool(_RULE.fullmatch(line)) for line in lines]
    start = is_rule.index(True) if any(is_rule) else len(lines)
    first = next((n for n in range(start, len(lines)) if _has_figures(lines[n])), None)
    if first is None:
        return body
    under = max(n for n in range(first) if is_rule[n])
    closing = next((n for n in range(first, len(lines)) if is_rule[n]), len(lines))
    end = max(n for n in range(first, closing) if _has_figures(lines[n])) + 1
    left, right = _extent(lines[under])

    def is_header(n: int) -> bool:
        is_top_rule = is_rule[n] and _extent(lines[n])[0] <= left and "  " not in lines[n].strip()
        return bool(lines[n]) and not is_top_rule

    top = under - len(list(takewhile(is_header, range(under - 1, -1, -1)[:_MAX_HEADER_LINES])))
    columns = _columns(
        [line for line in lines[under + 1 : end] if _has_figures(line)], lines[under - 1]
    )
    columns[0], columns[-1] = (min(left, columns[0][0]), columns[0][1]), (columns[-1][0], right)
    header = [
        _heading_row(lines[n], lines[n + 1] if is_rule[n + 1] and n + 1 < under else "", columns)
        for n in range(top, under)
        if not is_rule[n]
    ]
    rows = [_row(line, columns) for line in lines[under + 1 : end]]
    before, after = (
        ["\t".join(re.split(" {3,}", lines[n].strip())) for n in part if not is_rule[n]]
        for part in (range(top), range(end, len(lines)))
    )
    return [*filter(None, before), *header, *rows, *filter(None, after)]


def _has_figures(line: str) -> bool:
    results = [phrase for phrase in _PHRASE.findall(line)[1:] if is_figures(phrase)]
    return any(not sizes_in(text) and not re.search(r"\d:\d\d", text) for text in results)


def _extent(line: str) -> _Span:
    return len(line) - len(line.lstrip()), len(line)


def _columns(rows: Sequence[str], heading: str) -> list[_Span]:
    """A column is what lies between two strips that are blank all the way down."""
    lines = [*rows, heading]
    width = max(map(len, lines))
    inked = "".join(" x"[any(line[at : at + 1].strip() for line in lines)] for at in range(width))
    columns: list[_Span] = []
    for match in re.finditer("x+", inked):
        start, end = match.span()
        texts = [text for line in rows if (text := line[start:end].strip())]
        is_headed = bool(heading[start:end].strip())
        if columns:
            is_rest = not is_headed and all(text[0] in "([" or text[-1] in ")]" for text in texts)
            # One blank parts columns only where it parts two headings as well.
            parts_headings = is_headed and bool(heading[slice(*columns[-1])].strip())
            starts_figure = bool(texts) and not texts[0].startswith("(")
            is_apart = start - columns[-1][1] > 1 or (parts_headings and starts_figure)
            if is_rest or not is_apart:
                start = columns.pop()[0]
        columns.append((start, end))
    return columns


def _row(line: str, columns: Sequence[_Span]) -> Row:
    starts = [start for start, _ in columns]
    parts = [line[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    if not _has_figures(line) and len(_PHRASE.findall(line)) == 1:
        # A heading may run on under the next columns.
        at = next(n for n, part in enumerate(parts) if part.strip())
        parts[at:] = ["".join(parts[at:]), *[""] * (len(parts) - at - 1)]
    parts[0] = line[: starts[0]].strip() + parts[0]
    cells = (
        _cell(part.strip(), span, _extent(part)[0])
        for part, span in zip(parts, columns, strict=True)
    )
    return Row(tuple(cells))


def _heading_row(line: str, underline: str, columns: Sequence[_Span]) -> Row:
    """A heading covers the columns that its underline, or else its own text, reaches over."""
    rules = [match.span() for match in re.finditer(r"\S+", underline)]
    headings: list[tuple[int, int, str]] = []
    for word in re.finditer(r"\S+", line):
        under = (rule for rule in rules if rule[0] < word.end() and word.start() < rule[1])
        start, end = next(under, word.span())
        gaps = [max(left - end, start - right, -1) for left, right in columns]
        reached = [n for n, gap in enumerate(gaps) if gap == min(gaps)]
        first, text = reached[0], word[0]
        if headings and first <= headings[-1][1]:
            first, _, before = headings.pop()
            text = f"{before} {text}"
        headings.append((first, reached[-1], text))
    cells, at = [], 0
    for first, last, text in headings:
        cells += [_cell("", span) for span in columns[at:first]]
        cells.append(_cell(text, (columns[first][0], columns[last][1])))
        at = last + 1
    return Row((*cells, *(_cell("", span) for span in columns[at:])), repeats=True)


def _cell(text: str, span: _Span, indent: int = 0) -> Cell:
    return Cell(text, indent * _CHARACTER, span[0] * _CHARACTER, span[1] * _CHARACTER)
