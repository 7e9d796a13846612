"""Rules about rows that share a key: one-to-one pairs, unique keys and baselines."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

from clinic.datasets.column import Column, Mask, group_ids, rows_of
from clinic.datasets.values import Value, is_missing
from clinic.qc.findings import MAX_EXAMPLES, Shown, listed
from clinic.qc.rules.scope import (
    Fault,
    Outcomes,
    Scope,
    either,
    every,
    inverse,
    mask_of,
    on_rows,
    where,
)
from clinic.results import counted


def _names(keys: str) -> str:
    return listed(keys.replace("?", "").split())


def _spread(groups: Column[int], rows: Mask) -> Mask:
    """All rows of the groups that hold any of `rows`."""
    return groups.mask(set(compress(groups.codes, rows)).__contains__)


def _crowded(groups: Column[int], rows: Mask) -> Mask:
    """Those of `rows` that share their group with another of them."""
    sizes = bytearray(len(groups.values))
    for group in compress(groups.codes, rows):
        sizes[group] += sizes[group] < 2
    return every(rows, groups.mask(lambda group: sizes[group] > 1))


def _neighbours(groups: Column[int], rows: Mask) -> list[int]:
    """Examples that show the rows of one group side by side."""
    group = groups[rows.index(1)]
    return rows_of(every(rows, groups.mask(group.__eq__)))[:MAX_EXAMPLES]


def _differ(a: Value, b: Value) -> bool:
    """Both have a value, and it is not the same, give or take the noise of storage."""
    if isinstance(a, float) and isinstance(b, float):
        return not math.isclose(a, b, rel_tol=1e-9)
    return not is_missing(a) and not is_missing(b) and a != b


@dataclass(frozen=True)
class OneToOne:
    """One direction of a pair. Rows on which either of the two is blank are left out."""

    one: str
    per: str
    within: str = ""

    def statement(self) -> str:
        start = f"Within {_names(self.within)}, each" if self.within else "Each"
        return f"{start} value of {self.per} must go with only one value of {self.one}."

    def run(self, scope: Scope) -> Outcomes:
        for one, per in scope.resolve(self.one, self.per):
            within = scope.keys(self.within)
            values, groups = scope.dataset.column(one), scope.groups(*within, per)
            if len(values.values) <= 1 or values.codes == groups.codes:
                yield None
                continue
            filled = every(scope.filled(one), scope.filled(per))
            # A dict keeps one value for each group. Any row that differs from it shows a clash.
            kept = dict(compress(zip(groups.codes, values.codes, strict=True), filled))
            strays = bytes(map(int.__ne__, map(kept.get, groups.codes, values.codes), values.codes))
            strays = every(strays, filled)
            if 1 in strays:
                rows = every(_spread(groups, strays), filled)
                yield self._fault(scope, one, per, within, groups, rows)
            else:
                yield None

    @staticmethod
    def _fault(
        scope: Scope, one: str, per: str, within: Sequence[str], groups: Column[int], rows: Mask
    ) -> Fault:
        pairs = group_ids([groups, scope.dataset.column(one)])
        sizes, first_rows = [0] * len(pairs.values), {}
        for row in compress(range(len(rows)), rows):
            first_rows.setdefault(pairs.codes[row], row)
            sizes[pairs.codes[row]] += 1
        clashes = defaultdict(list)
        for pair in sorted(first_rows, key=lambda pair: -sizes[pair]):
            clashes[groups[first_rows[pair]]].append(pair)
        usual = {pairs.values[clash[0]] for clash in clashes.values()}

        # The example is chosen by its values, so that the order of the rows does not matter.
        def place(clash: list[int]) -> str:
            row = first_rows[clash[0]]
            context = ", ".join(f"{name} {scope.value(name, row)}" for name in within)
            return f"{per} {scope.value(per, row)}{f' (of {context})' if context else ''}"

        shown = min(clashes.values(), key=place)
        partners = listed(
            (f"{scope.value(one, first_rows[p])} ({counted(sizes[p], 'row')})" for p in shown),
            limit=4,
        )
        more = f", and {counted(len(clashes) - 1, 'more value')} of {per} likewise"
        return Fault(
            f"{place(shown)} goes with more than one {one}: {partners}{more * (len(clashes) > 1)}.",
            (one, per),
            rows,
            odd_rows=every(rows, inverse(pairs.mask(usual.__contains__))),
            telling=[first_rows[pair] for pair in reversed(shown)],
        )


@dataclass(frozen=True)
class Unique:
    keys: str

    def statement(self) -> str:
        return f"No two rows may share {_names(self.keys)}."

    def run(self, scope: Scope) -> Outcomes:
        keys = scope.keys(self.keys)
        groups = scope.groups(*keys)
        rows = _crowded(groups, either(*map(scope.filled, keys)))
        telling = _neighbours(groups, rows) if 1 in rows else ()
        yield on_rows(rows, f"The same {listed(keys)} stands", keys, telling=telling)


@dataclass(frozen=True)
class NoCopies:
    def statement(self) -> str:
        return "No two rows may be the same in every variable."

    def run(self, scope: Scope) -> Outcomes:
        dataset = scope.dataset
        likely = ("USUBJID", "PARAMCD", "ADT", "AVISIT", "ATPT", "AVAL")
        names = sorted(dataset.names, key=lambda n: n not in likely and not n.endswith("SEQ"))
        # A few variables tell most rows apart. Only the rest need the other variables.
        suspects: Sequence[int] = range(dataset.n_rows)
        groups = Column.constant(0, dataset.n_rows)
        for start in range(0, len(names), len(likely)):
            if not suspects:
                break
            columns = dataset.columns(names[start : start + len(likely)])
            if len(suspects) < dataset.n_rows:
                columns = [column.take(suspects) for column in columns]
            ids = group_ids([groups, *columns])
            groups = Column(range(len(ids.values)), ids.codes)
            kept = (
                rows_of(_crowded(groups, b"\1" * len(groups))) if len(ids.values) < len(ids) else []
            )
            suspects, groups = [suspects[index] for index in kept], groups.take(kept)
        telling = [row for row, group in zip(suspects, groups, strict=True) if group == groups[0]]
        rows = mask_of(suspects, dataset.n_rows)
        yield on_rows(rows, "Every value is the same as another row's", (), telling=telling)


@dataclass(frozen=True)
class _Baseline:
    by: str
    #: What the rule asks of BASETYPE: `absent`, `present`, `filled` or `blank` on the row, or `any`.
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
        return f"{self._start()} each {_names(self._keys())} at most one row may have ABLFL = 'Y'."

    def run(self, scope: Scope) -> Outcomes:
        if found := self._groups(scope):
            rows = _crowded(*found)
            telling = _neighbours(found[0], rows) if 1 in rows else ()
            clause = f"The same {listed(scope.keys(self._keys()))} have more than one baseline"
            yield on_rows(rows, f"{clause} (ABLFL = 'Y')", ["ABLFL"], telling=telling)


@dataclass(frozen=True, kw_only=True)
class HasBaseline(_Baseline):
    variable: str

    def statement(self) -> str:
        keys = _names(self._keys())
        return f"{self._start()} each {keys} with a {self.variable}, a row must have ABLFL = 'Y'."

    def run(self, scope: Scope) -> Outcomes:
        if self.variable in scope.dataset and (found := self._groups(scope)):
            rows = every(scope.filled(self.variable), inverse(_spread(*found)))
            detail = f"no row of the same {listed(scope.keys(self._keys()))} has ABLFL = 'Y'"
            clause = f"{self.variable} has a value but no baseline record"
            yield on_rows(rows, clause, [self.variable, "ABLFL"], detail)


@dataclass(frozen=True, kw_only=True)
class FromBaseline(_Baseline):
    variable: str
    source: str

    def statement(self) -> str:
        return (
            f"{self._start()} each {_names(self._keys())}, {self.variable} must be the "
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
            yield on_rows(where(_differ, own, expected), clause, [name], beside=beside)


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
            rows = every(_spread(groups, filled), inverse(filled))
            if self.having:
                rows = every(rows, _spread(groups, either(*map(scope.filled, self.having.split()))))
            others = f"other rows{f' of the same {self.by}' if self.by else ''} have one"
            yield on_rows(rows, "BASETYPE is blank", ["BASETYPE"], others)
