"""CSV that Excel opens safely: no cell of users' text can become a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from clinic.files import StrPath, write_atomic

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def write_sheet(path: StrPath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_atomic(path, sheet_text(header, rows))


def sheet_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Rows under a header, after the BOM that tells Excel that the file is UTF-8."""
    text = io.StringIO()
    text.write("\ufeff")
    writer = csv.writer(text)
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(cell: object) -> object:
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell):
        return cell
    risky = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell
