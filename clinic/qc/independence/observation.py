"""What one side was seen to do, whatever the means of seeing it."""

from dataclasses import dataclass, field
from pathlib import Path

from clinic.qc.independence.result import Action, Event, side_name


@dataclass(frozen=True)
class Side:
    """One side's settings. It has a `command` or a `log`, or neither if it is not assessed."""

    name: str
    output: Path
    command: str | None = None
    log: Path | None = None
    program: Path | None = None

    @property
    def sas_program(self) -> Path:
        """SAS names a log after its program. The file need not be on this machine."""
        return self.program or (self.log or self.output).with_suffix(".sas")


@dataclass
class Observation:
    side: str
    #: `audit hook`, `strace`, `SAS log` or `nothing`.
    means: str
    events: list[Event] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    #: The files that it was told to run, outermost first.
    programs: list[str] = field(default_factory=list)
    #: The code that it ran, where that is known though its files are not.
    source: str = ""
    #: Why its run failed, if it did.
    failure: str = ""

    def saw(self, action: Action, path: str, source: str = "", line: int | None = None) -> None:
        self.events.append(Event(self.side, action, path, source, line))

    def missed(self, what: str) -> None:
        """Note a gap, given as the rest of a sentence about this side."""
        self.gaps.append(f"{side_name(self.side, first=True)} {what}")
