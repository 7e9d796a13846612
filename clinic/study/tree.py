"""The folders under a study and their files, with a record of each that was not searched."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from clinic.errors import ClinicError

MAX_FOLDERS = 20_000

_OUTDATED = ("old", "archive", "archived", "backup", "bak", "tmp", "temp")
_TOOLING = ("venv", "renv", "__pycache__", "node_modules")


@dataclass
class Tree:
    #: Patterns for the names of files and folders to leave out.
    ignore: Sequence[str]
    files: dict[Path, list[Path]] = field(default_factory=dict)
    #: Folders whose name says that they hold nothing current.
    outdated: list[Path] = field(default_factory=list)
    #: Folders that could not be listed, each with the cause.
    locked: dict[Path, str] = field(default_factory=dict)
    _seen: set[str] = field(default_factory=set)

    def add(self, top: Path) -> None:
        """Search a folder. Links are followed, and no folder is searched twice."""
        if not top.is_dir():
            raise ClinicError(f"{top}: no such folder. Check the path.")
        waiting = [top]
        links: list[Path] = []
        # Links come last, so that a folder goes by its own name where it has one.
        while waiting or links:
            place = (waiting or links).pop()
            if (real := os.path.realpath(place)) in self._seen:
                continue
            self._seen.add(real)
            if len(self._seen) > MAX_FOLDERS:
                raise ClinicError(
                    f"{top}: holds more than the limit of {MAX_FOLDERS:,} folders. Name the "
                    "study's own folder, or list some under ignore in [study]."
                )
            for folder in reversed(self._list(place, is_top=place == top)):
                (links if folder.is_symlink() else waiting).append(folder)

    def wants(self, path: Path) -> bool:
        name = path.name.lower()
        hidden = name.startswith((".", "~$"))
        return not hidden and not any(fnmatch(name, pattern.lower()) for pattern in self.ignore)

    def _list(self, place: Path, is_top: bool) -> list[Path]:
        """Note a folder's files, and give the folders in it that are to be searched."""
        try:
            entries = sorted(filter(self.wants, place.iterdir()))
        except OSError as error:
            self.locked[place] = error.strerror or "no access"
            return []
        if not is_top and os.path.exists(place / "audit.jsonl"):  # Earlier output.
            return []
        folders = [entry for entry in entries if os.path.isdir(entry)]
        self.files[place] = sorted({*entries} - {*folders})
        self.outdated += [folder for folder in folders if folder.name.lower() in _OUTDATED]
        return [f for f in folders if f.name.lower() not in (*_OUTDATED, *_TOOLING)]
