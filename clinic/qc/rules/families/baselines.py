"""Baseline records, and the values that are carried from them."""

import math
from dataclasses import dataclass
from operator import ne

from clinic.datasets.column import Column, Mask, rows_of
from clinic.datasets.values import Value, is_missing
from clinic.qc.findings import Shown
from clinic.qc.rules.families.groups import crowded, key_names, neighbours, spread
from clinic.qc.rules.masks import either, every, inverse, mask_of
from clinic.qc.rules.scope import Outcomes, Scope, on_rows
from clinic.results import listed


def _differ(a: Value, b: Value) -> bool:
    """Both have a value, and it is not the same, give or take the noise of storage."""
    if isinstance(a, float) and isinstance(b, float):
        return not math.isclose(a, b, rel_tol=1e-9)
    return not is_missing(a) and not is_missing(b) and a != b


@dataclass(frozen=True)
class _Baseline:
    by: str
    #: What the rule asks of BASETYPE: `absent`, `present`, or `filled` or `blank` on the row.
    basetype: str = "any"

    def _keys(self) -> str:
        return self.by if self.basetype in ("any", "absent") else f"{self.by} BASETYPE"

    def _start(self) -> str:
        return "For" if self.basetype == "any" else f"Where BASETYPE is {self.basetype}, for"

    def _groups(self, scope: Scope) -> tuple[Column[int], Mask] | None:
        """The groups and their baseline rows, or None where the rule does not apply."""
        dataset = scope.dataset
        if "ABLFL" not in dataset or (self.basetype == "absent" and "BASETYPE" in dataset):
            return None
        flagged = dataset.column("ABLFL").mask(lambda flag: flag == "Y")
        if self.basetype in ("filled", "blank"):
            typed = scope.filled("BASETYPE")
            flagged = every(flagged, typed if self.basetype == "filled" else inverse(typed))
        return scope.groups(*scope.keys(self._keys())), flagged


@dataclass(frozen=True)
class OneBaseline(_Baseline):
    def statement(self) -> str:
        return (
            f"{self._start()} each {key_names(self._keys())} at most one row may have ABLFL = 'Y'."
        )

    def run(self, scope: Scope) -> Outcomes:
        if found := self._groups(scope):
            rows = crowded(*found)
            telling = neighbours(found[0], rows)
            clause = f"The same {listed(scope.keys(self._keys()))} have more than one baseline"
            yield on_rows(rows, f"{clause} (ABLFL = 'Y')", ["ABLFL"], telling=telling)


@dataclass(frozen=True, kw_only=True)
class HasBaseline(_Baseline):
    variable: str

    def statement(self) -> str:
        keys = key_names(self._keys())
        return f"{self._start()} each {keys} with a {self.variable}, a row must have ABLFL = 'Y'."

    def run(self, scope: Scope) -> Outcomes:
        if self.variable in scope.dataset and (found := self._groups(scope)):
            rows = every(scope.filled(self.variable), inverse(spread(*found)))
            keys = scope.keys(self._keys())
            detail = f"no row of the same {listed(keys)} has ABLFL = 'Y'"
            clause = f"{self.variable} has a value but no baseline record"
            yield on_rows(rows, clause, [self.variable, "ABLFL"], detail, keys=keys)


@dataclass(frozen=True, kw_only=True)
class FromBaseline(_Baseline):
    variable: str
    source: str

    def statement(self) -> str:
        return (
            f"{self._start()} each {key_names(self._keys())}, {self.variable} must be the "
            f"{self.source} of the row with ABLFL = 'Y'."
        )

    def run(self, scope: Scope) -> Outcomes:
        for name, source in scope.resolve(self.variable, self.source):
            if (found := self._groups(scope)) is None:
                return
            groups, flagged = found
            own, values = scope.dataset.columns([name, source])
            baselines: list[Value] = [None] * len(groups.values)
            for row in rows_of(flagged):
                # Of two baseline rows, which is another rule's fault, the one that was used counts.
                if baselines[groups[row]] is None or values[row] == own[row]:
                    baselines[groups[row]] = values[row]
            expected = groups.recode(baselines)
            clause = f"{name} is not the {source} of the baseline record"
            beside = {f"baseline {source}": Shown(expected)}
            unequal = rows_of(every(bytes(map(ne, own, expected)), scope.filled(name)))
            rows = mask_of((row for row in unequal if _differ(own[row], expected[row])), len(own))
            yield on_rows(rows, clause, [name], beside=beside)


@dataclass(frozen=True)
class BaselineType:
    by: str = ""
    #: Only the groups in which one of these variables has a value count.
    having: str = ""

    def statement(self) -> str:
        group = f"of a {self.by}" if self.by else "of the dataset"
        having = f" that has a {listed(self.having.split(), 'or')}" if self.having else ""
        return f"BASETYPE must have a value on all rows {group}{having}, or on none."

    def run(self, scope: Scope) -> Outcomes:
        if "BASETYPE" in scope.dataset:
            groups, filled = scope.groups(*scope.keys(self.by)), scope.filled("BASETYPE")
            rows = every(spread(groups, filled), inverse(filled))
            if self.having:
                rows = every(rows, spread(groups, either(*map(scope.filled, self.having.split()))))
            others = f"other rows{f' of the same {self.by}' if self.by else ''} have one"
            yield on_rows(rows, "BASETYPE is blank", ["BASETYPE"], others)
