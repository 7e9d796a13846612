"""Follows content through reads, writes, moves and links, to see whose work reached whom."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from clinic.qc.independence.places import key, within
from clinic.qc.independence.record import Record, Work
from clinic.qc.independence.result import Action, Event


@dataclass(eq=False)
class Content:
    """What a file holds, under whichever names."""

    #: By side, the work that it is or was made from.
    works: dict[str, Work] = field(default_factory=dict)
    #: Who made all of it, if that was observed.
    maker: str | None = None
    #: The event that last changed it, or gave it a name.
    touched: int = -1
    linked: bool = False


@dataclass(frozen=True)
class Contact:
    """At this event, a side took in or tampered with the other's work."""

    index: int
    path: str
    verb: str
    work: Work


class Flow:
    """`recognise` gives the works of which the unknown file of an event is a copy."""

    def __init__(self, record: Record, recognise: Callable[[int], Sequence[Work]]) -> None:
        self._record = record
        self._sides = record.parties
        self._declared = record.declared
        self._recognise = recognise
        self._taken_in: dict[str, dict[str, Work]] = {}
        self._files = {name: Content({work.side: work}) for name, work in self._declared.items()}
        self.contacts: list[Contact] = []
        #: The events that took in content which was there before the observation began.
        self.found: list[tuple[int, Content]] = []
        for index, event in enumerate(record.events):
            if event.action is Action.READ:
                self._take_in(index, event, event.path, self._content(index, event.path), "read")
            elif event.action in (Action.MOVE, Action.LINK):
                self._rename(index, event)
            else:
                self._write(index, event)

    def is_written(self, output: Work) -> bool:
        """Whether its side was seen to make all that an output now holds."""
        return self._files[key(output.path)].maker == output.side

    def is_overwritten(self, output: Work) -> bool:
        """Whether the other side wrote over an output, which is a violation by itself."""
        return self._files[key(output.path)].maker in set(self._sides) - {output.side}

    def final(self, side: str) -> int | None:
        """The event after which a side's outputs did not change, if it wrote them all."""
        paths = [work.path for work in self._record.outputs if work.side == side] or [
            e.path for e in self._record.events if e.side == side and e.action is not Action.READ
        ]
        touched = [self._files.get(key(path), Content()).touched for path in paths]
        return max(touched) if touched and min(touched) >= 0 else None

    def _content(self, index: int, path: str) -> Content:
        known = self._files.setdefault(key(path), Content())
        if known.maker is None and not known.works:
            known.works = {work.side: work for work in self._recognise(index)}
        return known

    def _take_in(self, index: int, event: Event, path: str, content: Content, verb: str) -> None:
        if content.maker == event.side:
            return  # It holds nothing that this side did not have already.
        if content.maker is None:
            self.found.append((index, content))
        for side, work in content.works.items():
            if side != event.side:
                self._taken_in.setdefault(event.side, {}).setdefault(side, work)
                if event.side in self._sides:
                    self.contacts.append(Contact(index, path, verb, work))

    def _write(self, index: int, event: Event) -> None:
        self._tamper(index, event, event.path, "wrote to")
        content = self._files.setdefault(key(event.path), Content())
        if event.action is Action.WRITE:
            content = self._files[key(event.path)] = content if content.linked else Content()
            content.maker, content.works = event.side, {}
        elif content.maker not in (None, event.side):
            content.maker = ""  # Shared, as a common log is: it is news to either of them.
        content.touched = index
        for side, work in self._taken_in.get(event.side, {}).items():
            content.works.setdefault(side, replace(work, relation="made from"))
        if event.side in self._sides:
            own = Work(event.side, event.path, "file")
            declared = self._declared.get(key(event.path), own)
            content.works[event.side] = declared if declared.side == event.side else own

    def _rename(self, index: int, event: Event) -> None:
        moved = event.action is Action.MOVE
        names = [] if key(event.source) in self._files else self._below(event.source)
        for source in names or [event.source]:
            target = event.path + source[len(event.source) :]
            content = self._content(index, source)
            if moved:
                # The old name keeps the content: a move between disks fails, and becomes a copy.
                self._tamper(index, event, source, "moved")
            self._tamper(index, event, target, "replaced")
            self._files[key(target)] = content
            content.linked |= not moved
            declared = self._declared.get(key(target))
            if declared and declared.side == event.side:
                verb = "moved into place" if moved else "linked to"
                self._take_in(index, event, source, content, verb)
                content.touched = index
                content.works[event.side] = declared
            elif moved and (own := content.works.get(event.side)) and own.kind == "file":
                content.works[event.side] = replace(own, path=target)

    def _below(self, folder: str) -> list[str]:
        return [name for name in self._files if within(name, os.path.join(folder, ""))]

    def _tamper(self, index: int, event: Event, path: str, verb: str) -> None:
        work = self._declared.get(key(path))
        if work and work.side != event.side and event.side in self._sides:
            self.contacts.append(Contact(index, path, verb, work))
