"""What a path says about a file: whether it is code, and whether it is installed software."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import clinic
from clinic.files import StrPath
from clinic.qc.independence.result import Event

_CODE = re.compile(
    r"\.(py|pyw|pyc|pyz|ipynb|r|rmd|qmd|sas|inc|sql|jl|do|pl|js|sh|bash|bat|cmd|ps1)$", re.I
)
_SYSTEM = re.compile(r"/(usr|lib\w*|s?bin|etc|opt|run|proc|sys|snap|nix|var/(lib|cache))$")
_LIBRARY_NAMES = re.compile(r"(site|dist)-packages|site-library|renv|python3\.\d+t?")
#: A folder that holds one of these is a Python environment, or an R package.
_MARKS = ("pyvenv.cfg", "conda-meta", "Meta/package.rds", "Lib/os.py")
# Devices, and the font lists that whichever side first draws a plot leaves for the other.
_MEANINGLESS = re.compile(
    r"^/(proc|sys|dev(?!/shm))/|[\\/]\.?(matplotlib|fontconfig)[\\/][^\\/]*(fontlist|\.cache-\d)"
)
_QUOTED = re.compile(r"""['"]([^'"]+)['"]""")
_BYTECODE = re.compile(r"__pycache__[\\/]([^\\/]+)\.[a-z]+-?\d+(\.opt-\d)?\.pyc$")


def real(path: StrPath) -> str:
    return os.path.realpath(path)


def key(path: str) -> str:
    """What two spellings of one resolved path have in common."""
    return os.path.normcase(path)


def within(path: str, folder: str) -> bool:
    """Whether a path is this file or folder, or lies below it."""
    return key(path) == key(folder) or key(path).startswith(os.path.join(key(folder), ""))


def shown(path: str) -> str:
    """A path from the working folder, if it lies below that."""
    here = os.path.join(real(os.curdir), "")
    return path[len(here) :] if key(path).startswith(key(here)) and here != os.sep else path


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def is_named_after(name: str, dataset: str) -> bool:
    """As `adsl_old` and `make_adsl` are after ADSL."""
    return bool(re.search(rf"(?<![a-z]){re.escape(dataset.lower())}(?![a-z])", name.lower()))


def is_meaningless(path: str) -> bool:
    return bool(_MEANINGLESS.search(path))


def source_of(path: str) -> str:
    """The module that a file of cached bytecode stands for. Any other path stands for itself."""
    return _BYTECODE.sub(r"\1.py", path)


class Software:
    """Tells installed software from the study, whose folders may well lie below /opt or /usr."""

    def __init__(self, study_files: Iterable[str]) -> None:
        self._home = real(os.path.expanduser("~"))
        folders = {real(os.curdir), *map(os.path.dirname, study_files)}
        self._known = {key(f): False for f in folders if f not in (self._home, Path(f).anchor)}
        package = Path(real(clinic.__file__)).parent
        self._known[key(str(package.parent if package.parent.is_file() else package))] = True

    def is_in(self, event: Event) -> bool:
        """A SAS log never names SAS's own files, and its /opt is that of another machine."""
        return event.line is None and event.path in self

    def __contains__(self, path: str) -> bool:
        if key(path) not in self._known:
            parent = os.path.dirname(path)
            self._known[key(path)] = parent != path and (self._is_root(path) or parent in self)
        return self._known[key(path)]

    def _is_root(self, path: str) -> bool:
        parent, name = os.path.split(path)
        return bool(
            _SYSTEM.match(path)
            or _LIBRARY_NAMES.fullmatch(name)
            or name in ("pyvenv.cfg", ".Rprofile", ".Renviron", ".python-version")
            or (parent == self._home and name.startswith(".") and name != ".cache")
            or any(os.path.exists(os.path.join(path, mark)) for mark in _MARKS)
        )


def named_code(words: Iterable[str], folder: str) -> list[str]:
    """The code that a command names: as `adsl.R`, `--file=adsl.R` or `logrx::axecute("adsl.R")`."""
    names = (
        name
        for word in words
        for name in (word.partition("=")[2] if word[:1] == "-" else word, *_QUOTED.findall(word))
    )
    paths = (os.path.join(folder, name) for name in names if is_code(name))
    return [real(path) for path in paths if os.path.isfile(path)]
