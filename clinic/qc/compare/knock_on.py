"""Differences that follow from those in another variable, and go when those are mended."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from clinic.datasets.column import Mask, rows_of, zip_columns
from clinic.datasets.values import Value, is_missing
from clinic.qc.compare.arithmetic import places
from clinic.qc.compare.boundary import runs_of
from clinic.qc.compare.cells import Cells, Diagnosis, Pair
from clinic.qc.compare.conventions import BASELINES, Formula, formula_of, sources_of
from clinic.qc.compare.result import CauseKind
from clinic.qc.compare.rows import Paired, Rows, mask_of
from clinic.qc.compare.spelling import Outcome
from clinic.results import listed

#: Rows that coincide are evidence only if chance would do that less often than this.
_CHANCE = 0.005
_MAX_TRANSITIONS = 64
_NEIGHBOURS = 8

_Key = tuple[Value, ...]


@dataclass
class KnockOns:
    paired: Paired
    #: By variable, the unequal cells that could move another value.
    unequal: Mapping[str, Cells]
    #: The sources that were found so far, so that no two variables blame each other.
    _blames: dict[str, set[str]] = field(default_factory=dict)
    _masks: dict[str, Mask] = field(default_factory=dict)

    def by_convention(self, cells: Cells) -> Outcome:
        """Where ADaM derives this variable from one that differs."""
        name = cells.variable.key
        if name in BASELINES:
            return self._baseline(cells, BASELINES[name])
        sources = [n for n in sources_of(name, self.paired.variables) if n in self.unequal]
        if not sources:
            return [], cells
        moved = self._union(sources)
        inside = bytes(map(moved.__getitem__, cells.rows))
        if name.endswith("U"):  # A unit comes and goes with its number, whatever that is.
            inside = bytes(map(min, inside, cells.pairs.mask(lambda pair: None in pair)))
        if 1 not in inside:
            return [], cells
        chosen = self._by_formula(cells, inside)
        # A figure that also differs elsewhere has a fault of its own, which may be all there is.
        if not chosen and not (0 in inside and formula_of(name, self.paired.variables)):
            chosen = _beyond_chance(cells, inside, moved)
        return self._blame(cells, chosen, sources)

    def by_dependence(self, cells: Cells) -> Outcome:
        """Where both sides make this variable from a near one that differs, in the same way."""
        name, order = cells.variable.key, list(self.unequal)
        if len(cells.pairs.values) > _MAX_TRANSITIONS:
            return [], cells
        at = order.index(name)
        near = order[max(0, at - _NEIGHBOURS) : at] + order[at + 1 : at + 1 + _NEIGHBOURS]
        for source in dict.fromkeys(sources_of(name, self.unequal) + near):
            if self._leads_to(source, name) or not all(
                map(self._mask(source).__getitem__, cells.rows)
            ):
                continue
            if name in sources_of(source, order):  # SEX never follows from SEXN.
                continue
            # Of two variables that determine each other, the later is the derived one.
            if order.index(source) > at:
                pairs = self.unequal[source].pairs.values
                if len(pairs) <= len(cells.pairs.values) and source not in sources_of(name, order):
                    continue
            if _determines(self.paired, source, cells):
                return self._blame(cells, b"\1" * len(cells), [source])
        return [], cells

    def _baseline(self, cells: Cells, source: str) -> Outcome:
        """A baseline follows its source's value in one of the subject's rows, or another flag."""
        paired = self.paired
        group = [n for n in ("USUBJID", "PARAMCD") if n in paired.variables]
        found: list[Diagnosis] = []
        for origin in (source, "ABLFL") if group and source in paired.variables else ():
            if not cells or origin not in self.unequal:
                continue
            if origin == source:
                moved = set(self._marks(self.unequal[origin], group))
                chosen = bytes(map(moved.__contains__, self._marks(cells, group)))
            else:
                ours, theirs = (_flagged(s, group, source) for s in (paired.base, paired.other))
                chosen = bytes(
                    base in ours.get(key, [None]) and other in theirs.get(key, [None])
                    for key, (base, other) in self._marks(cells, group)
                )
            explained, cells = cells.split(chosen)
            if explained:
                self._blames.setdefault(cells.variable.key, set()).add(origin)
            text = f"follows from the difference in {origin} at the subject's baseline"
            found.append(Diagnosis(CauseKind.KNOCK_ON, text, explained))
        return found, cells

    def _marks(self, cells: Cells, group: Sequence[str]) -> Iterable[tuple[_Key, Pair]]:
        keys = zip(*self.paired.base.at(cells.rows).keys(group), strict=True)
        return zip(keys, cells.pairs, strict=True)

    def _by_formula(self, cells: Cells, inside: Mask) -> Mask:
        """The cells that each side derives rightly from its own inputs, if either does so."""
        known = formula_of(cells.variable.key, self.paired.variables)
        if known is None:
            return b""
        formula, inputs = known
        view = self.paired.at(cells.rows)
        names = (cells.variable.key, *inputs)
        ours, theirs = (
            zip_columns(list(side.columns(names))).mask(lambda row: _fits(formula, *row))
            for side in (view.base, view.other)
        )
        n_fitting = max(sum(map(min, inside, side)) for side in (ours, theirs))
        return bytes(map(min, inside, ours, theirs)) if n_fitting >= 0.8 * inside.count(1) else b""

    def _blame(self, cells: Cells, chosen: Mask, sources: Sequence[str]) -> Outcome:
        if 1 not in chosen:
            return [], cells
        explained, rest = cells.split(chosen)
        guilty = [n for n in sources if any(map(self._mask(n).__getitem__, explained.rows))]
        # PCHG follows from BASE, not also from CHG, which itself follows from BASE.
        guilty = [n for n in guilty if not self._blames.get(n, set()).intersection(guilty)]
        self._blames.setdefault(cells.variable.key, set()).update(guilty)
        just = "just" if len(explained) == self._union(guilty).count(1) else "only"
        text = f"differs {just} where {listed(guilty, last='or')} does"
        return [Diagnosis(CauseKind.KNOCK_ON, text, explained)], rest

    def _leads_to(self, name: str, source: str) -> bool:
        return name == source or any(self._leads_to(n, source) for n in self._blames.get(name, ()))

    def _mask(self, name: str) -> Mask:
        if name not in self._masks:
            self._masks[name] = mask_of(self.unequal[name].rows, len(self.paired))
        return self._masks[name]

    def _union(self, names: Iterable[str]) -> Mask:
        bits = 0
        for name in names:
            bits |= int.from_bytes(self._mask(name))
        return bits.to_bytes(len(self.paired))


def _flagged(rows: Rows, group: Sequence[str], source: str) -> dict[_Key, list[Value]]:
    """Each group's values on the rows that one side flags as baseline."""
    flagged = rows.at(rows_of(rows.column("ABLFL").mask(lambda flag: flag == "Y")))
    found: dict[_Key, list[Value]] = {}
    for *key, value in zip(*flagged.keys([*group, source]), strict=True):
        found.setdefault(tuple(key), []).append(value)
    return found


def _beyond_chance(cells: Cells, inside: Mask, moved: Mask) -> Mask:
    """The cells in rows where a source differs, if so many would hardly lie there by chance."""
    n_inside, n_moved = inside.count(1), moved.count(1)
    share = n_moved / len(moved)
    if n_inside == len(cells) == n_moved < len(moved) or _rare(
        len(cells), n_inside, n_inside, share
    ):
        return inside
    # ADURU is recoded in most rows, but blank just where ADURN is.
    outside = set(cells.split(inside)[1].pairs.values)
    whole = cells.pairs.mask(lambda pair: pair not in outside)
    n_pairs = len(cells.pairs.values)
    return whole if _rare(n_pairs, n_pairs - len(outside), whole.count(1), share) else b""


def _rare(n: int, k: int, n_cells: int, share: float) -> bool:
    """Whether k of n things, with `n_cells` in all, would rarely lie in a share of the rows."""
    ways = math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
    return ways + n_cells * math.log(share) < math.log(_CHANCE)


def _fits(formula: Formula, value: Value, first: Value, second: Value) -> bool:
    if not (isinstance(first, float) and isinstance(second, float)):
        return is_missing(value)
    try:
        expected = formula(first, second)
    except ArithmeticError:
        return is_missing(value)
    if not isinstance(value, float):
        return False
    gap = abs(value - expected)
    return gap <= 1e-9 * (1 + abs(value)) or gap <= 0.5001 * 10.0 ** -max(1, places(value))


def _determines(paired: Paired, source: str, cells: Cells) -> bool:
    """Whether one rule gives the variable from the source on both sides, and was seen in use."""
    for view in (paired.sample, paired):
        ours, theirs = (
            set(zip_columns([side.column(source), side.column(cells.variable.key)]).values)
            for side in (view.base, view.other)
        )
        both = ours | theirs
        if len({value for value, _ in both}) < len(both):
            return False
    blank = {(None, None)}
    if len(ours) * 2 <= len(paired) and (theirs - blank <= ours or ours - blank <= theirs):
        return True
    runs = runs_of({number: c for number, c in both if isinstance(number, float)})
    same_categories = {c for _, c in ours} == {c for _, c in theirs}
    return bool(runs and len(runs) > 1 and same_categories and len(both) >= 3 * len(runs))
