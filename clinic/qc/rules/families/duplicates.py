"""Rows that repeat another's keys, or all of its values."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

from clinic.datasets.column import Column, Mask, group_ids
from clinic.datasets.dataset import Dataset
from clinic.qc.rules.families.groups import crowded, key_names, neighbours
from clinic.qc.rules.masks import either, mask_of, repeated
from clinic.qc.rules.result import Reason
from clinic.qc.rules.scope import NotApplicableError, Outcomes, Scope, on_rows
from clinic.results import listed


@dataclass(frozen=True)
class Unique:
    keys: str
    #: A condition on the rows to check.
    where: str = ""
    #: Those rows in words, where a reader has to be told.
    among: str = ""
    #: A sponsor may mean to repeat the keys, so a dataset in which most rows do is left alone.
    customary: bool = False

    def statement(self) -> str:
        start = f"Among {self.among}, there" if self.among else "There"
        return f"{start} must be no duplicates of {key_names(self.keys)}."

    def run(self, scope: Scope) -> Outcomes:
        keys = scope.keys(self.keys)
        condition = scope.expression(self.where, {}) if self.where else None
        if self.where and condition is None:
            return
        chosen = condition.mask() if condition else either(*map(scope.filled, keys))
        suspects = scope.repeated(*(key for key in keys if key in self.keys.split()))
        rows, telling = _alike(scope.dataset, keys, [row for row in suspects if chosen[row]])
        if self.customary and rows.count(1) > max(chosen.count(1) / 2, 2):
            raise NotApplicableError(Reason.OTHER_DEFINITION)
        clause = f"{listed(keys)} {'are' if keys[1:] else 'is'} not unique"
        clause = f"Among {self.among}, {clause}" if self.among else clause
        first = ", ".join(scope.value(key, row) for row in telling[:1] for key in keys)
        more = " and more" * (rows.count(1) > len(telling))
        yield on_rows(rows, clause, keys, first + more, telling=telling)


@dataclass(frozen=True)
class NoCopies:
    def statement(self) -> str:
        return "No row may be a duplicate of another in every variable."

    def run(self, scope: Scope) -> Outcomes:
        dataset = scope.dataset
        first = scope.keys("USUBJID? PARAMCD? AVISIT?")
        likely = (*first, "ADT", "ATPT", "AVAL", "ABLFL")
        keys = [name for name in dataset.names if name in likely or name.endswith("SEQ")]
        # A few variables tell most rows apart. Only the rest need the other variables.
        suspects = scope.repeated(*first) if first else range(dataset.n_rows)
        for names in filter(None, (keys, dataset.names)):
            suspects = repeated(dataset.columns(names), suspects) if suspects else ()
        rows, telling = _alike(dataset, dataset.names, suspects)
        yield on_rows(rows, "Every value is the same as another row's", keys, telling=telling)


def _alike(dataset: Dataset, names: Sequence[str], rows: Sequence[int]) -> tuple[Mask, list[int]]:
    """Those of `rows` that agree with another of them in `names`, and some that do so together."""
    if not rows or not names:
        return bytes(dataset.n_rows), []
    ids = group_ids(dataset.take(rows).columns(names))
    groups = Column(range(len(ids.values)), ids.codes)
    alike = crowded(groups, b"\1" * len(rows))
    telling = [rows[index] for index in neighbours(groups, alike)]
    return mask_of(compress(rows, alike), dataset.n_rows), telling
