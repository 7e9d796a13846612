"""What the data have and the table lacks."""

from collections.abc import Iterable, Iterator

from clinic.qc.tables.cohort import Arm
from clinic.qc.tables.columns import Meaning
from clinic.qc.tables.compute import Computed
from clinic.qc.tables.labels import Stat, Stats, statistics_in, with_ends
from clinic.qc.tables.lines import Line, Role
from clinic.qc.tables.results import LoneRow
from clinic.qc.tables.tally import Place, Tally
from clinic.results import digest_of


class Coverage:
    def __init__(self, computed: Computed) -> None:
        self._computed = computed
        self._cohort = computed.cohort
        self._arms: dict[Arm, None] = {}
        self._shown: dict[Line, dict[Arm, set[Stat]]] = {}
        #: The blocks, by number, that print a p-value.
        self._tested: set[int] = set()

    def add_columns(self, meanings: Iterable[Meaning]) -> None:
        self._arms |= {m.arms[0]: None for m in meanings if m.arms and not m.is_test}

    def add(self, line: Line, meaning: Meaning, stats: Stats | None) -> None:
        """Note that a cell shows these statistics of a line. None: its row is a bare heading."""
        if stats is not None and not meaning.is_test:
            shown = self._shown.setdefault(line, {})
            for arm in meaning.arms:
                shown.setdefault(arm, set()).update(with_ends(stats))

    def add_p_value(self, line: Line) -> None:
        self._tested.add(line.number)

    def missing(self, tally: Tally) -> Iterator[LoneRow]:
        yield from self._missing_columns(tally)
        yield from self._missing_options(tally)
        levels = {_level(line) for line in self._shown}
        blocks = {line.number for line in self._shown}
        for line in self._computed.lines:
            is_idle = self._cohort.shell.optional and line.number not in blocks
            is_idle &= not (line.block and line.block.incidence)
            if is_idle or not self._is_due(line, _level(line) in levels):
                continue
            path = tuple(names[0] for names in line.path)
            for label, arms in self._lacks(line):
                place = Place((*path, label) if label else path)
                if not tally.aside(place):
                    counts = ", ".join(f"{arm.names[0]} {line.count(arm)}" for arm in arms)
                    message = f"The table lacks this row. Subjects in the data: {counts}."
                    yield LoneRow(place.row, message, digest_of("data", place.row, counts))

    def notes(self) -> list[str]:
        """What an optional shell offers and the table leaves out, which may be a lost row."""
        if not self._cohort.shell.optional:
            return []
        blocks = {line.number for line in self._shown}
        summaries = {
            line: {stat for stats in shown.values() for stat in stats}
            for line, shown in self._shown.items()
            if line.role is Role.SUMMARY
        }
        names = []
        for line in self._computed.lines:
            if line in summaries:
                others = set().union(*summaries.values()) - summaries[line]
                names += [f"{line.label} / {stat}" for stat in Stat if stat in others]
            elif line not in self._shown and line.parent is None and line.count(self._cohort.total):
                names += [line.label] * (line.role is not Role.HEADING or line.number not in blocks)
        return [f"Not in the table, and not required: {', '.join(names)}."] * bool(names)

    def gaps(self) -> list[str]:
        is_hollow = self._cohort.shell.optional and not any(line.number for line in self._shown)
        has_events = any(block.incidence for block in self._cohort.shell.block)
        return ["No row of the table is one of the shell's."] * (is_hollow and not has_events)

    def _missing_columns(self, tally: Tally) -> Iterator[LoneRow]:
        shell = self._cohort.shell
        for arm in self._cohort.arms:
            is_due = not arm.is_total or (shell.total and not shell.optional)
            size, name = self._cohort.size(arm), arm.names[0]
            if (
                is_due
                and size
                and arm not in self._arms
                and not tally.aside(Place((), name, arm.names))
            ):
                message = (
                    f"No column is headed with this arm (N={size}). "
                    "If one has another name for it, give that under [arms]."
                )
                yield LoneRow(f"column {name}", message, digest_of("column", name, size))

    def _missing_options(self, tally: Tally) -> Iterator[LoneRow]:
        """The p-values or the counts of events that a block asks for, if it prints none at all."""
        blocks: dict[int, list[Line]] = {}
        for line in () if self._cohort.shell.optional else self._shown:
            blocks.setdefault(line.number, []).append(line)
        for number, lines in blocks.items():
            block = self._cohort.shell.block[number - 1] if number else None
            stats = {stat for line in lines for own in self._shown[line].values() for stat in own}
            has_records = any(line.records for line in lines)
            for name, option, is_lacking in (
                ("p-value", "test", block and block.test and number not in self._tested),
                ("events", "events", block and block.events and Stat.EVENTS not in stats),
            ):
                place = Place((lines[0].path[0][0], name))
                if is_lacking and has_records and not tally.aside(place):
                    message = f"The table prints none, though block {number} has {option}."
                    yield LoneRow(place.row, message, digest_of("data", place.row))

    def _is_due(self, line: Line, level_is_shown: bool) -> bool:
        block, shell = line.block, self._cohort.shell
        if block is None or line.role in (Role.HEADING, Role.EXTRA):
            return False
        if line.role is Role.ANY:
            return bool(block.any) and not shell.optional
        if block.counts:
            return not shell.optional
        if block.incidence:
            # Body systems may be bare headings, and a threshold leaves rare terms out.
            return line.is_common and (level_is_shown or not line.children)
        return bool(line.count(self._cohort.total))

    def _lacks(self, line: Line) -> Iterator[tuple[str, list[Arm]]]:
        """The whole line, or one row of its statistics, and the arms that lack it."""
        if line not in self._shown:
            yield "", self._cohort.singles
            return
        shown = self._shown[line]
        rows = line.block.statistics if line.block and not self._cohort.shell.optional else ()
        if absent := [arm for arm in self._arms if arm not in shown and line.count(arm)]:
            yield "", absent
        for label in rows:
            wanted = with_ends(statistics_in(label))
            lacking = [
                arm
                for arm, stats in shown.items()
                if any(stat not in stats and line.value(stat, arm) is not None for stat in wanted)
            ]
            if lacking:
                yield label, lacking


def _level(line: Line) -> tuple[int, Role, int]:
    return line.number, line.role, len(line.path)
