"""Compare the content of RTF files, setting run dates, paths and page numbers aside."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path

from clinic.errors import ClinicError
from clinic.qc.tables.layout import read_rtf
from clinic.qc.tables.printed import Document, PrintedRow, Table, one_line
from clinic.qc.tables.results import Difference, RtfCompareResult, TableComparison
from clinic.qc.tables.volatile import steady, unpaged, without_continued
from clinic.results import counted, digest_of


def rtf_files(folder: Path) -> dict[str, Path]:
    """A folder's RTF files by lower-case name, without Word's lock files."""
    try:
        paths = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".rtf")
    except OSError as error:
        raise ClinicError(f"{folder}: cannot be listed ({error.strerror}). Check access.") from None
    files: dict[str, Path] = {}
    for path in paths:
        if (
            not path.name.startswith((".", "~$"))
            and files.setdefault(path.name.lower(), path) != path
        ):
            raise ClinicError(f"{path}: another file has this name in other letters. Rename one.")
    return files


def compare_rtf(base: Path, other: Path, encoding: str | None = None) -> RtfCompareResult:
    """Two files, or the files of two folders paired by name."""
    if not base.is_dir() and not other.is_dir():
        documents = read_rtf(base, encoding), read_rtf(other, encoding)
        return RtfCompareResult((compare_documents(base.name, *documents),))
    if not (base.is_dir() and other.is_dir()):
        raise ClinicError(f"{base} and {other}: give two RTF files, or two folders.")
    left, right = rtf_files(base), rtf_files(other)
    return RtfCompareResult(
        tuple(_pair(path, right[name], encoding) for name, path in left.items() if name in right),
        tuple(path.name for name, path in left.items() if name not in right),
        tuple(path.name for name, path in right.items() if name not in left),
    )


def compare_documents(name: str, base: Document, other: Document) -> TableComparison:
    found: list[Difference] = []
    aside: list[tuple[str, str]] = []
    found += _lines("title", base.titles, other.titles, aside)
    found += _lines("footnote", base.footnotes, other.footnotes, aside)
    if not found:
        found += _lines("text", base.text, other.text, [])
    n_cells, several = 0, max(len(base.tables), len(other.tables)) > 1
    for number, (left, right) in enumerate(zip_longest(base.tables, other.tables), 1):
        place = f"table {number}"
        if left is None or right is None:
            sizes = (counted(len(table.rows), "row") if table else None for table in (left, right))
            found.append(_difference("table", place, "", *sizes))
            continue
        n_cells += min(len(left.rows), len(right.rows)) * min(left.n_columns, right.n_columns)
        found += _table(left, right, f"{place}: " * several)
        if several and not any(difference.kind in ("title", "footnote") for difference in found):
            # The same lines may stand over other tables than before.
            found += _lines("title", left.titles, right.titles, [])
            found += _lines("footnote", left.footnotes, right.footnotes, [])
    gaps = []
    if base.pictures != other.pictures:
        gaps.append("The pictures are not the same bytes. Compare them by eye.")
    if not (n_cells or base.titles or base.footnotes or base.pictures):
        gaps.append("There is no content to compare.")
    return TableComparison(name, n_cells, tuple(found), tuple(aside), tuple(gaps))


def _pair(base: Path, other: Path, encoding: str | None) -> TableComparison:
    """One unreadable file leaves the rest of a folder to be compared."""
    try:
        return compare_documents(base.name, read_rtf(base, encoding), read_rtf(other, encoding))
    except ClinicError as error:
        return TableComparison(base.name, gaps=(str(error),))


def _lines(
    kind: str, base: Sequence[str], other: Sequence[str], aside: list[tuple[str, str]]
) -> Iterator[Difference]:
    left, right = (list(filter(unpaged, lines)) for lines in (base, other))
    matcher = SequenceMatcher(None, list(map(steady, left)), list(map(steady, right)))
    for _, start, end, other_start, other_end in matcher.get_opcodes():
        for a, b in zip_longest(left[start:end], right[other_start:other_end]):
            if a is None or b is None or steady(a) != steady(b):
                yield _difference(kind, "", "", a, b)
            elif unpaged(a) != unpaged(b):
                aside.append((a, b))


def _table(base: Table, other: Table, prefix: str) -> Iterator[Difference]:
    columns = _columns(base, other)
    for pair in columns:
        texts = [
            None if n is None else one_line(without_continued(" ".join(table.column_texts[n])))
            for n, table in zip(pair, (base, other), strict=True)
        ]
        if texts[0] != texts[1]:
            label = (
                other.column_labels[pair[1] or 0]
                if pair[0] is None
                else base.column_labels[pair[0]]
            )
            yield _difference("header", prefix.rstrip(": "), label, *texts)
    shared = [(a, b) for a, b in columns if a is not None and b is not None and a >= base.n_stubs]
    left, right = _keyed(base), _keyed(other)
    for place, row in left.items():
        if place not in right:
            yield _difference("row", prefix + row.label, "", _whole(row), None)
            continue
        for a, b in shared:
            if _squeezed(row.cells[a]) != _squeezed(right[place].cells[b]):
                cells = row.cells[a], right[place].cells[b]
                yield _difference("cell", prefix + row.label, base.column_labels[a], *cells)
    for place, row in right.items():
        if place not in left:
            yield _difference("row", prefix + row.label, "", None, _whole(row))
    orders = [p for p in left if p in right], [p for p in right if p in left]
    if moved := next(((a, b) for a, b in zip(*orders, strict=True) if a != b), None):
        yield _difference(
            "order", prefix.rstrip(": "), "", left[moved[0]].label, right[moved[1]].label
        )


def _columns(base: Table, other: Table) -> list[tuple[int | None, int | None]]:
    """Columns pair by place, or by name where one side has more."""
    if base.n_columns == other.n_columns:
        return [(n, n) for n in range(base.n_columns)]
    matcher = SequenceMatcher(None, base.column_labels, other.column_labels, autojunk=False)
    return [
        pair
        for _, start, end, other_start, other_end in matcher.get_opcodes()
        for pair in zip_longest(range(start, end), range(other_start, other_end))
    ]


def _keyed(table: Table) -> dict[tuple[tuple[str, ...], int], PrintedRow]:
    """Rows by their labels and their turn among equals. A heading repeats on each new page."""
    rows: dict[tuple[tuple[str, ...], int], PrintedRow] = {}
    turns: dict[tuple[str, ...], int] = {}
    last: tuple[str, ...] = ()
    for row in table.rows:
        path = tuple(one_line(without_continued(label)) for label in row.path)
        is_repeat = path == last[: len(path)] and not any(row.cells[table.n_stubs :])
        if not is_repeat:
            turns[path] = turns.get(path, 0) + 1
            rows[path, turns[path]], last = row, path
    return rows


def _squeezed(text: str) -> str:
    """Blanks only line figures up, but for one between two words or numbers."""
    return re.sub(r" (?![\w.-])|(?<![\w.]) ", "", text)


def _whole(row: PrintedRow) -> str:
    return " | ".join(row.cells)


def _difference(kind: str, row: str, column: str, *sides: str | None) -> Difference:
    base, other = sides
    return Difference(kind, row, column, base, other, digest_of(kind, row, column, base, other))
