"""`[[tables]]`: the RTF tables to check, each with its shell."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class TableSettings:
    rtf: Path
    shell: Path | None = None
