"""Find the computed line that a printed row stands for, by its labels and never by its place."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from clinic.qc.tables.compute import Computed
from clinic.qc.tables.labels import (
    COUNTING,
    Stat,
    Stats,
    any_event,
    is_population,
    key,
    loose_key,
    speaks_of_events,
    split_statistics,
)
from clinic.qc.tables.lines import Line, Names, Role


@dataclass(frozen=True)
class Match:
    line: Line
    #: Those that the row's labels announce.
    stats: Stats = ()


class Aligner:
    """Takes the rows in printed order, since one that is not indented belongs with the last."""

    def __init__(self, computed: Computed) -> None:
        self._computed = computed
        self._exact: dict[str, list[Line]] = {}
        self._loose: dict[str, list[Line]] = {}
        self._used: set[tuple[Line, Stats]] = set()
        self._last: Line | None = None
        self._titles: Sequence[str] = ()
        for line in computed.lines:
            # A block's label and its by-values may be printed in any order.
            for names in line.path[-1:] if _is_leaf(line) else line.path:
                for name in names:
                    self._exact.setdefault(key(name), []).append(line)
                    if not _is_coded(line):
                        self._loose.setdefault(loose_key(name), []).append(line)

    def start_table(self, titles: Sequence[str]) -> None:
        """A title such as `Parameter: ALT` heads every row under it."""
        self._titles = [part for title in titles for part in (title, *_value_in(title))]
        named = (self._find([title], _is_summary) for title in reversed(titles))
        self._last = next(filter(None, named), self._last)

    def match(self, path: Sequence[str]) -> Match | None:
        found = self._match(path) if path else None
        if found:
            self._used.add((found.line, found.stats))
            self._last = found.line
        return found

    def owner(self, path: Sequence[str]) -> Line | None:
        """The line whose rows are all that the data has, if an unknown row stands among them."""
        for end in range(len(path) - 1, 0, -1):
            line = self._find(path[:end], lambda line: line.role is Role.HEADING or _is_coded(line))
            if line:
                return line
        block = self._last.block if self._last else None
        is_term = block and block.incidence and path and not speaks_of_events(path[-1])
        return self._last if is_term else None

    def _match(self, path: Sequence[str]) -> Match | None:
        *above, own = path
        name, stats = split_statistics(own)
        can_show = partial(_can_show, stats, own)
        # `n` is the count, also where a flag has the value N.
        line = None if own == "n" else self._find(path, can_show)
        if line:
            is_name = _is_named(line, own)
            return Match(line, () if is_name else stats or _inherited(line, above))
        if is_population(own) and own not in ("n", "N") and not above:
            return Match(self._computed.population)
        if not name:
            line = self._find(above, can_show, stats) or self._implied(above, stats)
            return Match(line, stats) if line else None
        if (announced := any_event(own)) is not None:
            line = self._find(above, _is_coded) or self._whole(above)
            return Match(line, announced) if line else None
        return Match(self._computed.population) if is_population(name) else None

    def _find(
        self, path: Sequence[str], fits: Callable[[Line], bool], stats: Stats = ()
    ) -> Line | None:
        """The line named as the last label, under the headings that best agree with the others."""
        if not path:
            return None
        *above, own = path
        name = split_statistics(own)[0] or own
        spelt = [(self._exact, key(own)), (self._exact, key(name)), (self._loose, loose_key(name))]
        spelt += [(self._exact, key(value)) for value in _value_in(own)]
        headings = [*self._titles, *path, *(split_statistics(label)[0] for label in path)]
        headings += [value for label in path for value in _value_in(label)]
        recent = [names[0] for names in self._last.path] if self._last and not above else []
        ranked = []
        for tier, (index, wanted) in enumerate(spelt):
            lines = list(filter(fits, dict.fromkeys(index.get(wanted, ()))))
            for order, line in enumerate(lines):
                score = self._agreement(line, headings, recent, len(lines) == 1 and not above)
                if score is not None:
                    is_spent = (line, stats) in self._used
                    rank = (tier > 1, -score, is_spent, not line.records, tier, order)
                    ranked.append((rank, line))
        return min(ranked, key=lambda pair: pair[0])[1] if ranked else None

    def _agreement(
        self, line: Line, headings: Sequence[str], recent: Sequence[str], is_alone: bool
    ) -> int | None:
        """How well the printed headings bear out the line's own. None where one is not there."""
        score = 0
        is_leaf = _is_leaf(line)
        for place, names in enumerate(line.path[:-1] if is_leaf else line.path):
            is_label = place == 0 and line.block is not None and _has_label(line)
            if _among(names, headings):
                score += 3
            elif is_leaf and (_among(names, recent) or (is_label and _within(names, headings))):
                score += 2
            elif not (is_label and (is_alone or len(self._computed.cohort.shell.block) == 1)):
                return None
        return score

    def _implied(self, above: Sequence[str], stats: Stats) -> Line | None:
        """The line of a row that names only statistics, under no heading that the shell knows."""
        if above:
            return self._whole(above) if any_event(above[-1]) is not None else None
        summaries = list(filter(_is_summary, self._computed.lines))
        if self._last and self._last.role is Role.SUMMARY:
            return self._last
        if len(summaries) == len(self._computed.cohort.shell.block) == 1:
            return summaries[0]
        if stats == (Stat.EVENTS,):
            return self._whole(above)
        return self._computed.population if stats == (Stat.N,) and self._last is None else None

    def _whole(self, above: Sequence[str]) -> Line | None:
        """The line for any event of the one block that the headings leave possible."""
        wholes = [line for line in self._computed.lines if line.role is Role.ANY]
        headings = [*self._titles, *above]
        fitting = [
            w for w in wholes if self._agreement(w, headings, (), len(wholes) == 1) is not None
        ]
        return fitting[0] if len(fitting) == 1 else None


def _value_in(label: str) -> list[str]:
    """The `ALT` of `Parameter: ALT`, if the label has that form."""
    return re.split("[:=]", label, maxsplit=1)[1:]


def _is_coded(line: Line) -> bool:
    """A dictionary's terms are matched to the letter."""
    return line.role is Role.COUNT and line.block is not None and bool(line.block.incidence)


def _is_summary(line: Line) -> bool:
    return line.role is Role.SUMMARY


def _is_leaf(line: Line) -> bool:
    return line.role not in (Role.SUMMARY, Role.HEADING)


def _has_label(line: Line) -> bool:
    block = line.block
    return block is not None and bool(block.label or block.summary or block.categories)


def _is_named(line: Line, label: str) -> bool:
    return key(label) in map(key, line.path[-1])


def _can_show(stats: Stats, label: str, line: Line) -> bool:
    if _is_named(line, label):
        return True
    if line.role is Role.SUMMARY:
        return not {Stat.PERCENT, Stat.EVENTS} & set(stats)
    return set(stats) <= {*COUNTING, Stat.P, Stat.MISSING}


def _inherited(line: Line, above: Sequence[str]) -> Stats:
    """Under the heading `Weight, mean (SD)`, each visit's row shows those two."""
    announced = (split_statistics(label)[1] for label in reversed(above))
    return next(filter(None, announced), ()) if line.role is Role.SUMMARY else ()


def _among(names: Names, labels: Sequence[str]) -> bool:
    return any(not {*map(form, names)}.isdisjoint(map(form, labels)) for form in (key, loose_key))


def _within(names: Names, labels: Sequence[str]) -> bool:
    """`Reason` is within `Primary reason for withdrawal`."""
    return any(f" {key(name)} " in f" {key(label)} " for name in names for label in labels)
