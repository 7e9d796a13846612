"""`[independence]` and `[[pairs]]`: the programs behind the two sides."""

import re
from dataclasses import dataclass
from pathlib import Path

from clinic.errors import ClinicError


@dataclass(frozen=True)
class IndependenceSettings:
    #: Whether `clinic qc` is incomplete until each pair is shown or attested to be independent.
    require: bool = False
    #: Files and folders that both sides may use, such as validated macros.
    shared: tuple[Path, ...] = ()
    #: Watch Python programs with strace too, which sees into subprocesses and native code.
    strace: bool = False


@dataclass(frozen=True)
class PairSettings:
    """One dataset's two programs. Each side has a command to run, or the log that SAS left."""

    dataset: str
    production: str | None = None
    qc: str | None = None
    production_log: Path | None = None
    qc_log: Path | None = None
    #: By default, the dataset's files in the folders of `[study]`.
    production_output: Path | None = None
    qc_output: Path | None = None
    #: Needed only where the command, or the name of the log, does not give the program away.
    production_program: Path | None = None
    qc_program: Path | None = None
    #: The files, or folders, from which the dataset is derived.
    inputs: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        # It names the file of evidence.
        if not re.fullmatch(r"[^\\/:\0]{1,200}", self.dataset):
            raise ClinicError(f"{self.dataset!r} is not a dataset's name. Give one such as adsl.")
        for side, command, log in (
            ("production", self.production, self.production_log),
            ("QC", self.qc, self.qc_log),
        ):
            if command is not None and log is not None:
                raise ClinicError(f"the {side} side has both a command and a log. Keep one.")
            if command is not None and not command.strip():
                raise ClinicError(
                    f"the {side} command is empty. Give one such as 'python adsl.py'."
                )
