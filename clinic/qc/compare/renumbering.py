"""Records that each side numbers in its own order, so that the key pairs each with a neighbour."""

from collections import Counter
from collections.abc import Sequence

from clinic.qc.compare.cells import Cells, Diagnosis
from clinic.qc.compare.matching import Matching, joint_ids, partners_of
from clinic.qc.compare.result import CauseKind
from clinic.qc.compare.rows import Rows, mask_of
from clinic.qc.compare.sides import blurred

#: Two values may have been swapped. In this many variables at once, the rows were.
_MIN_VARIABLES = 3


def renumbered(matching: Matching, unequal: Sequence[Cells]) -> tuple[list[Diagnosis], list[Cells]]:
    """The cells in rows that have a twin under another sequence number, and the rest."""
    paired = matching.paired
    *group, key = sorted(paired.keys, key=lambda name: name.endswith("SEQ")) or [""]
    if not key.endswith("SEQ") or len(unequal) < _MIN_VARIABLES:
        return [], list(unequal)
    positions = sorted({row for cells in unequal for row in cells.rows})
    view = paired.at(positions)
    ours, theirs = (
        Rows(rows.dataset, [*rows.numbers, *alone.numbers])
        for rows, alone in ((view.base, matching.only_base), (view.other, matching.only_other))
    )
    moved = [c.variable.key for c in unequal if _only_moved(c, ours, theirs)]
    if len(moved) < _MIN_VARIABLES:
        return [], list(unequal)
    columns = ([blurred(side.column(name)) for name in (*group, *moved)] for side in (ours, theirs))
    twins = zip(positions, partners_of(*joint_ids(*columns)), strict=False)
    chosen = mask_of((position for position, twin in twins if twin >= 0), len(paired))
    text = f"moved to another {key}, in rows that pair up without it. Choose other keys with --keys"
    found, rest = [], []
    for cells in unequal:
        if cells.variable.key in moved:
            explained, cells = cells.split(bytes(map(chosen.__getitem__, cells.rows)))
            found += [Diagnosis(CauseKind.KEY_CHANGED, text, explained)] if explained else []
        rest += [cells] if cells else []
    return found, rest


def _only_moved(cells: Cells, ours: Rows, theirs: Rows) -> bool:
    """Whether the two sides hold nearly the same values, whatever their rows."""
    base, other = (
        Counter(dict(zip(column.values, column.counts(), strict=True)))
        for column in (blurred(side.column(cells.variable.key)) for side in (ours, theirs))
    )
    return 10 * min((base - other).total(), (other - base).total()) < len(cells)
