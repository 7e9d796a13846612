"""Rules about rows that share a key, such as one-to-one pairs."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import compress

from clinic.datasets.column import Column, Mask, rows_of, zip_columns
from clinic.datasets.values import is_missing
from clinic.qc.findings import MAX_EXAMPLES
from clinic.qc.rules.masks import among, every
from clinic.qc.rules.scope import Fault, Outcomes, Scope
from clinic.results import counted, listed


def key_names(keys: str) -> str:
    names = keys.replace("?", "").split()
    return listed(names, limit=len(names))


def spread(groups: Column[int], rows: Mask) -> Mask:
    """All rows of the groups that hold any of `rows`."""
    return among(groups, compress(groups.codes, rows))


def crowded(groups: Column[int], rows: Mask) -> Mask:
    """Those of `rows` that share their group with another of them."""
    sizes = bytearray(len(groups.values))
    for group in compress(groups.codes, rows):
        sizes[group] += sizes[group] < 2
    return every(rows, groups.mask(lambda group: sizes[group] > 1))


def neighbours(groups: Column[int], rows: Mask) -> list[int]:
    """Examples that show the rows of one group side by side."""
    if 1 not in rows:
        return []
    return rows_of(every(rows, among(groups, [groups[rows.index(1)]])))[:MAX_EXAMPLES]


@dataclass(frozen=True)
class OneToOne:
    """One direction of a pair. Rows on which either of the two is blank are left out."""

    one: str
    per: str
    within: str = ""

    def statement(self) -> str:
        start = f"Within {key_names(self.within)}, each" if self.within else "Each"
        return f"{start} value of {self.per} must go with only one value of {self.one}."

    def run(self, scope: Scope) -> Outcomes:
        for one, per in scope.resolve(self.one, self.per):
            within = scope.keys(self.within)
            values, groups = scope.dataset.column(one), scope.groups(*within, per)
            if len(values.values) <= 1 or values.codes == groups.codes:
                yield None
                continue
            triples = zip_columns([groups, scope.dataset.column(per), values])
            partners: defaultdict[Hashable, list[int]] = defaultdict(list)
            for code, (group, *pair) in enumerate(triples.values):
                if not any(map(is_missing, pair)):
                    partners[group].append(code)
            clashes = [codes for codes in partners.values() if codes[1:]]
            codes = Column(range(len(triples.values)), triples.codes)
            yield _clash(scope, one, per, within, codes, clashes) if clashes else None


def _clash(
    scope: Scope,
    one: str,
    per: str,
    within: Sequence[str],
    pairs: Column[int],
    clashes: list[list[int]],
) -> Fault:
    """Each clash is the `pairs` that share one value of `per`."""
    sizes = pairs.counts()
    first_row = dict(zip(reversed(pairs.codes), reversed(range(len(pairs))), strict=True))
    for clash in clashes:
        clash.sort(key=lambda pair: -sizes[pair])

    def place(clash: list[int]) -> str:
        row = first_row[clash[0]]
        context = ", ".join(f"{name} {scope.value(name, row)}" for name in within)
        return f"{per} {scope.value(per, row)}{f' (of {context})' if context else ''}"

    # The clash to tell of is the most lopsided, where the wrong row is easiest to see.
    shown = max(clashes, key=lambda clash: sizes[clash[0]] / sizes[clash[-1]])
    partners = (f"{scope.value(one, first_row[p])} ({counted(sizes[p], 'row')})" for p in shown)
    more = f". So it is with {counted(len(clashes) - 1, 'more value')} of {per}" * bool(clashes[1:])
    return Fault(
        f"{place(shown)} goes with more than one {one}: {listed(partners, limit=4)}{more}.",
        (one, per),
        among(pairs, (pair for clash in clashes for pair in clash)),
        odd_rows=among(pairs, (pair for clash in clashes for pair in clash[1:])),
        telling=[first_row[pair] for pair in reversed(shown)],
    )
