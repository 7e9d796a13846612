"""Pairs the rows of two datasets by their keys, and never by their order."""

from array import array
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress, count, repeat
from operator import getitem, setitem

from clinic.datasets.column import Codes, Column, row_ids, rows_of
from clinic.datasets.values import Value
from clinic.qc.compare.rows import Paired, Rows
from clinic.qc.compare.shortcut import same_throughout
from clinic.qc.compare.sides import Sides


class Matching:
    """Of rows that share their keys, only those that are the same in every variable are paired.

    That is slow, and most such keys are only being tried, so each part waits until it is asked for.
    """

    def __init__(self, sides: Sides, keys: tuple[str, ...]) -> None:
        self.keys = keys
        self._sides = sides
        self._base, self._other = Rows(sides.base), Rows(sides.other)
        self._whole = Paired(self._base, self._other, sides.comparable(), keys, sides.labels)

    @property
    def unique(self) -> bool:
        return self._unique_partners is not None

    @cached_property
    def tied(self) -> tuple[Rows, Rows]:
        """On each side, the rows whose keys another row of that side has too."""
        ours, theirs = ([] if self.unique else tied_rows(ids) for ids in self._ids)
        return self._base.at(ours), self._other.at(theirs)

    @cached_property
    def paired(self) -> Paired:
        base, partners = self._base, self._partners
        if self._lost:
            kept = array("i", (row for row, partner in enumerate(partners) if partner >= 0))
            base, partners = base.at(kept), array("i", map(partners.__getitem__, kept))
        return replace(self._whole, base=base, other=self._other.at(partners))

    @property
    def only_base(self) -> Rows:
        return self._base.at(self._lost)

    @property
    def only_other(self) -> Rows:
        if len(self.paired) == len(self._other):
            return self._other.at([])
        return self._other.without(self.paired.other.numbers)

    @cached_property
    def _ids(self) -> tuple[Codes, Codes]:
        sides, keys = self._sides, self.keys
        if not keys:  # No row is like any other.
            ids = array("I", range(len(self._base) + len(self._other)))
            return ids[: len(self._base)], ids[len(self._base) :]
        ours = sides.key_columns(self._base, keys)
        same = same_throughout(self._whole, keys)
        return joint_ids(ours, ours if same else sides.key_columns(self._other, keys))

    @cached_property
    def _unique_partners(self) -> Sequence[int] | None:
        return unique_partners(*self._ids)

    @cached_property
    def _partners(self) -> Sequence[int]:
        """For each base row its other row, or -1."""
        if self._unique_partners is not None:
            return self._unique_partners
        return _partners_among_ties(self._whole, *self._ids)

    @cached_property
    def _lost(self) -> list[int]:
        partners = self._partners
        return rows_of(bytes(map((0).__gt__, partners))) if -1 in partners else []


def joint_ids(
    ours: Iterable[Column[Value]], theirs: Iterable[Column[Value]]
) -> tuple[Codes, Codes]:
    """A number for each row of each side, equal just where the rows agree in all the columns."""
    pairs = list(zip(ours, theirs, strict=True))
    if all(a.codes == b.codes and list(a.values) == list(b.values) for a, b in pairs):
        ids = row_ids([a for a, _ in pairs])
        return ids, ids
    ids, n_base = row_ids([a.concat(b) for a, b in pairs]), len(pairs[0][0])
    return ids[:n_base], ids[n_base:]


def unique_partners(ours: Codes, theirs: Codes) -> Sequence[int] | None:
    """For each base row its other row, or -1. None if an id stands twice on one side."""
    sides = [ours] if ours == theirs else [ours, theirs]
    size = max(max(ids, default=0) for ids in sides) + 1
    for ids in sides:
        rows = array("i", [-1]) * size
        deque(map(setitem, repeat(rows), ids, count()), maxlen=0)
        if size - rows.count(-1) < len(ids):
            return None
    return range(len(ours)) if len(sides) == 1 else array("i", map(getitem, repeat(rows), ours))


def partners_of(ours: Iterable[int], theirs: Iterable[int]) -> list[int]:
    """The same where rows with one id are alike, so that any may be paired with any."""
    waiting: dict[int, list[int]] = {}
    for row, id_ in enumerate(theirs):
        waiting.setdefault(id_, []).append(row)
    for rows in waiting.values():
        rows.reverse()
    return [rows.pop() if (rows := waiting.get(id_, [])) else -1 for id_ in ours]


def tied_rows(ids: Codes) -> Sequence[int]:
    counts = Counter(ids)
    if len(counts) == len(ids):
        return []
    repeated = {id_ for id_, n in counts.items() if n > 1}
    if len(repeated) == len(counts):
        return range(len(ids))
    return array("i", compress(range(len(ids)), map(repeated.__contains__, ids)))


def _partners_among_ties(whole: Paired, ours: Codes, theirs: Codes) -> list[int]:
    repeated = {ids[row] for ids in (ours, theirs) for row in tied_rows(ids)}
    rows = [[r for r, id_ in enumerate(ids) if id_ in repeated] for ids in (ours, theirs)]
    columns = [
        [Column.of(float(ids[row]) for row in chosen), *side.at(chosen).columns(whole.variables)]
        for side, ids, chosen in zip((whole.base, whole.other), (ours, theirs), rows, strict=True)
    ]
    refined = [list(ours), list(theirs)]
    for ids, chosen, contents in zip(refined, rows, joint_ids(*columns), strict=True):
        for row, content in zip(chosen, contents, strict=True):
            ids[row] = -1 - content
    return partners_of(*refined)
