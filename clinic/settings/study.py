"""`[study]`: where a study keeps its files."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class StudySettings:
    #: The production datasets, and the QC programmer's.
    data: Path | None = None
    against: Path | None = None
    sdtm: Path | None = None
    define: Path | None = None
    spec: Path | None = None
    #: Text and Markdown files, or folders of them, that the agent may search.
    notes: tuple[Path, ...] = ()
    out: Path = Path("clinic-out")
