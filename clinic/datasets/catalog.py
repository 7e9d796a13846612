"""Dataset names and the files that they stand for. No path is ever built from a name."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from clinic.datasets.dataset import Dataset
from clinic.datasets.readers import SUFFIXES, read_dataset
from clinic.errors import ClinicError, unknown_name
from clinic.files import StrPath, file_digest
from clinic.results import digest_of
from clinic.settings.read import ReadSettings

# Formats in which people keep datasets, but which no reader here takes.
UNREAD_SUFFIXES = (
    *(".rds", ".rda", ".rdata", ".parquet", ".feather", ".sav", ".dta", ".cpt"),
    *(".xlsx", ".xls", ".gz", ".zip"),
)

_Stamp = tuple[int, int, int]


class Catalog:
    """A dataset's name is its file's, in lower case and without the extension."""

    def __init__(
        self, paths: Mapping[str, Path], read: ReadSettings, unread: Iterable[Path] = ()
    ) -> None:
        self._paths = dict(sorted(paths.items()))
        self._read = read
        self._opened: dict[str, tuple[_Stamp, Dataset]] = {}
        #: Files that seem to hold a dataset, in a format that cannot be read.
        self.unread = tuple(unread)

    @classmethod
    def of(cls, paths: StrPath | Iterable[StrPath], read: ReadSettings | None = None) -> "Catalog":
        """The given files, and the datasets that lie directly in the given folders."""
        read = read or ReadSettings()
        found: dict[str, list[Path]] = {}
        others: list[Path] = []
        for place in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
            if not os.path.exists(place):
                raise ClinicError(f"{place}: no such file or folder. Check the path.")
            for file in _files(place) if place.is_dir() else [place]:
                if file is not place and not _is_dataset(file):
                    others.append(file)
                elif file not in (same := found.setdefault(file.stem.lower(), [])):
                    same.append(file)
        chosen = {name: _choose(name, files, read.format) for name, files in found.items()}
        unread = [
            f for f in others if f.suffix.lower() in UNREAD_SUFFIXES and _seems_adam(f, chosen)
        ]
        return cls(chosen, read, unread)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._paths)

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._paths

    def path(self, name: str) -> Path:
        if name not in self:
            raise unknown_name("dataset", name, self._paths)
        return self._paths[name.lower()]

    def open(self, name: str) -> Dataset:
        """The dataset, which is read again only when its file has changed."""
        path = self.path(name)
        stamp, kept = _stamp(path), self._opened.get(name.lower())
        if kept is None or kept[0] != stamp:
            kept = stamp, read_dataset(path, options=self._read.for_path(path))
            self._opened[name.lower()] = kept
        return kept[1]

    def version(self) -> str:
        """A hash of every dataset's name and content, and of how it is read."""
        return digest_of(
            [(name, file_digest(p), self._read.for_path(p)) for name, p in self._paths.items()]
        )


def _files(folder: Path) -> Iterator[Path]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise ClinicError(f"{folder}: cannot be listed ({error.strerror}). Check access.") from None
    # Hidden files and Excel's lock files (~$adsl.csv) are not data.
    return (path for path in entries if not path.name.startswith((".", "~$")) and not path.is_dir())


def _is_dataset(path: Path) -> bool:
    # A damaged adsl.json has to be refused, not passed over as some other JSON.
    if path.suffix.lower() != ".json" or (path.stem.isalnum() and _seems_adam(path, {})):
        return path.suffix.lower() in SUFFIXES
    from clinic.datasets.datasetjson import looks_like_dataset

    return looks_like_dataset(path)


def _seems_adam(path: Path, known: Mapping[str, Path]) -> bool:
    name = path.name.lower().partition(".")[0]
    return re.fullmatch(r"ad(?!am$|.*spec).{,6}", name) is not None and name not in known


def _choose(name: str, files: list[Path], format_: str | None) -> Path:
    wanted = [file for file in files if file.suffix.lower() == f".{format_}"] or files
    if len(wanted) == 1:
        return wanted[0]
    formats = sorted({file.suffix.lower()[1:] for file in wanted})
    cure = f"Choose with --format {' or '.join(formats)}." if len(formats) > 1 else "Keep one."
    raise ClinicError(f"{' and '.join(map(str, wanted))} share the name {name.upper()}. {cure}")


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except OSError:
        return (0, 0, 0)  # The reader says what is wrong.
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
