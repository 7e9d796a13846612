"""Gives each unequal cell one cause: the first that the data proves, or `unexplained`."""

from collections.abc import Callable, Sequence

from clinic.datasets.column import Column
from clinic.datasets.dataset import Dataset, Memory, Variable
from clinic.datasets.values import Value
from clinic.qc.compare.arithmetic import arithmetic
from clinic.qc.compare.boundary import boundary
from clinic.qc.compare.cells import Cells, Diagnosis, is_noise, unequal_cells
from clinic.qc.compare.knock_on import KnockOns
from clinic.qc.compare.result import SIDES, CauseKind
from clinic.qc.compare.rows import Paired, Rows
from clinic.qc.compare.spelling import Outcome, blanks, recode, spacing_and_case, truncation


def explain(paired: Paired, unequal: Sequence[Cells]) -> list[Diagnosis]:
    found: list[Diagnosis] = []
    left = {cells.variable.key: cells for cells in unequal}
    names = set(left)

    def attempt(cause: Callable[[Cells, Paired], Outcome]) -> None:
        for name, cells in list(left.items()):
            diagnoses, left[name] = cause(cells, paired)
            found.extend(diagnosis for diagnosis in diagnoses if diagnosis.cells)
            if not left[name]:
                del left[name]

    # A value that is only written otherwise changes nothing that is derived from it.
    attempt(spacing_and_case)
    attempt(truncation)
    knock_ons = KnockOns(paired, dict(left))
    attempt(lambda cells, _: knock_ons.by_convention(cells))
    attempt(lambda cells, _: knock_ons.by_dependence(cells))
    attempt(lambda cells, _: boundary(cells, paired, names))
    for cause in (blanks, arithmetic, recode):
        attempt(cause)
    text = "differs, with no cause that the data shows"
    return found + [Diagnosis(CauseKind.UNEXPLAINED, text, cells) for cells in left.values()]


def diagnose(
    base: Column[Value],
    other: Column[Value],
    variable: Variable,
    sides: tuple[str, str] = SIDES,
) -> list[Diagnosis]:
    """Why two columns of the same rows differ by more than noise. The largest cause is first."""
    ours, theirs = (
        Rows(Dataset(name, (variable,), len(column), Memory({variable.key: column})))
        for name, column in zip(sides, (base, other), strict=True)
    )
    paired = Paired(ours, theirs, {variable.key: variable}, sides=sides)
    unequal = (cells.split_by(is_noise)[1] for cells in unequal_cells(paired, paired.variables))
    found = explain(paired, [cells for cells in unequal if cells])
    return sorted(found, key=lambda diagnosis: -len(diagnosis.cells))
