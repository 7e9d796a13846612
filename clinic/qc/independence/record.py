"""What was declared and what was observed, before any of it is judged. Every path is resolved."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from clinic.errors import ClinicError
from clinic.files import file_digest
from clinic.qc.independence.places import is_meaningless, key, source_of, within
from clinic.qc.independence.result import Action, Event
from clinic.settings.read import ReadSettings

#: A file's size and its SHA-256.
Print = tuple[int, str]


@dataclass(frozen=True)
class Work:
    """A file that is one side's own."""

    side: str
    path: str
    #: `output`, `program`, or `file` for anything else that the side wrote.
    kind: str
    #: How the content at hand comes from it, as the words that go before its name.
    relation: str = ""


@dataclass
class Record:
    inputs: Sequence[str] = ()
    shared: Sequence[str] = ()
    read: ReadSettings = field(default_factory=ReadSettings)
    sides: list[str] = field(default_factory=list)
    works: list[Work] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    #: What the file of an event held at that time, where that is known.
    prints: dict[int, Print] = field(default_factory=dict)
    #: What outputs held before the programs ran.
    earlier: list[tuple[Print | None, Work]] = field(default_factory=list)
    #: The sides whose earlier output is known to have been made independently.
    cleared: set[str] = field(default_factory=set)
    _writes: dict[str, list[int]] = field(default_factory=dict)

    def add(self, event: Event) -> bool:
        """Whether the event says anything, and was kept."""
        if is_meaningless(event.path):
            return False
        if event.action is Action.READ:
            event = replace(event, path=source_of(event.path))
        else:
            self._writes.setdefault(key(event.path), []).append(len(self.events))
        self.events.append(event)
        return True

    @property
    def parties(self) -> list[str]:
        """The declared sides or, with none declared, everyone who did something."""
        return self.sides or list(dict.fromkeys(event.side for event in self.events))

    @property
    def outputs(self) -> list[Work]:
        return [work for work in self.works if work.kind == "output"]

    @property
    def declared(self) -> dict[str, Work]:
        """By path. A file that two sides claim is the first one's."""
        return {key(work.path): work for work in reversed(self.works)}

    def is_named(self, path: str) -> bool:
        """Whether someone has vouched for a file, as an input or as shared."""
        return any(within(path, name) for name in (*self.inputs, *self.shared))

    def first_write(self, work: Work) -> int:
        return self._writes.get(key(work.path), [len(self.events)])[0]

    def is_intact(self, index: int) -> bool:
        """Whether nobody was seen to write an event's file after that event."""
        return self._writes.get(key(self.events[index].path), [-1])[-1] <= index

    def is_from_before(self, index: int) -> bool:
        """Whether an event's file is no side's, and nobody had written it."""
        name = key(self.events[index].path)
        return name not in self.declared and self._writes.get(name, [index])[0] >= index

    def print_at(self, index: int) -> Print | None:
        if index in self.prints or not self.is_intact(index):
            return self.prints.get(index)
        return print_of(self.events[index].path)


def size_of(path: str) -> int:
    """The size of a regular file, and 0 for anything else."""
    return os.path.getsize(path) if os.path.isfile(path) else 0


def print_of(path: str) -> Print | None:
    """None for a file that is empty or out of reach, which is a copy of nothing."""
    with suppress(ClinicError):
        if size := size_of(path):
            return size, file_digest(path)
    return None
