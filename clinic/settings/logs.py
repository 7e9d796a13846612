"""`[logs]`: which logs to check, and which messages are allowed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from clinic.errors import ClinicError
from clinic.results import Severity


@dataclass(frozen=True)
class LogSettings:
    #: Logs, or folders of them.
    paths: tuple[Path, ...] = ()
    #: Messages that hold one of these texts are no findings. `*` stands for any text.
    allow: tuple[str, ...] = ()
    #: The site's own severity for a kind of finding.
    severity: Mapping[str, Severity] = field(default_factory=dict)
    fail_on: Severity = Severity.WARNING

    def __post_init__(self) -> None:
        if any(not text.replace("*", "").strip() for text in self.allow):
            raise ClinicError("an empty text would allow every message. Give some of its words.")
