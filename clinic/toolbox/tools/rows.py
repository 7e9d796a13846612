"""Single records, without the columns that identify people directly."""

from collections.abc import Sequence

from clinic.agent.facts import Fact
from clinic.agent.redaction import REMOVED
from clinic.agent.tools import ToolResult
from clinic.datasets.values import VarType, show, to_json
from clinic.errors import ClinicError
from clinic.report.answer import FOR_GROUP
from clinic.results import Json
from clinic.toolbox.tools.filters import filtered_on
from clinic.toolbox.tools.selection import Selection
from clinic.toolbox.workspace import Workspace

DEFAULT_ROWS = 20
MAX_ROWS = 200

# What tells one record from the next.
_NAMING = ("USUBJID", "PARAMCD", "AVISIT", "ATPT", "AEDECOD", "CMDECOD", "MHDECOD")
# What is shown as well, where no variable is asked for.
_TELLING = ("AVAL", "AVALC", "CHG", "CNSR", "ADT", "AESEV", "AESER", "ASTDT", "AENDT", "TRTA")
_OF_SUBJECTS = ("TRT01P", "AGE", "SEX", "RACE")


def look_up_rows(
    workspace: Workspace,
    dataset: str,
    where: str = "",
    among: str = "",
    variables: Sequence[str] = (),
    highest: str = "",
    lowest: str = "",
    limit: int = DEFAULT_ROWS,
) -> ToolResult:
    selection = Selection(workspace, dataset, where, among)
    rows, ranked = selection.rows, highest or lowest
    if ranked:
        rows = _ranked(selection, ranked, bool(highest), limit)
    shown = rows[: MAX_ROWS if ranked else min(limit, MAX_ROWS)]
    if len(shown) < len(rows):
        selection.notes.append(f"Only the first {len(shown)} of {len(rows):,} rows are shown.")
    names = _variables(selection, [*variables, ranked], filtered_on(where, among), len(rows))
    records: list[Json] = [
        {"row": row + 1, "values": _values(selection, names, row)} for row in shown
    ]
    what = "Subjects" if selection.frame is selection.adsl else "Records"
    facts = [selection.fact("n_rows", len(selection.rows), what, {"statistic": "matches"})]
    heading = f"{'Highest' if highest else 'Lowest'} {ranked.upper()}" if ranked else "Listing"
    for record in records:
        text = ", ".join(f"{name} = {_text(value)}" for name, value in record["values"].items())
        label = f"{heading} in {selection.text}{FOR_GROUP}row {record['row']}"
        key = f"{selection.frame.name.lower()}.row{record['row']}"
        facts.append(Fact(key, text, label, about={"statistic": "row"}))
        if len(records) == 1:
            facts += (
                Fact(f"{key}.{n.lower()}", v, f"{n}: {label}") for n, v in record["values"].items()
            )
    data = {
        "dataset": selection.frame.name.upper(),
        "rows": selection.text,
        "n_records": len(selection.rows),
        "records": records,
        "notes": selection.notes,
    }
    return ToolResult.success(data, facts + selection.note_facts())


def _ranked(selection: Selection, name: str, highest: bool, limit: int) -> list[int]:
    """The rows with the most extreme values, and those that tie with the last of them."""
    column = selection.column(name)
    if selection.variable(name).type is VarType.CHAR:
        raise ClinicError(f"{name.upper()} is text, so it has no highest or lowest value.")
    of_parameter = "PARAMCD" in selection.frame and not selection.workspace.twin(name)
    if of_parameter and len(selection.column("PARAMCD").take(selection.rows).values) > 1:
        raise ClinicError("Values of different parameters cannot be ranked. Name a PARAMCD.")
    sign = -1 if highest else 1
    pairs = sorted((sign * v, row) for row in selection.rows if isinstance(v := column[row], float))
    return [row for value, row in pairs if value <= pairs[:limit][-1][0]]


def _variables(
    selection: Selection, asked: list[str], filtered: list[str], n_rows: int
) -> list[str]:
    frame = selection.frame
    wanted = [selection.variable(name).key for name in asked if name]
    if not wanted and n_rows == 1:
        return list(frame.names)
    usual = _OF_SUBJECTS if frame is selection.adsl else _TELLING
    known = [name for name in filtered if name in frame or selection.workspace.twin(name)]
    others = [name for name in usual if name in frame and not asked[:-1]]
    names = [*(name for name in _NAMING if name in frame), *wanted, *known, *others]
    return list(dict.fromkeys(names if others or wanted else [*names, *frame.names[:8]]))


def _values(selection: Selection, names: list[str], row: int) -> Json:
    values: Json = {}
    for name in names:
        try:
            values[name] = to_json(selection.column(name)[row], selection.variable(name).kind)
        except PermissionError:
            values[name] = REMOVED
    return values


def _text(value: float | str | None) -> str:
    return "(missing)" if value is None else show(value).strip()
