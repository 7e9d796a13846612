"""CSV as SAS, R and Excel write it: from lines to columns of text, which `csvtypes` then types."""

import csv
import io
import re
from array import array
from codecs import BOM_UTF8, lookup
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from clinic.datasets.column import Coder, Column, rows_of
from clinic.datasets.csvextras import extra_line
from clinic.datasets.csvlayout import QUOTED, Layout, find_layout
from clinic.datasets.csvtypes import TextColumns
from clinic.datasets.dataset import Dataset
from clinic.errors import ClinicError
from clinic.files import DEFAULT_ENCODING, reading
from clinic.results import counted
from clinic.settings.read import ReadOptions

MAX_LINE_CHARACTERS = 16 * 2**20

_BLOCK_CHARACTERS = 2**15
_SAMPLE_LINES = 200
# R calls the copy of row 7 "7.1".
_ROW_NUMBER = re.compile(r"\d[\d.]*").fullmatch
_WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


def read_csv(path: Path, options: ReadOptions) -> Dataset:
    with reading(path) as raw:
        _check_start(path, raw.peek(), options.encoding)
        stream = io.TextIOWrapper(raw, options.encoding or DEFAULT_ENCODING, newline="")
        try:
            sample = _sample(path, stream, _SAMPLE_LINES + (options.header_row or 0))
            layout = find_layout(path, sample, options)
            body = _Body(path, layout)
            body.add("".join(sample[layout.header_lines :]), stream)
            while text := stream.read(max(_BLOCK_CHARACTERS, 512 * len(layout.names))):
                body.add(text + stream.readline(), stream)
        except UnicodeError as error:
            raise _not_text(path, options.encoding, error) from None
    fields, line_numbers = body.finish()
    named = [index for index, name in enumerate(layout.names) if name]
    return TextColumns(
        path,
        options,
        {layout.names[index]: fields[index] for index in named},
        frozenset(layout.names[index] for index in named if index in layout.quoted_fields),
        layout,
        line_numbers,
    ).dataset({})


def _check_start(path: Path, start: bytes, encoding: str | None) -> None:
    if start.startswith(_WORKBOOKS):
        raise ClinicError(
            f"{path}: an Excel workbook or an archive, whatever its name says. "
            "Open it, and save it as CSV UTF-8."
        )
    if encoding and start.startswith(BOM_UTF8) and "utf-8" not in lookup(encoding).name:
        raise ClinicError(
            f"{path}: is marked as UTF-8, but the encoding is set to {encoding}. Leave --encoding "
            "out, or set it for just the files that need it, under [read.paths]."
        )


def _sample(path: Path, stream: io.TextIOWrapper, n_lines: int) -> list[str]:
    lines: list[str] = []
    while len(lines) < n_lines and (line := stream.readline(MAX_LINE_CHARACTERS)):
        if "\0" in line and not lines:  # UTF-16 with no mark is valid UTF-8 too.
            raise UnicodeError
        if len(line) == MAX_LINE_CHARACTERS:
            raise ClinicError(
                f"{path} line {len(lines) + 1}: longer than the limit of "
                f"{MAX_LINE_CHARACTERS:,} characters. Check that it is a CSV."
            )
        lines.append(line if lines else line.removeprefix("\ufeff"))
    return lines


def _not_text(path: Path, encoding: str | None, error: UnicodeError) -> ClinicError:
    place = ""
    if isinstance(error, UnicodeDecodeError):
        near = error.object[max(0, error.start - 20) : error.end + 10]
        place = f" near {near.decode('ascii', 'backslashreplace')!r}".replace("\\\\", "\\")
    return ClinicError(
        f"{path}: not {encoding or 'UTF-8'} text{place}. Give its encoding with --encoding "
        "(on Windows, SAS and Excel write cp1252, and Excel's Unicode text is utf-16)."
    )


class _Body:
    """Gathers the rows under the header into one column of text for each field."""

    def __init__(self, path: Path, layout: Layout) -> None:
        self.path = path
        self.layout = layout
        self.coders: list[Coder[str]] = [Coder() for _ in layout.names]
        self.line_numbers = array("I")
        self.n_lines = layout.header_lines
        edge = f"[^{re.escape(layout.delimiter)}\r\n{' ' * layout.spaced}]"
        self.quoted_na = re.compile(f'(?<!{edge})"NA"(?!{edge})')

    def add(self, text: str, rest: Iterator[str]) -> None:
        """Take whole lines, and as many more as a quoted value that they leave open needs."""
        fields: Sequence[Sequence[str]] = self._split(text)
        if not fields:
            lines = io.StringIO(text, newline="").readlines()
            fields = list(zip(*self._rows(lines, rest), strict=True))
        for coder, field in zip(self.coders, fields, strict=bool(fields)):
            coder.extend(field)

    def _split(self, text: str) -> list[list[str]]:
        """With no quote and no odd row, a split gives what `csv` would in half the time."""
        delimiter, step = self.layout.delimiter, len(self.coders) + 1
        ending = "\r\n" if text.endswith("\r\n") else "\n"
        n_lines = text.count("\n")
        even = text.endswith(ending) and text.count("\r") == n_lines * (len(ending) - 1)
        if '"' in text or self.layout.spaced or not even:
            return []
        # Each line end becomes a cell, and has to fall just after the last field.
        cells = text.replace(ending, f"{delimiter}\n{delimiter}").split(delimiter)
        cells.pop()
        if len(cells) != n_lines * step or cells[step - 1 :: step].count("\n") < n_lines:
            return []
        self.line_numbers.extend(range(self.n_lines + 1, self.n_lines + n_lines + 1))
        self.n_lines += n_lines
        return [cells[index::step] for index in range(step - 1)]

    def _rows(self, lines: list[str], rest: Iterator[str]) -> Iterator[list[str]]:
        layout, before = self.layout, self.n_lines
        source = map(self._mark, chain(lines, rest))
        reader = csv.reader(
            source, delimiter=layout.delimiter, skipinitialspace=layout.spaced, strict=True
        )
        while reader.line_num < len(lines):
            line = before + reader.line_num + 1
            try:
                row = next(reader)
            except csv.Error as error:
                raise ClinicError(
                    f"{self.path} line {line:,}: a quoted value is not closed where it should be "
                    f'({error}). Close it, and write a quote inside it as "".'
                ) from None
            if len(row) == len(layout.names):
                self.line_numbers.append(line)
                yield row
            elif "".join(row).strip(" \t\x1a"):
                raise self._ragged(line, row)
        self.n_lines += reader.line_num

    def _mark(self, line: str) -> str:
        """`csv` does not say which cells were quoted, and NA is the one for which it matters."""
        if '"NA"' in line and not self.layout.quotes_all:
            return self.quoted_na.sub(f'"{QUOTED}NA"', line)
        return line

    def _ragged(self, line: int, row: list[str]) -> ClinicError:
        layout = self.layout
        mark = {",": "comma", ";": "semicolon", "\t": "tab"}.get(layout.delimiter, "delimiter")
        if len(row) > len(layout.names):
            cure = f"Is a {mark} in a value not quoted?"
        else:
            cure = "Is the file truncated, or is this a note under the data? Mend or remove it."
        return ClinicError(
            f"{self.path} line {line:,}: {counted(len(row), 'field')}, but the header "
            f"(line {layout.header_lines}) has {len(layout.names)}. {cure} "
            "If that is not the header, give --header-row or --delimiter."
        )

    def finish(self) -> tuple[list[Column[str]], Sequence[int]]:
        """The columns, and the line of each row, without the rows that are all blank."""
        fields = [coder.column() for coder in self.coders]
        lines: Sequence[int] = self.line_numbers
        blank = self._rows_where(fields, [""] * len(fields))
        if blank:
            kept = sorted(set(range(len(lines))).difference(blank))
            fields, lines = [field.take(kept) for field in fields], [lines[row] for row in kept]
        self._check_names(fields)
        self._check_rows(fields, lines)
        return fields, lines

    def _check_names(self, fields: list[Column[str]]) -> None:
        names = self.layout.names
        header = f"{self.path} line {self.layout.header_lines}"
        seen: set[str] = set()
        for index, (name, field) in enumerate(zip(names, fields, strict=True)):
            if name and name.upper() in seen:
                raise ClinicError(
                    f"{header}: two variables are named {name.upper()}. Rename or drop one; "
                    "if this is not the header, give --header-row."
                )
            seen.add(name.upper())
            # R and pandas write their row numbers first, under no name.
            numbers = index == 0 and all(map(_ROW_NUMBER, field.values))
            if not name and not numbers and any(map(str.strip, field.values)):
                raise ClinicError(
                    f"{header}: field {index + 1} holds values but has no name. Name it; "
                    "if this is not the header, give --header-row."
                )

    def _check_rows(self, fields: list[Column[str]], lines: Sequence[int]) -> None:
        names = self.layout.names
        if len(names) > 1 and (again := self._rows_where(fields, names)):
            raise ClinicError(
                f"{self.path} line {lines[again[0]]:,}: the header stands here again. "
                "Were two files joined? Remove the line."
            )
        if len(lines) > 1:
            first, second, last = ([field[row] for field in fields] for row in (0, 1, -1))
            if extra := extra_line(names, first, second, last):
                row, what = extra
                raise ClinicError(
                    f"{self.path} line {lines[row]:,}: this looks like {what}, "
                    "and not like a subject's data. Remove the line."
                )

    @staticmethod
    def _rows_where(fields: list[Column[str]], cells: Sequence[str]) -> list[int]:
        """The rows that hold just these cells."""
        rows = None
        for field, cell in zip(fields, cells, strict=True):
            if rows is None:
                rows = rows_of(field.recode([v.strip() == cell for v in field.values]).mask(bool))
            else:
                rows = [row for row in rows if field[row].strip() == cell]
        return rows or []
