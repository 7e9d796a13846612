"""Lines among a CSV's rows that are no data: labels, totals and notes.

Read as a row, each would put a wrong count or mean before the user. None is dropped either,
since that would be a guess.
"""

import re
from collections.abc import Sequence

from clinic.datasets.spellings import NumberSpelling

_TOTAL = re.compile(r"(grand )?totals?:?|sum|mean|average|合计|总计|合計", re.IGNORECASE)


def extra_line(
    names: Sequence[str], first: Sequence[str], second: Sequence[str], last: Sequence[str]
) -> tuple[int, str] | None:
    """The first row (0) or the last (-1) of a subjects' dataset if it is no data, with why."""
    keys = [name.upper() for name in names]
    if "USUBJID" not in keys:  # Any other CSV, such as a table's results, may end in a total.
        return None
    subject = keys.index("USUBJID")
    if _is_labels(first, second, subject):
        return 0, "labels or units under the variable names"
    filled = [cell.strip() for cell in last if cell.strip()]
    if _TOTAL.fullmatch(filled[0]) and last[subject].strip() in ("", filled[0]):
        return -1, "a row of totals"
    if len(names) > 2 and filled == [last[0].strip()] and " " in filled[0] and " " not in first[0]:
        return -1, "a note under the data"
    return None


def _is_labels(first: Sequence[str], second: Sequence[str], subject: int) -> bool:
    """The first row has no subject and no number, and has words above the second's numbers."""
    is_number = NumberSpelling(".").matches
    return (
        not re.search(r"\d", first[subject])
        and re.search(r"\d", second[subject]) is not None
        and not any(re.match(r"\s*-?\d", cell) for cell in first)
        and any(
            above.strip() not in ("", ".", "NA") and is_number(below.strip())
            for above, below in zip(first, second, strict=True)
        )
    )
