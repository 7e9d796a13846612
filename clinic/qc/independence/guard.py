"""The record of who read and who wrote what, in order."""

from collections.abc import Iterable
from os import PathLike

from clinic.files import StrPath
from clinic.qc.independence.judgement import judge
from clinic.qc.independence.places import real
from clinic.qc.independence.record import Record, Work, print_of
from clinic.qc.independence.result import Action, Event, Independence, Violation

Paths = StrPath | Iterable[StrPath]


class IndependenceGuard:
    """Tell it what each side does, as it happens, and `assess` says whether they were independent.

    `inputs` are the files or folders from which the outputs are derived. `shared` are others that
    both sides may use. Record a write when it is complete, and again after each further change.
    """

    def __init__(self, inputs: Paths = (), shared: Paths = ()) -> None:
        self._record = Record(_resolved(inputs), _resolved(shared))

    def declare(self, side: str, outputs: Paths = (), programs: Paths = ()) -> None:
        """Name a side and its files. Once sides are declared, anyone else is a third party."""
        if side not in self._record.sides:
            self._record.sides.append(side)
        for kind, paths in (("output", outputs), ("program", programs)):
            self._record.works += [Work(side, path, kind) for path in _resolved(paths)]

    def record_read(self, side: str, path: StrPath) -> None:
        self._record_now(Event(side, Action.READ, real(path)))

    def record_write(self, side: str, path: StrPath) -> None:
        self._record_now(Event(side, Action.WRITE, real(path)))

    def record_gap(self, reason: str) -> None:
        """Say that something could not be observed. The sides can then not be `independent`."""
        self._record.gaps.append(reason)

    @property
    def violations(self) -> tuple[Violation, ...]:
        return self.assess().violations

    def assess(self) -> Independence:
        return judge(self._record)

    def _record_now(self, event: Event) -> None:
        """The file may be renamed or removed before the assessment, so note what it holds."""
        if self._record.add(event) and (found := print_of(event.path)):
            self._record.prints[len(self._record.events) - 1] = found


def _resolved(paths: Paths) -> list[str]:
    return [real(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]
