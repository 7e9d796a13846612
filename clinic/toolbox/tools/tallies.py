"""`records(ADAE, AESER = 'Y')` in a filter: how many such records the subject has.

Each becomes a column of ADSL, so the expression language needs to know nothing of it.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from clinic.datasets.column import Column
from clinic.datasets.dataset import Dataset, Source, Variable
from clinic.datasets.values import Value, VarType
from clinic.errors import ClinicError

TALLY = "N_RECORDS"
MAX_TALLIES = 8

_MARK = r"""(?i)'[^']*'|"[^"]*"|\brecords\s*\(|[()]"""


@dataclass(frozen=True)
class Tally:
    dataset: str
    where: str


def split_tallies(text: str) -> tuple[str, dict[str, Tally]]:
    """The text with a variable's name in the place of each tally, and the tallies by name."""
    tallies: dict[str, Tally] = {}
    kept, done, depth, start = "", 0, 0, 0
    for mark in re.finditer(_MARK, text):
        if mark[0][0] in "rR":
            if depth or len(tallies) == MAX_TALLIES:
                raise ClinicError(
                    f"A filter may use records() {MAX_TALLIES} times, and not inside another."
                )
            kept, start, depth = kept + text[done : mark.start()], mark.end(), 1
        elif depth and mark[0] in "()":
            depth += 1 if mark[0] == "(" else -1
            if not depth:
                dataset, _, where = text[start : mark.start()].partition(",")
                name = TALLY + "_" * len(tallies)
                tallies[name] = Tally(dataset.strip(), where)
                kept, done = f"{kept} {name} ", mark.end()
    if depth:
        raise ClinicError("records( is not closed. Write records(ADAE, AESER = 'Y') >= 1.")
    return kept + text[done:], tallies


def with_columns(dataset: Dataset, columns: Mapping[str, Column[Value]]) -> Dataset:
    added = tuple(Variable(name, VarType.NUM) for name in columns)
    return replace(dataset, variables=dataset.variables + added, source=_Wider(dataset, columns))


class _Wider(Source):
    def __init__(self, dataset: Dataset, added: Mapping[str, Column[Value]]) -> None:
        self.dataset = dataset
        self.added = added

    def read(self, variables: Sequence[Variable]) -> list[Column[Value]]:
        keys = [variable.key for variable in variables]
        return [self.added[k] if k in self.added else self.dataset.column(k) for k in keys]
