"""Summary statistics, kept from mixing parameters or counting a subject once for each record."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from clinic.agent.facts import Fact
from clinic.agent.tools import ToolResult
from clinic.datasets.column import Column, zip_columns
from clinic.datasets.dataset import Variable
from clinic.datasets.values import Value, VarType, show
from clinic.errors import ClinicError
from clinic.qc.stats import Sample, fixed
from clinic.results import Json
from clinic.toolbox.tools.selection import Group, Selection, checked_unit
from clinic.toolbox.tools.survival import kaplan_meier_median
from clinic.toolbox.tools.tallies import TALLY
from clinic.toolbox.workspace import Workspace

#: Where subjects may not be singled out, a smaller group's statistics are their values.
MIN_SUBJECTS = 3

# Each statistic's name, and how many more decimals than the data it is shown with.
_STATISTICS = {
    "n": ("Values", None),
    "n_missing": ("Missing values", None),
    "mean": ("Mean", 1),
    "sd": ("SD", 2),
    "variance": ("Variance", 2),
    "se": ("SE", 2),
    "min": ("Minimum", None),
    "q1": ("Q1", 1),
    "median": ("Median", 1),
    "q3": ("Q3", 1),
    "max": ("Maximum", None),
    "sum": ("Sum", 0),
    "km_median": ("Kaplan-Meier median", 1),
}
_OF_DATES = ("n", "n_missing", "min", "max")
_USUAL = ("n", "mean", "sd", "min", "q1", "median", "q3", "max")
# These mean the same for every parameter.
_TIMING = r"\w*(DY|DT|DTM|TM|SEQ)|AVISITN|VISITNUM|ATPTN|PARAMN|APERIOD"


def summary_statistics(
    workspace: Workspace,
    dataset: str,
    variable: str,
    by: Sequence[str] = (),
    where: str = "",
    among: str = "",
    count: str | None = None,
    percentiles: Sequence[float] = (),
) -> ToolResult:
    selection = Selection(workspace, dataset, where, among)
    measured, column = selection.variable(variable), selection.column(variable)
    if measured.type is VarType.CHAR:
        raise ClinicError(f"{measured.key} is text, so it has no statistics. Use frequencies.")
    by = _with_parameter(selection, measured, [name.upper() for name in dict.fromkeys(by)])
    groups = selection.cut(selection.groups(by, selection.rows)) or [Group({}, (), [])]
    unit = [] if checked_unit(count) == "records" else _unit(selection, measured)
    if unit:
        groups = [replace(g, rows=_one_each(selection, unit, column, g.rows)) for g in groups]
        selection.text += ", taken once for each subject"
    if measured.key == TALLY:
        measured = replace(measured, label=f"{variable} per subject")
    _caution(selection, measured, column, groups, bool(unit))
    facts: list[Fact] = []
    rows: list[Json] = []
    for group in groups:
        values = column.take(group.rows)
        if not workspace.subject_level and 0 < (selection.subjects(group.rows) or 0) < MIN_SUBJECTS:
            selection.notes.append("A group with very few subjects is withheld.")
            continue
        statistics = _statistics(Sample.of(values), measured, percentiles)
        if measured.key == "AVAL" and "CNSR" in selection.frame:
            censoring = selection.column("CNSR").take(group.rows)
            statistics["km_median"] = kaplan_meier_median(values, censoring)
        rows.append({"values": group.values, **statistics})
        facts += _facts(selection, measured, group, statistics, _decimals(values))
    if len(rows) == len(groups) == 2 and len(by) == 1 and not {*by} & {"PARAMCD", "PARAM"}:
        facts += _difference(selection, measured, rows, _decimals(column.take(selection.rows)))
    data = {
        "dataset": selection.name.upper(),
        "variable": measured.key,
        "rows": selection.text,
        "groups": rows,
        "notes": list(dict.fromkeys(selection.notes)),
    }
    return ToolResult.success(data, facts + selection.note_facts())


def _with_parameter(selection: Selection, measured: Variable, by: list[str]) -> list[str]:
    """Values of different parameters are never pooled."""
    code = next((n for n in ("PARAMCD", "PARAM") if n in selection.frame), None)
    code = code or next((n for n in selection.frame.names if n.endswith("TESTCD")), None)
    general = selection.workspace.twin(measured.key) or re.fullmatch(_TIMING, measured.key)
    if code is None or general or {"PARAMCD", "PARAM", "PARAMN", code} & set(by):
        return by
    if len(selection.column(code).take(selection.rows).values) <= 1:
        return by
    selection.notes.append(f"{measured.key} is given for each {code}: parameters are not pooled.")
    return [code, *by]


def _unit(selection: Selection, measured: Variable) -> list[str]:
    """The variables for which a value stands once, if it is repeated on several records."""
    frame = selection.frame
    if "USUBJID" not in frame or frame is selection.adsl:
        return []
    if selection.workspace.twin(measured.key) or measured.key == TALLY:
        return ["USUBJID"]
    return [n for n in ("USUBJID", "BASETYPE") if n in frame] if measured.key == "BASE" else []


def _one_each(
    selection: Selection, unit: list[str], column: Column[Value], rows: Sequence[int]
) -> list[int]:
    same = zip_columns([selection.column(name).take(rows) for name in unit]).groups()
    return [next((rows[i] for i in at if column[rows[i]] is not None), rows[at[0]]) for at in same]


def _caution(
    selection: Selection, measured: Variable, column: Column[Value], groups: list[Group], once: bool
) -> None:
    """Say what a reader would otherwise assume wrongly."""
    frame, notes = selection.frame, selection.notes
    rows = [[row for row in group.rows if isinstance(column[row], float)] for group in groups]
    used = [row for part in rows for row in part]
    if not selection.rows:
        notes.append("No record meets the filter.")
    repeated = [part for part in rows if len(part) > (selection.subjects(part) or len(part))]
    if repeated and not measured.kind:
        apart = [n for n in ("AVISIT", "ATPT", "DTYPE", "ANL01FL") if n in frame]
        apart = [n for n in apart if any(len(frame.column(n).take(p).values) > 1 for p in repeated)]
        cure = f" They differ in {', '.join(apart)}: filter or group by that." * bool(apart)
        notes.append(f"Some subjects contribute several values, which are pooled.{cure}")
    if "DTYPE" in frame and not once and any(frame.column("DTYPE").take(used).values):
        notes.append("Derived records (DTYPE) are included.")
    if "CNSR" in frame and measured.key == "AVAL" and any(frame.column("CNSR").take(used).values):
        notes.append("Some times are censored, and only the Kaplan-Meier median allows for that.")


def _statistics(sample: Sample, measured: Variable, percentiles: Sequence[float]) -> Json:
    values = asdict(sample.summary())
    if measured.kind is None:
        values["variance"] = None if values["sd"] is None else values["sd"] * values["sd"]
        return values | {f"p{percent:g}": sample.percentile(percent) for percent in percentiles}
    ends = {end: show(values[end], measured.kind) or None for end in ("min", "max")}
    return {name: values[name] for name in _OF_DATES} | ends


def _decimals(values: Column[Value]) -> int:
    """The data's own decimals, but no more than five significant digits need."""
    numbers = [abs(value) for value in values.values if isinstance(value, float) and value]
    if not numbers:
        return 0
    enough = max(4 - math.floor(math.log10(max(numbers))), 0)
    fits = (n for n in range(enough) if all(math.isclose(round(x, n), x) for x in numbers))
    return next(fits, enough)


def _facts(
    selection: Selection, measured: Variable, group: Group, statistics: Json, decimals: int
) -> Iterator[Fact]:
    kinds = {name: _STATISTICS.get(name, (f"Percentile {name[1:]}", 1)) for name in statistics}
    texts = {name: _text(statistics[name], more, decimals) for name, (_, more) in kinds.items()}
    if statistics.get("km_median", 0) is None:
        texts["km_median"] = "not reached"
    subject = _subject(selection, measured, group)

    def fact(name: str, value: float | str | None, what: str, text: str) -> Fact:
        about = {"variable": measured.key, "statistic": name}
        key = f"{measured.key.lower()}.{name}"
        return selection.fact(key, value, f"{what} of {subject}", about, group, text)

    for name, (what, _) in kinds.items():
        yield fact(name, statistics[name], what, texts[name])
    usual = ", ".join(f"{name} {texts[name]}" for name in _USUAL if name in texts)
    whole = usual + f", missing {texts['n_missing']}" * bool(statistics["n_missing"])
    yield fact("summary", whole, "Summary", "")


def _difference(
    selection: Selection, measured: Variable, rows: list[Json], decimals: int
) -> Iterator[Fact]:
    first, second = (row.get("mean") for row in rows)
    if first is not None and second is not None:
        names = " minus ".join(value for row in rows for value in row["values"].values())
        yield selection.fact(
            f"{measured.key.lower()}.mean_difference",
            first - second,
            f"Difference in mean {measured.key}, {names},",
            {"variable": measured.key, "statistic": "difference"},
            text=fixed(first - second, decimals + 1),
        )


def _subject(selection: Selection, measured: Variable, group: Group) -> str:
    """AVAL is named with its parameter, which has the unit."""
    frame = selection.frame
    if measured.key == TALLY and measured.label:
        return measured.label
    if "PARAM" in frame and not {"PARAM", "PARAMCD"} & set(group.values):
        names = frame.column("PARAM").take(group.rows).values
        if len(names) == 1 and not selection.workspace.twin(measured.key):
            return f"{measured.key}, {show(names[0])},"
    return measured.key


def _text(value: float | str | None, more: int | None, decimals: int) -> str:
    if isinstance(value, float):
        return f"{value:.12g}" if more is None else fixed(value, decimals + more)
    return "not defined" if value is None else str(value)
