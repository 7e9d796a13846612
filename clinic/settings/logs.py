"""`[logs]`: which logs to check, and which messages are allowed."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class LogSettings:
    paths: tuple[Path, ...] = ()
    allow: tuple[str, ...] = ()
