"""`[read]`: how data files are read where they cannot say so themselves."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, Literal

from clinic.errors import ClinicError

FileFormat = Literal["csv", "tsv", "xpt", "sas7bdat", "json", "ndjson", "dsjc"]


@dataclass(frozen=True)
class ReadOptions:
    """How to read one file. None leaves the matter to the file."""

    encoding: str | None = None
    #: Words that stand for a missing value in any column of a CSV.
    na: tuple[str, ...] | None = None
    delimiter: Literal[",", ";", "|", "tab"] | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    #: The 1-based line of a CSV that holds the variable names.
    header_row: int | None = None

    def __post_init__(self) -> None:
        if self.header_row is not None and self.header_row < 1:
            raise ClinicError("header_row counts from 1.")
        try:
            "a".encode(self.encoding or "ascii")
        except (LookupError, ValueError):
            raise ClinicError(
                f"{self.encoding!r} is not an encoding. Give --encoding a name such as utf-8, "
                "cp1252 (SAS's WLATIN1), latin-1, gbk or shift_jis."
            ) from None


@dataclass(frozen=True)
class ReadSettings(ReadOptions):
    #: Which file to take where a folder holds one dataset in several formats.
    format: FileFormat | None = None
    #: Options for the files, or the folders, whose path ends as a pattern does.
    paths: Mapping[str, ReadOptions] = field(default_factory=dict)

    def for_path(self, path: Path) -> ReadOptions:
        """The options for one file: the general ones, then those of each matching pattern."""
        options = ReadOptions(**_given(self))
        whole = path.absolute().as_posix()
        for pattern, special in self.paths.items():
            tail = pattern.replace("\\", "/").removeprefix("./").strip("/")
            if fnmatch(f"/{whole}", f"*/{tail}") or fnmatch(f"/{whole}", f"*/{tail}/{path.name}"):
                options = replace(options, **_given(special))
        return options


def _given(options: ReadOptions) -> dict[str, Any]:
    values = {option.name: getattr(options, option.name) for option in fields(ReadOptions)}
    return {name: value for name, value in values.items() if value is not None}
