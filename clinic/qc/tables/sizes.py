"""With no shell: find the population of ADSL that a table's Ns count."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from clinic.datasets.column import rows_of
from clinic.datasets.dataset import Dataset
from clinic.datasets.values import is_missing, show
from clinic.expr import compile_expression
from clinic.qc.tables.cohort import Arm, subjects_of
from clinic.qc.tables.columns import find_arm
from clinic.qc.tables.figures import Figure
from clinic.qc.tables.labels import Stat
from clinic.qc.tables.populations import flags_in, flags_of, treatments_of
from clinic.qc.tables.results import Cause
from clinic.qc.tables.tally import Place, Tally
from clinic.settings.tables import TableSettings

_Names = tuple[str, ...]


@dataclass(frozen=True)
class CheckedSizes:
    #: ADSL's count for each N that could be checked.
    arms: Mapping[_Names, int]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Count:
    population: str
    variable: str
    #: The rows of ADSL in each printed column.
    rows: Mapping[_Names, list[int]]

    def __str__(self) -> str:
        return f"{self.population or 'all of ADSL'}, by {self.variable}"


def check_sizes(
    sizes: Mapping[_Names, tuple[Place, Figure]],
    titles: Sequence[str],
    adsl: Dataset,
    entry: TableSettings,
    tally: Tally,
) -> CheckedSizes | None:
    """All Ns must be of one population. Of those that fit best, the one in the titles is taken."""
    subjects, named = subjects_of(adsl), next(iter(flags_in(titles)), None)
    flags = sorted(flags_of(adsl), key=lambda flag: flag != named)
    populations = [entry.population] if entry.population else [*(f"{f} = 'Y'" for f in flags), ""]
    counts = [
        count
        for variable in ([entry.columns] if entry.columns else treatments_of(adsl))
        for count in _counts(list(sizes), adsl, variable, populations)
    ]
    if not counts:
        return None

    def fit(count: _Count) -> int:
        return sum(sizes[names][1].shows(len(rows)) for names, rows in count.rows.items())

    best = max(counts, key=lambda count: (fit(count), len(count.rows)))
    notes = [f"The Ns were checked against {best}."]
    if named in flags and not entry.population and not best.population.startswith(named or ""):
        notes.append(f"The titles suggest {named}, whose counts are not these Ns.")
    for names, rows in best.rows.items():
        place, figure = sizes[names]
        if not figure.shows(len(rows)):
            other = next(
                (c for c in counts if names in c.rows and figure.shows(len(c.rows[names]))), None
            )
            why = (None, f"No population of ADSL has this count. The other Ns best fit {best}.")
            is_same = other is None or other.variable == best.variable
            cause = Cause.OTHER_POPULATION if is_same else Cause.OTHER_TREATMENT
            explained = (cause, f"It is the count of {other}.") if other else why
            behind = sorted(show(subjects[row]) for row in rows)
            tally.mismatch(
                place, Stat.N.value, figure, str(len(rows)), explained, f"ADSL: {best}", behind
            )
    return CheckedSizes({names: len(rows) for names, rows in best.rows.items()}, tuple(notes))


def _counts(
    columns: Sequence[_Names], adsl: Dataset, variable: str, populations: Sequence[str]
) -> list[_Count]:
    """The total is left to the check that it is the sum of the arms."""
    column = adsl.column(variable)
    groups = {
        Arm((show(value),), (show(value),)): rows
        for value, rows in zip(column.values, column.groups(), strict=True)
        if not is_missing(value)
    }
    arms = {names: arm for names in columns if (arm := find_arm(names, list(groups)))}
    counts = []
    for text in populations if arms else ():
        chosen = set(rows_of(compile_expression(text, adsl).mask()) if text else range(adsl.n_rows))
        rows = {names: [r for r in groups[arm] if r in chosen] for names, arm in arms.items()}
        counts.append(_Count(text, variable.upper(), rows))
    return counts
