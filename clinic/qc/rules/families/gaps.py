"""Values that are blank where the rows around them show that one is due."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import compress

from clinic.datasets.values import show
from clinic.qc.rules.masks import among, either, every, inverse
from clinic.qc.rules.scope import Outcomes, Scope, on_rows
from clinic.results import listed

# Rows of such a visit may lie on either side of the baseline.
_NO_VISIT = re.compile("^$|unsched|screen|base|pre|run", re.IGNORECASE)
_FILLED_FOR_EACH_BLANK = 2


@dataclass(frozen=True)
class InPopulation:
    variables: str
    flags: str

    def statement(self) -> str:
        names, flags = listed(self.variables.split()), listed(self.flags.split(), "or")
        return f"Where {flags} is 'Y', {names} must not be missing."

    def run(self, scope: Scope) -> Outcomes:
        dataset = scope.dataset
        flags = {f: among(dataset.column(f), ["Y"]) for f in self.flags.split() if f in dataset}
        for name in self.variables.split():
            if flags and name in dataset:
                rows = every(inverse(scope.filled(name)), either(*flags.values()))
                cited = [flag for flag, chosen in flags.items() if 1 in every(rows, chosen)]
                clause = f"{name} is blank although {listed(cited, 'or')} is 'Y'"
                yield on_rows(rows, clause, [name, *cited])


@dataclass(frozen=True)
class AtVisit:
    """Which visits get a change from baseline is the sponsor's choice, but one for all subjects."""

    variable: str
    #: The rows on which the variable can be derived.
    where: str

    def statement(self) -> str:
        return (
            f"{self.variable} must not be missing where it can be derived, at a visit at which "
            "most subjects have one."
        )

    def run(self, scope: Scope) -> Outcomes:
        dataset, name = scope.dataset, self.variable
        if name not in dataset or (condition := scope.expression(self.where, {})) is None:
            return
        keys = scope.keys("PARAMCD AVISIT ATPT? APERIOD? DTYPE? BASETYPE? ANL01FL?")
        due = dataset.column("AVISIT").mask(lambda visit: not _NO_VISIT.search(show(visit)))
        if "ABLFL" in dataset:
            due = every(due, inverse(among(dataset.column("ABLFL"), ["Y"])))
        rows = every(due, inverse(scope.filled(name)))
        if 1 in rows:
            rows = every(rows, condition.mask())
        if 1 in rows:
            visits = scope.groups(*keys)
            filled = Counter(compress(visits.codes, every(due, scope.filled(name))))
            blank = Counter(compress(visits.codes, rows))
            usual = (v for v, n in blank.items() if filled[v] >= _FILLED_FOR_EACH_BLANK * n)
            rows = every(rows, among(visits, usual))
        clause = f"{name} is blank although {listed(condition.variables)} have values"
        yield on_rows(rows, clause, [name, *condition.variables], "the visit's other rows have one")
