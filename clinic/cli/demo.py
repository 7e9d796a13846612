"""`clinic demo`: a tour that runs the real commands on a synthetic study."""

import io
import json
import os
import shlex
import subprocess
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from clinic.cli import BAD_INPUT, main
from clinic.errors import ClinicError
from clinic.files import read_bytes, write_atomic
from clinic.qc.overview import Item
from clinic.results import Json
from clinic.settings.study import StudySettings
from clinic.study.demo import make_study
from clinic.study.demo.folders import write_folder, write_qc_program
from clinic.study.evidence import REPORT, Folder

_STUDY, _SOUND_STUDY = "demo-study", "demo-sound-study"
_REVIEWER = "Demo reviewer"
_QUESTION = "mean age by planned treatment in adsl"


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, default=StudySettings.out, metavar="DIR", help="default: clinic-out")
    add("--json", action="store_true", help="print each command and its exit code as JSON")


def run(args: Namespace) -> int:
    out, tour = _unused(args.out), _Tour(quiet=args.json)
    with _without_own_settings():
        _faulty_study(tour, out)
        signed = _sound_study(tour, out / _SOUND_STUDY)
    tour.say(f"\nOpen these in a browser:\n  {out / REPORT}\n  {signed}")
    tour.say(f"For a study of your own, run clinic init and clinic qc away from {args.out}.")
    if args.json:
        reports = {"report": str(out / REPORT), "signed_report": str(signed)}
        print(json.dumps({**reports, "steps": tour.steps}, indent=2))
    return 0


@dataclass
class _Tour:
    quiet: bool
    steps: list[Json] = field(default_factory=list)

    def say(self, text: str) -> None:
        if not self.quiet:
            print(text, flush=True)

    def heading(self, text: str) -> None:
        self.say(f"\n== {text}")

    def do(self, *words: object, limit: int = 40) -> None:
        """Run a command, and show it with the first lines that it prints."""
        given = list(map(str, words))
        line = "clinic " + (subprocess.list2cmdline if os.name == "nt" else shlex.join)(given)
        with redirect_stdout(io.StringIO()) as printed:
            code = main(given)
        if code == BAD_INPUT:
            raise ClinicError(f"the demo stopped at: {line}")
        self.steps.append({"command": line, "exit_code": code})
        lines = printed.getvalue().splitlines()
        shown = [*lines[:limit], *[f"... ({len(lines) - limit} more lines)"] * (len(lines) > limit)]
        self.say("\n".join([f"$ {line}", *(f"  {text}".rstrip() for text in shown)]))


def _faulty_study(tour: _Tour, out: Path) -> None:
    study, folder, at = make_study(), out / _STUDY, ("--out", out)
    write_folder(study, folder)
    settings = ("--config", folder / "clinic.toml")
    tour.say(
        f"A synthetic study of {study.production['adsl'].n_rows} subjects is in {folder}, with "
        "faults planted in its data, a log and a table."
    )
    tour.heading("A QC program that copies production has no differences, and is caught")
    write_qc_program(folder, copying=True)
    tour.do("pair", "adae", *settings, *at)
    tour.heading("An honest one is shown to be independent, and its differences are explained")
    write_qc_program(folder, copying=False)
    tour.do("pair", "adae", *settings, *at)
    tour.heading("The whole study: rules, comparisons, independence, logs and tables")
    tour.do("qc", folder, *at, limit=32)
    tour.heading("A known difference is accepted, but the rest still stops a signature")
    item = next(i for i in _current(out) if i.name == "compare ADAE")
    reason = "The spec allows either spelling of the unit."
    tour.do("accept", item.id_of(item.issues[0]), "--by", _REVIEWER, "--reason", reason, *at)
    tour.do("sign", "--by", _REVIEWER, *at, limit=2)
    tour.heading("The agent answers with no model and no network, and gives each number's source")
    tour.do("ask", _QUESTION, "--data", folder / "production", *settings, *at)


def _sound_study(tour: _Tour, folder: Path) -> Path:
    write_folder(make_study(24, faults=False), folder)
    out = folder / "evidence"
    at = ("--out", out)
    tour.heading("A small study with no faults passes, and can be signed")
    tour.do("qc", folder, *at, limit=1)
    tour.do("sign", "--by", _REVIEWER, *at)
    tour.do("verify", *at, limit=1)
    tour.heading("When one value of its ADSL changes, all that relied on it is stale")
    with _edited(folder / "production/adsl.csv", b",F,", b",M,"):
        tour.do("status", *at, limit=7)
    tour.heading("An edited report is found out")
    with _edited(out / REPORT, b"24 rows", b"240 rows"):
        tour.do("verify", *at)
    return next(out.glob("signed/*.html"))


def _current(out: Path) -> tuple[Item, ...]:
    output = Folder(out)
    output.verify()
    return output.overview().items


@contextmanager
def _edited(path: Path, old: bytes, new: bytes) -> Iterator[None]:
    content = read_bytes(path)
    write_atomic(path, content.replace(old, new, 1))
    try:
        yield
    finally:
        write_atomic(path, content)


def _unused(out: Path) -> Path:
    """The demo never adds to evidence that exists, be it a real study's or an earlier demo's."""
    if out.exists() and not out.is_dir():
        raise ClinicError(f"{out}: is a file. Give --out a folder.")
    if not any((out / name).exists() for name in ("audit.jsonl", REPORT, _STUDY, _SOUND_STUDY)):
        return out
    return next(path for n in count(2) if not (path := out / f"demo-{n}").exists())


@contextmanager
def _without_own_settings() -> Iterator[None]:
    """A user's variables could name other data, or a model."""
    own = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("CLINIC_")}
    try:
        yield
    finally:
        os.environ.update(own)
