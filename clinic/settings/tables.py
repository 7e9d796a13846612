"""`[[tables]]`: the RTF tables to check, each with its shell."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class TableSettings:
    rtf: Path
    #: A shell's file, or the name of a built-in one. With none, only the table's own arithmetic
    #: and its Ns are checked.
    shell: Path | None = None
    #: These two replace the shell's own, so that one shell serves several tables.
    population: str | None = None
    columns: str | None = None
