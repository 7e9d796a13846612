"""The cells of an Excel workbook (Office Open XML), as text."""

import io
import posixpath
import re
import zipfile
import zlib
from pathlib import Path
from xml.etree.ElementTree import Element

from clinic.datasets.safexml import MAX_XML_BYTES, Handlers, read_xml
from clinic.errors import ClinicError
from clinic.files import read_bytes

MAX_WORKBOOK_BYTES = 32 * 2**20
MAX_UNPACKED_BYTES = 256 * 2**20
MAX_PARTS = 10_000
#: A text is stored once and may fill any number of cells, each of which counts as 100 more.
MAX_CELL_CHARACTERS = 100_000_000

#: The cells that hold something, by 1-based row and then by column letters.
Sheet = dict[int, dict[str, str]]

_PREFIXES = {
    "http://schemas.openxmlformats.org/spreadsheetml/2006/main": "",
    "http://purl.oclc.org/ooxml/spreadsheetml/main": "",
    "http://schemas.openxmlformats.org/package/2006/relationships": "",
    "http://schemas.openxmlformats.org/officeDocument/2006/relationships": "{r}",
    "http://purl.oclc.org/ooxml/officeDocument/relationships": "{r}",
}
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_CELL = r"([A-Z]{1,3})([0-9]{1,7})"
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, RuntimeError)


class Uncalculated(str):
    """A formula that was saved without its result, as openpyxl and R's packages save them."""


class Workbook:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._archive = _open_archive(path)
        # Parts are named in any letter case, and some Windows tools write backslashes.
        self._parts = {i.filename.replace("\\", "/").lower(): i for i in self._archive.infolist()}
        self._characters = 0
        self._strings: list[str] = []
        if "_rels/.rels" not in self._parts:
            raise _not_a_workbook(path)
        main = next(
            (part for kind, part in self._links("").values() if kind == "officeDocument"), ""
        )
        if not main.endswith(".xml"):
            raise _not_a_workbook(path)
        links = self._links(main)
        sheets: list[Element] = []
        self._read(main, {"sheet": sheets.append})
        self._sheets = {s.get("name", ""): links.get(s.get("{r}id"), ("", ""))[1] for s in sheets}
        strings = next((part for kind, part in links.values() if kind == "sharedStrings"), None)
        if strings in self._parts:
            self._read(strings, {"si": lambda item: self._strings.append(_text(item))})

    @property
    def sheet_names(self) -> list[str]:
        return list(self._sheets)

    def sheet(self, name: str) -> Sheet:
        """A merged cell's text stands in each of its rows."""
        rows: Sheet = {}
        number = 0

        def add_row(row: Element) -> None:
            nonlocal number
            given = row.get("r", "")
            number = int(given) if re.fullmatch("[0-9]{1,7}", given) else number + 1
            if cells := self._cells(row, f"sheet {name} row {number:,}"):
                rows[number] = cells

        merges: list[Element] = []
        self._read(self._sheets[name], {"row": add_row, "mergeCell": merges.append})
        last = max(rows, default=0)
        for merge in merges:
            area = re.fullmatch(f"{_CELL}:{_CELL}", merge.get("ref", ""))
            if area and (text := rows.get(int(area[2]), {}).get(area[1])):
                for below in range(int(area[2]) + 1, min(int(area[4]), last) + 1):
                    self._spend(text)
                    if below in rows:
                        rows[below][area[1]] = text
        return rows

    def _cells(self, row: Element, place: str) -> dict[str, str]:
        cells, column = {}, ""
        for cell in row.findall("c"):
            column = cell.get("r", "").rstrip("0123456789")[:3] or _next_column(column)
            if len(cell) and (text := self._value(cell, place)).strip():
                self._spend(text)
                cells[column] = text
        return cells

    def _value(self, cell: Element, place: str) -> str:
        kind, stored = cell.get("t", "n"), cell.findtext("v", "")
        if (inline := cell.find("is")) is not None:
            return _text(inline)
        if not stored:
            formula = None if kind == "str" and cell.find("v") is not None else cell.findtext("f")
            return "" if formula is None else Uncalculated(f"={formula}")
        try:
            if kind == "s":
                return self._strings[abs(int(stored))]
            if kind == "n":
                return f"{float(stored):.15g}"  # Excel shows 15 digits, and stores 17.
        except (ValueError, IndexError):
            raise self._damaged(f"{place} has a cell that cannot be read") from None
        return ("FALSE" if stored == "0" else "TRUE") if kind == "b" else _unescaped(stored)

    def _spend(self, text: str) -> None:
        self._characters += len(text) + 100
        if self._characters > MAX_CELL_CHARACTERS:
            raise ClinicError(
                f"{self.path}: its cells hold more than the limit of {MAX_CELL_CHARACTERS:,} "
                "characters. Check that it is the right file, or split it."
            )

    def _links(self, part: str) -> dict[str | None, tuple[str, str]]:
        """The kind and the name of each part that `part` links to, by the link's id."""
        folder, name = posixpath.split(part)
        links: list[Element] = []
        self._read(posixpath.join(folder, "_rels", f"{name}.rels"), {"Relationship": links.append})
        return {
            link.get("Id"): (
                link.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, link.get("Target", "").lower())).lstrip(
                    "/"
                ),
            )
            for link in links
        }

    def _read(self, part: str, handlers: Handlers) -> None:
        info = self._parts.get(part)
        if info is None:
            raise self._damaged(f"the part {part!r} is missing")
        if info.file_size > MAX_XML_BYTES:
            raise _oversized(self.path, f"{part} unpacks to", MAX_XML_BYTES)
        # Only these two methods can be unpacked a bounded piece at a time.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self._damaged(f"{part} is packed in a way that Excel does not use")
        try:
            with self._archive.open(info) as stream:
                data = stream.read(info.file_size + 1)  # The stated size may be false.
        except _ZIP_ERRORS:
            raise self._damaged(f"{part} cannot be unpacked") from None
        read_xml(data, f"{self.path}, {part}", _PREFIXES, handlers)

    def _damaged(self, cause: str) -> ClinicError:
        return ClinicError(f"{self.path}: damaged: {cause}. Open it in Excel and save it again.")


def _open_archive(path: Path) -> zipfile.ZipFile:
    data = read_bytes(path, MAX_WORKBOOK_BYTES)
    if data.startswith(_OLD_EXCEL):
        raise ClinicError(
            f"{path}: an Excel 97-2003 workbook, or one with a password or a sensitivity label "
            "that encrypts it. Save it as a plain Excel Workbook (.xlsx)."
        )
    if data.count(b"PK\1\2") > MAX_PARTS:
        raise ClinicError(
            f"{path}: has more than the limit of {MAX_PARTS:,} parts. "
            "Check that it is the right file."
        )
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except _ZIP_ERRORS:
        raise _not_a_workbook(path) from None
    if sum(info.file_size for info in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise _oversized(path, "unpacks to", MAX_UNPACKED_BYTES)
    return archive


def _not_a_workbook(path: Path) -> ClinicError:
    return ClinicError(
        f"{path}: not an .xlsx workbook, or cut short. Save it as an Excel Workbook (.xlsx)."
    )


def _oversized(path: Path, cause: str, limit: int) -> ClinicError:
    return ClinicError(
        f"{path}: {cause} more than the limit of {limit // 2**20} MiB. "
        "Delete the empty rows and columns that carry a style, and the sheets that are not needed."
    )


def _text(item: Element) -> str:
    """Plain text, or the runs of styled text. Japanese Excel adds readings, which are left out."""
    runs = [item, *item.findall("r")]
    return _unescaped("".join(run.findtext("t", "") for run in runs))


def _unescaped(text: str) -> str:
    """Excel writes a control code, such as a carriage return, as `_x000D_`."""
    return re.sub("_x(00[0-9A-Fa-f]{2})_", lambda found: chr(int(found[1], 16)), text)


def _next_column(letters: str) -> str:
    if not letters:
        return "A"
    last = letters[-1]
    return letters[:-1] + chr(ord(last) + 1) if last < "Z" else _next_column(letters[:-1]) + "A"
