"""`[study]`: where a study keeps its files."""

from dataclasses import dataclass
from pathlib import Path

from clinic.settings.read import ReadOptions


@dataclass(frozen=True)
class StudySettings:
    #: Searched for datasets, logs and tables that no setting names. By default, `data`.
    folder: Path | None = None
    #: The production datasets, and the QC programmer's.
    data: Path | None = None
    against: Path | None = None
    #: Of the QC side's files, where it differs from production's.
    against_encoding: str | None = None
    sdtm: Path | None = None
    define: Path | None = None
    spec: Path | None = None
    #: Text and Markdown files, or folders of them, that the agent may search.
    notes: tuple[Path, ...] = ()
    out: Path = Path("clinic-out")
    #: By default `acceptances.toml` in `out`.
    acceptances: Path | None = None
    #: Patterns for the names of folders, logs and RTF files that `clinic qc` should not pick up.
    ignore: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        ReadOptions(self.against_encoding)  # Refuses an unknown encoding.
