"""The layout of a CSV, told from its first lines: delimiter, header, and what its quotes mean."""

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from clinic.datasets.dataset import MAX_VARIABLES
from clinic.errors import ClinicError
from clinic.settings.read import ReadOptions

#: Stands before the text of a cell that was in quotes. No decoded text holds a lone surrogate.
QUOTED = "\ud800"

_DELIMITERS = ",;\t|"
_MAX_TITLE_ROWS = 20
_NAME = re.compile(r"[^\W\d][\w.]*")
# What R leaves bare: numbers, dates, times and its constants.
_BARE_IN_R = re.compile(r"[-+\d.,:eETZ ]*|NA|NaN|-?Inf|TRUE|FALSE")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    #: Every delimiter is followed by a blank, as people type it.
    spaced: bool
    #: The lines up to and including the header.
    header_lines: int
    #: One for each field of a row; empty where the header names nothing.
    names: tuple[str, ...]
    #: Text is quoted and numbers are not, as R writes it, so a bare NA is missing.
    quotes_text: bool
    #: Numbers are quoted too, so quotes say nothing.
    quotes_all: bool
    #: The fields that such a file shows to be text.
    quoted_fields: frozenset[int]


@dataclass(frozen=True)
class _Record:
    first_line: int
    last_line: int
    marked: list[str]

    @property
    def cells(self) -> list[str]:
        return [cell.removeprefix(QUOTED).replace("\u200b", "").strip() for cell in self.marked]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def n_names(self) -> int:
        return sum(_NAME.fullmatch(cell) is not None for cell in self.cells)

    @property
    def names_subjects(self) -> bool:
        return self.n_names == len(self.filled) and "USUBJID" in map(str.upper, self.cells)


def find_layout(path: Path, lines: list[str], options: ReadOptions) -> Layout:
    hint = re.fullmatch(r'"?sep=(.)"?[,;\s]*', lines[0], re.IGNORECASE) if lines else None
    first = options.header_row or (2 if hint else 1)
    lines = lines[first - 1 :]
    given = "\t" if options.delimiter == "tab" else options.delimiter or (hint and hint[1])
    delimiter = given or max(_DELIMITERS, key=lambda mark: _score(lines, mark))
    records = _records(lines, delimiter, first)
    if not records:
        raise ClinicError(
            f"{path}: empty: no header with variable names at or after line {first}. "
            "Export it again, or check --header-row and that its quotes are closed."
        )
    index = 0 if options.header_row else _header_index(path, records)
    raw = records[index].marked
    spaced = len(raw) > 1 and all(cell.startswith(" ") for cell in raw[1:])
    if spaced:
        records = _records(lines, delimiter, first, spaced)
    header, *rows = records[index:]

    cells = {cell for row in rows for cell in row.marked}
    bare = {cell for cell in cells if cell.strip() and not cell.startswith(QUOTED)}
    needless = re.compile(rf'{QUOTED}[^"\r\n{re.escape(delimiter)}]+').fullmatch
    quoting = any(needless(cell) and cell != f"{QUOTED}NA" for cell in (*header.marked, *cells))
    quotes_text = quoting and bool(bare) and all(map(_BARE_IN_R.fullmatch, bare))
    # readr's write_excel_csv2 quotes numbers too, and leaves only NA bare.
    telling = quotes_text and bare != {"NA"}
    quoted = {i for row in rows for i, cell in enumerate(row.marked) if telling and needless(cell)}
    names = _names(path, header, rows, row_names=quotes_text)
    quotes_all = quoting and not bare
    return Layout(
        delimiter, spaced, header.last_line, names, quotes_text, quotes_all, frozenset(quoted)
    )


def _records(lines: list[str], delimiter: str, first: int, spaced: bool = False) -> list[_Record]:
    """The records that are not blank. A fault in them is left for the full reading to report."""
    start = f"(?<![^{re.escape(delimiter)}\r\n]){' *' if spaced else ''}"
    text = re.sub(f'{start}"([^"]*+(?:""[^"]*+)*+)"', f'"{QUOTED}\\1"', "".join(lines))
    marked_lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)
    reader = csv.reader(marked_lines, delimiter=delimiter, skipinitialspace=spaced)
    records, line = [], first
    with suppress(csv.Error):
        for cells in reader:
            record = _Record(line, first + reader.line_num - 1, cells)
            line = record.last_line + 1
            if record.filled:
                records.append(record)
    return records


def _score(lines: list[str], delimiter: str) -> tuple[int, int]:
    """How well a delimiter splits the lines into a header of names over rows of its width."""
    records = _records(lines[: 2 * _MAX_TITLE_ROWS], delimiter, 1)
    widths = Counter(len(record.marked) for record in records)
    scores = ((r.n_names * widths[len(r.marked)], len(r.marked)) for r in records)
    return max((score for score in scores if score[1] > 1), default=(0, 0))


def _header_index(path: Path, records: list[_Record]) -> int:
    """A header names about as many fields as the rows fill. Titles above it name fewer."""
    top = records[: 2 * _MAX_TITLE_ROWS]
    usual = Counter(len(record.marked) for record in reversed(top)).most_common(1)[0][0]
    widest = max(len(record.filled) for record in top if len(record.marked) == usual)

    def is_header(record: _Record) -> bool:
        n_filled = len(record.filled)
        return n_filled >= widest or (record.n_names == n_filled >= max(2, widest / 2))

    index = next(i for i, record in enumerate(top) if is_header(record))
    header = top[index]
    n_filled = len(header.filled)
    numbers = sum(re.fullmatch(r"[-+]?\d[-\d.,:/]*", cell) is not None for cell in header.filled)
    below = next((r for r in top[index + 1 : index + 3] if r.names_subjects), None)
    if below and not header.names_subjects:
        # A list of variables names USUBJID in one of its rows, and goes on with names.
        after = top[top.index(below) + 1 :]
        if header.n_names < n_filled or any(row.n_names < len(row.filled) for row in after[:1]):
            return top.index(below)
    if len(header.cells) == 1 and re.search(r'[,;\t|<{"]|://', header.cells[0]):
        raise ClinicError(
            f"{path} line {header.first_line:,}: {header.cells[0][:40]!r} is one field, and no "
            "variable's name. Save the file with a comma, a semicolon or a tab between its "
            "fields, and no quotes around whole lines."
        )
    if numbers or (
        index and (header.n_names * 2 <= n_filled or (header is records[-1] and index > 3))
    ):
        line = header.first_line if numbers and not index else top[0].first_line
        raise ClinicError(
            f"{path} line {line:,}: this does not look like a header with a name for each "
            "variable. Add one, or give its line with --header-row."
        )
    return index


def _names(path: Path, header: _Record, rows: list[_Record], row_names: bool) -> tuple[str, ...]:
    names = header.cells
    if len(names) > MAX_VARIABLES:
        raise ClinicError(f"{path}: more than the limit of {MAX_VARIABLES:,} variables. Split it.")
    widths = {len(row.marked) for row in rows}
    if len(widths) == 1 and (width := widths.pop()) != len(names):
        if row_names and width == len(names) + 1 and all(row.cells[0].isdigit() for row in rows):
            return ("", *names)  # R's write.table names no column for its row numbers.
        # The header, or else every row, ends in spare delimiters.
        if not any(names[width:]) and not any(any(row.cells[len(names) :]) for row in rows):
            return tuple((names + [""] * width)[:width])
    return tuple(names)
