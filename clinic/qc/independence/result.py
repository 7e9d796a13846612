"""What is known about the independence of two programs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from clinic.results import Verdict

PRODUCTION = "production"
QC = "qc"

MAX_EVENTS = 200
MAX_LISTED = 50


class IndependenceStatus(StrEnum):
    INDEPENDENT = "independent"
    VIOLATED = "violated"
    UNVERIFIED = "unverified"


class Action(StrEnum):
    READ = "read"
    #: Made the file anew.
    WRITE = "write"
    #: Wrote into the file, and kept what was there.
    CHANGE = "change"
    MOVE = "move"
    LINK = "link"


class Role(StrEnum):
    """What a file is to the side that touched it."""

    INPUT = "input"
    OUTPUT = "output"
    PROGRAM = "program"
    #: The other side's output, read once this side's own was final.
    COMPARISON = "comparison"
    VIOLATION = "violation"
    OTHER = "other"


@dataclass(frozen=True)
class Event:
    side: str
    action: Action
    path: str
    #: The file's earlier name, for a move or a link.
    source: str = ""
    #: The line of the SAS log that shows it.
    line: int | None = None
    role: Role = Role.OTHER


@dataclass(frozen=True)
class Violation:
    side: str
    path: str
    message: str


@dataclass(frozen=True)
class Independence:
    status: IndependenceStatus
    #: The share of the declared inputs and outputs that were observed, from 0 to 1.
    coverage: float = 0.0
    violations: tuple[Violation, ...] = ()
    #: What could not be seen, each as a sentence with its cure.
    gaps: tuple[str, ...] = ()
    #: Who read and wrote what, in order, less installed software: at most MAX_EVENTS of `n_events`.
    events: tuple[Event, ...] = ()
    n_events: int = 0
    #: Each side's evidence: `audit hook`, `strace`, `SAS log` or `nothing`. Empty if not assessed.
    observed_by: Mapping[str, str] = field(default_factory=dict)
    #: How alike the two programs are, from 0 to 1. None where one is unknown or too short.
    similarity: float | None = None

    @property
    def verdict(self) -> Verdict:
        return {
            IndependenceStatus.INDEPENDENT: Verdict.PASS,
            IndependenceStatus.VIOLATED: Verdict.FAIL,
            IndependenceStatus.UNVERIFIED: Verdict.INCOMPLETE,
        }[self.status]


def side_name(side: str, first: bool = False) -> str:
    """A side as a sentence names it, in its middle or as its `first` word."""
    return {QC: "QC", PRODUCTION: "Production" if first else side}.get(side, side)
