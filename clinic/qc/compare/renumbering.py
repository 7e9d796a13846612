"""Records that each side numbers in its own order, so that the key pairs each with a neighbour."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from clinic.qc.compare.cells import Cells, Diagnosis
from clinic.qc.compare.matching import Matching, joint_ids, partners_of
from clinic.qc.compare.result import CauseKind
from clinic.qc.compare.rows import Paired, Rows, mask_of
from clinic.qc.compare.sides import blurred

#: Two values may have been swapped. In this many variables at once, the rows were.
_MIN_VARIABLES = 3


@dataclass(frozen=True)
class Renumbering:
    key: str
    #: The variables whose values only moved to other rows.
    moved: Sequence[str]
    #: Rows that differ or have no partner, each beside its twin under another number.
    twins: Paired

    def split(
        self, paired: Paired, unequal: Sequence[Cells]
    ) -> tuple[list[Diagnosis], list[Cells]]:
        """The unequal cells that this explains, and the rest."""
        twinned = mask_of(self.twins.base.numbers, paired.base.dataset.n_rows)
        chosen = bytes(map(twinned.__getitem__, paired.base.numbers))
        text = f"moved to another {self.key}, in rows that pair up without it. Try other --keys"
        found, rest = [], []
        for cells in unequal:
            if cells.variable.key in self.moved:
                explained, cells = cells.split(bytes(map(chosen.__getitem__, cells.rows)))
                found += [Diagnosis(CauseKind.KEY_CHANGED, text, explained)] if explained else []
            rest += [cells] if cells else []
        return found, rest


def find_renumbering(matching: Matching, unequal: Sequence[Cells]) -> Renumbering | None:
    paired = matching.paired
    *group, key = sorted(paired.keys, key=lambda name: name.endswith("SEQ")) or [""]
    if not key.endswith("SEQ") or key not in paired.variables or len(unequal) < _MIN_VARIABLES:
        return None
    positions = sorted({row for cells in unequal for row in cells.rows})
    view = paired.at(positions)
    ours, theirs = (
        Rows(rows.dataset, [*rows.numbers, *alone.numbers])
        for rows, alone in ((view.base, matching.only_base), (view.other, matching.only_other))
    )
    moved = [c.variable.key for c in unequal if _only_moved(c, ours, theirs)]
    if len(moved) < _MIN_VARIABLES:
        return None
    columns = ([blurred(side.column(name)) for name in (*group, *moved)] for side in (ours, theirs))
    partners = partners_of(*joint_ids(*columns))
    found = [row for row, partner in enumerate(partners) if partner >= 0]
    twins = replace(paired, base=ours.at(found), other=theirs.at([partners[row] for row in found]))
    return Renumbering(key, moved, twins) if found else None


def _only_moved(cells: Cells, ours: Rows, theirs: Rows) -> bool:
    """Whether the two sides hold nearly the same values, whatever their rows."""
    base, other = (
        Counter(dict(zip(column.values, column.counts(), strict=True)))
        for column in (blurred(side.column(cells.variable.key)) for side in (ours, theirs))
    )
    return 10 * min((base - other).total(), (other - base).total()) < len(cells)
