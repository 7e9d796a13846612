"""The file of acceptances: TOML that only grows at its end, so that it suits version control."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from clinic.config import Config
from clinic.errors import ClinicError
from clinic.files import read_text, write_atomic
from clinic.qc.overview import Acceptance
from clinic.records import from_plain, read_toml, to_plain

VERSION = 1
FILE_NAME = "acceptances.toml"

_HEAD = f"""\
# Known findings and differences, written by `clinic accept`. Each holds only while the values
# behind its digest stay the same. To withdraw one, delete its block and run `clinic qc`.
version = {VERSION}
"""


@dataclass(frozen=True)
class _File:
    accepted: tuple[Acceptance, ...] = ()


def acceptances_path(config: Config) -> Path:
    return config.study.acceptances or config.study.out / FILE_NAME


def read_acceptances(path: Path) -> tuple[Acceptance, ...]:
    if not path.exists():
        return ()
    data = read_toml(path)
    if (version := data.pop("version", VERSION)) != VERSION:
        raise ClinicError(f"{path}: format {version!r:.20} is newer than this clinic. Upgrade it.")
    accepted = from_plain(_File, data, str(path)).accepted
    for number, given in enumerate(accepted, 1):
        if not (given.by.strip() and given.when.strip() and given.reason.strip()):
            raise ClinicError(f"{path}, accepted[{number}]: needs who, when and why. Fill them in.")
    return accepted


def add_acceptances(path: Path, new: Iterable[Acceptance]) -> None:
    text = read_text(path).rstrip() + "\n" if path.exists() else _HEAD
    for given in new:
        lines = (f"{key} = {toml_text(value)}\n" for key, value in to_plain(given).items())
        text += "\n[[accepted]]\n" + "".join(lines)
    write_atomic(path, text)


def toml_text(text: str) -> str:
    """Text in quotes. JSON's escapes are TOML's too, but JSON leaves DEL bare."""
    whole = text.encode("utf-8", "replace").decode()
    return json.dumps(whole, ensure_ascii=False).replace("\x7f", "\\u007f")
