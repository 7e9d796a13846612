"""Pairs the rows of two datasets by their keys, and never by their order."""

from array import array
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, count

from clinic.datasets.column import Codes, Column, group_ids, rows_of
from clinic.datasets.values import Value
from clinic.qc.compare.rows import Paired, Rows
from clinic.qc.compare.sides import Sides


@dataclass(frozen=True)
class Matching:
    paired: Paired
    only_base: Rows
    only_other: Rows
    #: On each side, the rows whose keys another row of that side has too.
    tied: tuple[Rows, Rows]

    @property
    def unique(self) -> bool:
        return not any(self.tied)


def match(sides: Sides, keys: tuple[str, ...]) -> Matching:
    """Of rows that share their keys, only those that are the same in every variable are paired."""
    base, other = Rows(sides.base), Rows(sides.other)
    nothing = base.at([]), other.at([])
    variables = sides.comparable()
    if not keys:
        return Matching(Paired(*nothing, variables, keys, sides.labels), base, other, nothing)
    ours, theirs = joint_ids(sides.key_columns(base, keys), sides.key_columns(other, keys))
    partners = unique_partners(ours, theirs)
    tied = nothing
    if partners is None:
        tied = base.at(tied_rows(ours)), other.at(tied_rows(theirs))
        partners = _partners_among_ties(base, other, ours, theirs, list(variables))
    if partners == range(len(other)):
        return Matching(Paired(base, other, variables, keys, sides.labels), *nothing, tied)
    lost = bytes(map((0).__gt__, partners))
    if 1 in lost:
        kept = [row for row, partner in enumerate(partners) if partner >= 0]
        paired = Paired(
            base.at(kept), other.at([partners[r] for r in kept]), variables, keys, sides.labels
        )
    else:
        paired = Paired(base, other.at(partners), variables, keys, sides.labels)
    new = bytearray(b"\1") * (len(other) if len(paired) < len(other) else 0)
    for row in paired.other.numbers if new else ():
        new[row] = 0
    return Matching(paired, base.at(rows_of(lost)), other.at(rows_of(bytes(new))), tied)


def joint_ids(
    ours: Iterable[Column[Value]], theirs: Iterable[Column[Value]]
) -> tuple[Codes, Codes]:
    """A code for each row of each side, equal just where the rows agree in all the columns."""
    pairs = list(zip(ours, theirs, strict=True))
    if all(a.codes == b.codes and list(a.values) == list(b.values) for a, b in pairs):
        codes = group_ids([a for a, _ in pairs]).codes
        return codes, codes
    codes, n_base = group_ids([a.concat(b) for a, b in pairs]).codes, len(pairs[0][0])
    return codes[:n_base], codes[n_base:]


def unique_partners(ours: Codes, theirs: Codes) -> Sequence[int] | None:
    """For each base row its other row, or -1. None if a code stands twice on one side."""
    # Codes are numbered as they first appear, so those of unique base rows are the row numbers.
    if ours and ours[-1] != len(ours) - 1:
        return None
    if ours == theirs:
        return range(len(ours))
    rows = array("i", [-1]) * (len(ours) + len(theirs))
    deque(map(rows.__setitem__, theirs, count()), maxlen=0)
    return rows[: len(ours)] if rows.count(-1) == len(ours) else None


def partners_of(ours: Iterable[int], theirs: Iterable[int]) -> list[int]:
    """The same where rows with one code are alike, so that any may be paired with any."""
    waiting: dict[int, deque[int]] = {}
    for row, code in enumerate(theirs):
        waiting.setdefault(code, deque()).append(row)
    return [rows.popleft() if (rows := waiting.get(code)) else -1 for code in ours]


def tied_rows(codes: Codes) -> list[int]:
    repeated = {code for code, n in Counter(codes).items() if n > 1}
    return list(compress(range(len(codes)), map(repeated.__contains__, codes)))


def _partners_among_ties(
    base: Rows, other: Rows, ours: Codes, theirs: Codes, names: Sequence[str]
) -> list[int]:
    repeated = {codes[row] for codes in (ours, theirs) for row in tied_rows(codes)}
    rows = [[r for r, code in enumerate(codes) if code in repeated] for codes in (ours, theirs)]
    columns = [
        [Column.of(float(codes[row]) for row in chosen), *side.at(chosen).columns(names)]
        for side, codes, chosen in zip((base, other), (ours, theirs), rows, strict=True)
    ]
    refined = [list(ours), list(theirs)]
    for codes, chosen, contents in zip(refined, rows, joint_ids(*columns), strict=True):
        for row, content in zip(chosen, contents, strict=True):
            codes[row] = -1 - content
    return partners_of(*refined)
