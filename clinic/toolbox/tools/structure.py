"""Which datasets a study has, and what each is made of."""

from collections.abc import Iterator

from clinic.agent.facts import Fact
from clinic.agent.tools import ToolResult
from clinic.datasets.dataset import Dataset
from clinic.errors import ClinicError
from clinic.qc.describe import describe
from clinic.qc.stats import fixed
from clinic.report.answer import FOR_GROUP
from clinic.results import Json
from clinic.toolbox.tools.selection import note_fact
from clinic.toolbox.workspace import Workspace


def list_datasets(workspace: Workspace, variable: str = "") -> ToolResult:
    catalog = workspace.catalog
    notes = [f"{path.name} is in a format that cannot be read." for path in catalog.unread]
    listed: list[Json] = []
    for name in catalog.names:
        try:
            dataset = workspace.open(name)
            if not variable or variable in dataset:
                listed.append({"name": name.upper(), **_size(workspace, dataset)})
        except ClinicError as error:
            reason = f": {error}" if workspace.subject_level else "."
            notes.append(f"{name.upper()} cannot be read{reason}")
    what = f"Datasets with {variable.upper()}" if variable else "Datasets"
    count = len(listed) if variable else len(catalog.names)
    facts = [Fact("study.n_datasets", count, what, about={"statistic": "datasets"})]
    for entry in listed:
        name = entry["name"].lower()
        text = f"rows {entry['n_rows']}, variables {entry['n_variables']}"
        about = {"dataset": name, "statistic": "size"}
        label = f"Size{FOR_GROUP}{entry['name']}" + f" ({entry['label']})" * bool(entry["label"])
        facts += [Fact(f"{name}.size", text, label, about=about), *_size_facts(name, entry)]
    facts += (note_fact("study", index, note) for index, note in enumerate(notes))
    return ToolResult.success({"datasets": listed, "notes": notes}, facts)


def describe_dataset(workspace: Workspace, dataset: str) -> ToolResult:
    opened, name = workspace.open(dataset), dataset.lower()
    columns = [
        {
            "name": column.variable.key,
            "type": column.variable.type,
            "label": workspace.label(opened, column.variable.key) or None,
            "length": column.variable.length,
            "format": column.variable.format,
            "n_missing": column.n_missing,
            "n_distinct": column.n_distinct,
        }
        for column in describe(opened).columns
    ]
    keys = opened.keys or (workspace.spec.keys(name) if workspace.spec else ())
    data = {"name": name.upper(), **_size(workspace, opened), "keys": keys, "columns": columns}
    gaps = sum(bool(column["n_missing"]) for column in columns)
    facts = [
        _fact(name, "label", data["label"] or "none", "Label", "label"),
        *_size_facts(name, data),
        _fact(name, "keys", ", ".join(keys) or "none are declared", "Keys", "keys"),
        _fact(name, "n_variables_with_missing", gaps, "Variables with missing values", "gaps"),
        *(fact for column in columns for fact in _column_facts(opened, name, column)),
        *(note_fact(name, at, note) for at, note in enumerate(workspace.read_amiss(opened))),
    ]
    return ToolResult.success(data, facts)


def _size(workspace: Workspace, dataset: Dataset) -> Json:
    declared = workspace.spec and workspace.spec.dataset(dataset.name)
    ids = dataset.column("USUBJID").values if "USUBJID" in dataset else None
    return {
        "label": dataset.label or (declared and declared.label) or None,
        "n_rows": dataset.n_rows,
        "n_subjects": None if ids is None else sum(value is not None for value in ids),
        "n_variables": len(dataset.variables),
    }


def _size_facts(name: str, size: Json) -> Iterator[Fact]:
    yield _fact(name, "n_rows", size["n_rows"], "Records", "records")
    if size["n_subjects"] is not None:
        yield _fact(name, "n_subjects", size["n_subjects"], "Subjects", "subjects")
    yield _fact(name, "n_variables", size["n_variables"], "Variables", "variables")


def _fact(name: str, key: str, value: int | str, what: str, statistic: str) -> Fact:
    link = "of" if isinstance(value, str) else "in"
    about = {"dataset": name, "statistic": statistic}
    return Fact(f"{name}.{key}", value, f"{what} {link} {name.upper()}", about=about)


def _column_facts(dataset: Dataset, name: str, column: Json) -> Iterator[Fact]:
    def fact(key: str, value: int | str, what: str, statistic: str, text: str = "") -> Fact:
        label = f"{what} in {name.upper()}{FOR_GROUP}{column['name']}"
        about = {"variable": column["name"], "statistic": statistic}
        return Fact(f"{name}.{column['name'].lower()}.{key}", value, label, text, about)

    stored = dataset.variable(column["name"])
    label = column["label"] and f'"{column["label"]}"'
    if label and not stored.label:
        label += " (the spec's or the standard's label)"
    length = column["length"] and f"length {column['length']}"
    parts = (stored.kind or column["type"] or "no values", length, column["format"], label)
    yield fact("attributes", ", ".join(filter(None, parts)), "Variable", "attributes")
    missing = column["n_missing"]
    share = f" ({fixed(100 * missing / dataset.n_rows, 1)}%)" if missing else ""
    yield fact("n_missing", missing, "Missing values", "missing", f"{missing}{share}")
