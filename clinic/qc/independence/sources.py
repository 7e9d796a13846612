"""The files from before the run on which each side drew, and what is doubtful about them."""

import os
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path

from clinic.datasets.readers import SUFFIXES
from clinic.qc.independence.flow import Contact, Flow
from clinic.qc.independence.places import Software, is_code, is_named_after, key, shown, within
from clinic.qc.independence.provenance import COPY, Likeness
from clinic.qc.independence.record import Record, Work, size_of
from clinic.qc.independence.result import Action, Event, side_name

_DECLARE = "name that file as an input (--input), or under [independence] shared."


class Sources:
    def __init__(self, record: Record, flow: Flow, software: Software) -> None:
        self._record = record
        self._flow = flow
        self._sides = record.parties
        #: By side and path, the first event that drew on it.
        self._drawn: dict[str, dict[str, int]] = {side: {} for side in self._sides}
        for index, content in flow.found:
            event = record.events[index]
            if event.side in self._drawn and not content.works and not software.is_in(event):
                self._drawn[event.side].setdefault(key(event.path), index)

    def unread_inputs(self) -> tuple[Sequence[str], list[str]]:
        """The declared inputs that do not count as observed, and why."""
        inputs = self._record.inputs
        reads = {(e.side, e.path) for e in self._record.events if e.action is Action.READ}
        used = {
            side: {n for n in inputs for who, path in reads if who == side and within(path, n)}
            if inputs
            else {name for name in drawn if not is_code(name)}
            for side, drawn in self._drawn.items()
        }
        # A side that reads nothing, and still gets the answer right, had it from somewhere.
        idle = [side for side in used if not used[side]]
        if idle and (inputs or len(idle) < len(used)):
            what = "any of the declared inputs" if inputs else "any source data"
            return inputs, [
                f"{side_name(s, first=True)} was not seen to read {what}." for s in idle
            ]
        unread = [name for name in inputs if not any(name in names for names in used.values())]
        return unread, [f"Neither side was seen to read the input {shown(n)}." for n in unread]

    def leftovers(self) -> Iterator[str]:
        for index, content in self._flow.found:
            side = self._record.events[index].side
            work = content.works.get(side)
            own_output = work and work.kind == "output" and not work.relation
            if side in self._record.cleared:
                continue
            if work and own_output and index < (self._flow.final(side) or 0):
                yield (
                    f"{side_name(side, first=True)} read its own output of an earlier run, "
                    f"{shown(work.path)}, whose origin is unknown. Remove it, and run again."
                )

    def common_code(self) -> Iterator[str]:
        """Code that both sides ran: from one file, or from two with the same bytes."""
        ran: dict[object, Event] = {}
        indexes = (index for drawn in self._drawn.values() for index in drawn.values())
        for index in sorted(indexes):
            event = self._record.events[index]
            empty = os.path.isfile(event.path) and not size_of(event.path)
            if is_code(event.path) and not empty:
                first = ran.setdefault(self._record.print_at(index) or key(event.path), event)
                paths = dict.fromkeys((first.path, event.path))
                if first.side != event.side and not any(map(self._record.is_named, paths)):
                    yield (
                        f"Both sides ran {', or its copy '.join(map(shown, paths))}, so a fault "
                        f"in it would not show. If it is validated common code, {_DECLARE}"
                    )

    def vet(self) -> tuple[list[Contact], list[str]]:
        """Look into each file that one side alone drew on.

        Gives those that are the other side's output in disguise, and the doubts about the rest.
        """
        record, copies, doubts = self._record, [], []
        for side, other in permutations(self._sides, 2):
            outputs = {work.path: work for work in record.outputs if work.side == other}
            own = self._drawn_alone(side, other) if outputs else []
            sources = [record.events[index].path for index in self._drawn[other].values()]
            likeness = Likeness(outputs if own else (), sources, record.read)
            for index in own:
                path = record.events[index].path
                original = likeness.copied_output(path) if record.is_intact(index) else None
                if original and record.first_write(outputs[original]) < index:
                    copies.append(
                        Contact(index, path, "read", Work(other, original, "output", COPY))
                    )
                elif doubt := self._doubt(index, other, likeness):
                    doubts.append(
                        f"{side_name(side, first=True)} read {shown(path)}, which "
                        f"{side_name(other)} did not, and {doubt}. "
                        f"If it is a fair source, {_DECLARE}"
                    )
        return copies, doubts

    def _drawn_alone(self, side: str, other: str) -> list[int]:
        final = self._flow.final(side)
        return [
            index
            for name, index in self._drawn[side].items()
            if name not in self._drawn[other]
            and not is_code(name)
            and (final is None or index < final)
        ]

    def _doubt(self, index: int, other: str, likeness: Likeness) -> str:
        record, path = self._record, self._record.events[index].path
        if key(path) in map(key, (*record.inputs, *record.shared)):
            return ""
        if record.is_intact(index) and likeness.is_harmless(path):
            return ""
        # Naming a folder does not vouch for an answer that someone has left in it.
        if derived := likeness.derived_variables(path):
            return f"it holds {derived[0]}, which {side_name(other)} derives"
        if any(is_named_after(Path(path).stem, Path(w.path).stem) for w in record.outputs):
            return "it has the name of an output"
        if record.is_named(path) or self._is_sibling(path, other):
            return ""
        return "where it came from is unknown"

    def _is_sibling(self, path: str, other: str) -> bool:
        """Another SDTM domain, say, from a folder of sources on which the other side drew too."""
        folder = os.path.dirname(key(path))
        if any(os.path.dirname(key(work.path)) == folder for work in self._record.works):
            return False
        beside = [n for n in self._drawn[other] if os.path.dirname(n) == folder and not is_code(n)]
        formats = {*SUFFIXES, *(Path(name).suffix.lower() for name in beside)}
        return bool(beside) and Path(path).suffix.lower() in formats
