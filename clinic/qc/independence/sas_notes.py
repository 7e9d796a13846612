"""Puts what a log's notes report, and what its source names, into one order."""

import re
from collections.abc import Iterator

from clinic.qc.independence.result import Action
from clinic.qc.independence.sas_run import Access, Names
from clinic.qc.independence.sas_source import Reference

_SET = r"([\w#$]+\.(?:'[^']*'n|[\w#$]+))"
_ASSIGNED = re.compile(r"NOTE: Libref (\w+) was successfully assigned")
_PHYSICAL = re.compile(r"Physical Name(?:\(\d+\))?: *(.*?)(?= Engine\(\d|$)")
_READ = re.compile(rf"NOTE: There (?:were|was) \d+ observations? read from the data set {_SET}")
_MADE = re.compile(
    rf"NOTE: (?:The data set|Table) {_SET} (?:has|created, with) (\d{{1,18}}) (?:obs|row)"
)
_CHANGED = re.compile(
    rf"NOTE: (?:\w+ rows? \w+ (?:inserted|updated|deleted) \w+"
    rf"|The data set(?= \S+ has been upd)) {_SET}"
)
_CARRIED = re.compile(rf"NOTE: (Copying|Appending|Changing the name) {_SET} to {_SET}")
_FILE = re.compile(r"NOTE: The (in)?file .*? is:.*?File ?[Nn]ame=(.*?)(?:, ?[A-Z][\w ()]*=|,?$)")
_EXPORTED = re.compile(r'NOTE: "(.*)" file was successfully created')


class Timeline:
    """SAS may echo the next step before it writes the notes of this one.

    So what the source names waits, step by step, until the notes have come that far.
    """

    def __init__(self, names: Names, accesses: list[Access]) -> None:
        self._names = names
        self._accesses = accesses
        self._waiting: list[list[Access]] = [[]]
        self._open_files: list[Access] = []
        self._appended = ""
        #: The dataset that this step only puts in order, which can bring nothing into it.
        self.sorted_in_place = ""
        #: Whether this step adds to its external file.
        self.keeps_file = False

    def begin_step(self) -> None:
        if self._waiting[-1]:
            self._waiting.append([])

    def named(self, access: Access) -> None:
        self._waiting[-1].append(access)

    def end_step(self) -> None:
        """The note for an external file comes when it is opened, and it is complete only now."""
        for access in self._open_files:
            self._written(access)
        self._open_files, self._appended = [], ""

    def finish(self) -> None:
        self.end_step()
        self._release(len(self._waiting))

    def note(self, line: int, text: str) -> None:
        if found := _ASSIGNED.match(text):
            self._names.assign(found[1].lower(), _PHYSICAL.findall(text))
        elif found := _READ.match(text):
            self._read(self._dataset(Action.READ, line, found[1]))
        elif found := _MADE.match(text):
            self._made(line, found[1], int(found[2]))
        elif found := _CHANGED.match(text):
            self._written(self._dataset(Action.CHANGE, line, found[1]))
        elif found := _CARRIED.match(text):
            self._carried(line, *found.groups())
        elif found := _FILE.match(text):
            if found[1]:
                self._read(Access(Action.READ, line, found[2]))
            else:
                action = Action.CHANGE if self.keeps_file else Action.WRITE
                self._open_files.append(Access(action, line, found[2]))
        elif found := _EXPORTED.match(text):
            self._written(Access(Action.WRITE, line, found[1]))
        elif "BASE data set does not exist" in text:
            self._appended = ""

    def _dataset(self, action: Action, line: int, name: str) -> Access | None:
        return self._names.access(action, line, Reference(name))

    def _made(self, line: int, name: str, rows: int) -> None:
        action = Action.CHANGE if name == self._appended else Action.WRITE
        if name.lower() != self.sorted_in_place and (access := self._dataset(action, line, name)):
            access.rows = rows
            self._written(access)

    def _carried(self, line: int, verb: str, source: str, target: str) -> None:
        origin = self._dataset(Action.READ, line, source)
        if verb != "Changing the name":
            self._appended = target if verb == "Appending" else ""
            self._read(origin)
        elif moved := self._dataset(Action.MOVE, line, target):
            moved.source = origin
            self._written(moved)

    def _read(self, access: Access | None) -> None:
        if access:
            self._release(next(self._steps_naming(access, Action.READ), 0))
            self._accesses.append(access)

    def _written(self, access: Access | None) -> None:
        if access:
            steps = list(self._steps_naming(access, Action.CHANGE))
            self._release(steps[-1] + 1 if steps else len(self._waiting))
            self._accesses.append(access)

    def _steps_naming(self, access: Access, action: Action) -> Iterator[int]:
        wanted = action, access.library, access.name
        return (
            index
            for index, step in enumerate(self._waiting)
            if any((named.action, named.library, named.name) == wanted for named in step)
        )

    def _release(self, n_steps: int) -> None:
        for step in self._waiting[:n_steps]:
            # A step names its output first, and completes it last.
            self._accesses += sorted(step, key=lambda access: access.action is not Action.READ)
        del self._waiting[:n_steps]
        self._waiting = self._waiting or [[]]
