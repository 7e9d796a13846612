"""The evals' data: in the package where it was built, else under `evals/` in the checkout."""

import tomllib
from collections import Counter
from dataclasses import dataclass
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from clinic.errors import ClinicError
from clinic.eval.case import EvalCase
from clinic.records import from_plain, read_toml


@dataclass(frozen=True)
class _CaseFile:
    case: tuple[EvalCase, ...] = ()


def eval_folder() -> Traversable:
    bundled = files("clinic.eval") / "bundled"
    folder = bundled if bundled.is_dir() else Path(__file__).resolve().parents[2] / "evals"
    if not folder.is_dir():
        raise ClinicError("This copy of clinic was built without its evals. Use a release build.")
    return folder


def load_cases(path: Path | None = None) -> list[EvalCase]:
    """The cases of one file, or else the built-in ones."""
    if path is None:
        found = sorted((eval_folder() / "cases").iterdir(), key=lambda file: file.name)
        tables = {
            f.name: tomllib.loads(f.read_text("utf-8")) for f in found if f.name.endswith(".toml")
        }
    else:
        tables = {str(path): read_toml(path)}
    cases = [
        case for name, table in tables.items() for case in from_plain(_CaseFile, table, name).case
    ]
    if not cases:
        raise ClinicError(f"{path}: holds no case. Begin each with [[case]], a name and a goal.")
    for name, count in Counter(case.name for case in cases).items():
        if count > 1:
            raise ClinicError(f"{count} cases are named {name!r}. Give each its own name.")
    return cases
