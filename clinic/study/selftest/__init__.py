"""Known-answer checks on the user's own machine, and the record of them for a QA group."""

import platform
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from clinic.results import Verdict
from clinic.study.jobs import engine
from clinic.study.publish import now
from clinic.study.selftest.checks import KNOWN_ANSWERS, KnownAnswer

VERSION = 1


@dataclass(frozen=True)
class Outcome:
    area: str
    name: str
    expected: str
    found: str
    passed: bool


@dataclass(frozen=True)
class Record:
    version: int
    verdict: Verdict
    when: str
    #: The release, and a digest of its code and rules.
    clinic: str
    python: str
    system: str
    machine: str
    checks: tuple[Outcome, ...]


def selftest() -> Record:
    outcomes = tuple(map(_outcome, KNOWN_ANSWERS))
    return Record(
        VERSION,
        Verdict.worst(Verdict.PASS if outcome.passed else Verdict.FAIL for outcome in outcomes),
        now(),
        engine(),
        f"{platform.python_implementation()} {platform.python_version()} ({sys.executable})",
        platform.platform(),
        platform.node(),
        outcomes,
    )


def _outcome(known: KnownAnswer) -> Outcome:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            found = known.run(Path(scratch))
        except Exception as error:  # The record has to show it, and the other checks have to run.
            found = error
    return Outcome(
        known.area, known.name, repr(known.expected), repr(found), found == known.expected
    )
