"""A study's specification, from Define-XML or from an Excel workbook in Pinnacle 21's layout."""

from functools import lru_cache
from pathlib import Path

from clinic.datasets.spec.model import (
    Codelist,
    Comparator,
    Condition,
    DatasetSpec,
    Spec,
    ValueSpec,
    VariableSpec,
)
from clinic.files import StrPath, file_digest

__all__ = [
    "Codelist",
    "Comparator",
    "Condition",
    "DatasetSpec",
    "Spec",
    "ValueSpec",
    "VariableSpec",
    "find_spec",
    "read_spec",
]


def find_spec(folder: StrPath) -> Path | None:
    """The define.xml in a folder, in any letter case."""
    return min(Path(folder).glob("[Dd][Ee][Ff][Ii][Nn][Ee].[Xx][Mm][Ll]"), default=None)


def read_spec(path: StrPath) -> Spec:
    """Read a `.xml` file as Define-XML 1.0, 2.0 or 2.1, and any other as an Excel spec."""
    return _read(Path(path), file_digest(path))


@lru_cache(maxsize=4)
def _read(path: Path, _digest: str) -> Spec:
    """Every item of a study asks for the same file, so it is parsed once while it is the same."""
    # The XML and ZIP libraries are slow to import, and many runs have no spec.
    if path.suffix.lower() == ".xml":
        from clinic.datasets.spec.define import read_define

        return read_define(path)
    from clinic.datasets.spec.excel import read_excel

    return read_excel(path)
