"""The Excel spec in Pinnacle 21's layouts: the present one, and the older with WhereClauses."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path

from clinic.datasets.spec.model import (
    Codelist,
    Condition,
    DatasetSpec,
    Spec,
    ValueSpec,
    VariableSpec,
    is_yes,
    name_list,
    sas_format,
    whole_number,
)
from clinic.datasets.spec.where import condition, parse_where
from clinic.datasets.xlsx import Uncalculated, Workbook
from clinic.errors import ClinicError, unknown_name

#: A title or a legend may stand above the headings.
_HEADING_ROWS = 20
#: The columns without which a sheet means nothing.
_SHEETS = {
    "Define": ("Attribute", "Value"),
    "Study": ("Attribute", "Value"),
    "Datasets": ("Dataset",),
    "Variables": ("Dataset", "Variable", "Data Type"),
    "ValueLevel": ("Dataset", "Variable", "Where Clause"),
    "WhereClauses": ("ID", "Variable", "Comparator", "Value"),
    "Codelists": ("ID", "Term"),
    "Dictionaries": ("ID",),
    "Methods": ("ID",),
    "Comments": ("ID",),
}
#: The other columns that checks rest on. Under a heading that is not known, one would go unchecked.
_CHECKED = {
    "Datasets": ("Label", "Key Variables"),
    "Variables": ("Label", "Length", "Format", "Mandatory", "Codelist"),
    "ValueLevel": ("Length", "Mandatory", "Codelist"),
    "Codelists": ("Decoded Value",),
}
#: What people call the same sheets and columns, folded.
_SYNONYMS = {
    "datasetname": "dataset",
    "variablename": "variable",
    "datasetlabel": "label",
    "variablelabel": "label",
    "displayformat": "format",
    "keys": "keyvariables",
    "decode": "decodedvalue",
    "valuelevelmetadata": "valuelevel",
    "codelists": "codelist",
    "vlm": "valuelevel",
}


def read_excel(path: Path) -> Spec:
    book = Workbook(path)
    sheets = {name: _rows(book, name) for name in _SHEETS}
    datasets = _Datasets(sheets).all()
    if not datasets:
        raise ClinicError(f"{path}: its Datasets sheet names no dataset. Fill it in.")
    study = {_folded(row["attribute"]): row for row in sheets["Study"] + sheets["Define"]}
    standard = [study[key]["value"] for key in ("standardname", "standardversion") if key in study]
    if len(standard) < 2:
        return Spec(path, "Excel", datasets)
    # Typed as 1.0, the version is stored as the number 1.
    version = f"{standard[1]}.0" if standard[1].isdecimal() else standard[1]
    return Spec(path, "Excel", datasets, ((standard[0], version),))


@dataclass(frozen=True)
class _Row:
    path: Path
    #: The sheet and the row's number.
    place: str
    #: By folded heading.
    cells: Mapping[str, str]

    def __getitem__(self, heading: str) -> str:
        text = self.cells.get(heading, "")
        if isinstance(text, Uncalculated):
            raise ClinicError(
                f"{self.path}, {self.place}: the formula {text:.60} was saved without its result. "
                "Open the workbook in Excel or LibreOffice and save it again."
            )
        # A leading blank can be a part of a term, as it can of a value.
        return text.rstrip() if heading == "term" else text.strip()

    def needed(self, heading: str) -> str:
        if not (text := self[_folded(heading)]):
            raise ClinicError(
                f"{self.path}, {self.place}: {heading} is empty. Fill it in, or delete the row."
            )
        return text


def _rows(book: Workbook, name: str) -> list[_Row]:
    # Excel calls the copy of a sheet Variables (2).
    titles = {_folded(title): title for title in sorted(book.sheet_names, key=len, reverse=True)}
    title = titles.get(_folded(name))
    if title is None:
        if name in ("Datasets", "Variables"):
            raise ClinicError(
                f"{book.path}: no sheet is named {name}, so it is not a spec in Pinnacle 21's "
                f"layout. Its sheets are: {', '.join(book.sheet_names[:30])}."
            )
        return []
    rows = book.sheet(title)
    if not rows:
        return []
    wanted = {_folded(heading): heading for heading in _SHEETS[name]}
    top = max(
        islice(rows, _HEADING_ROWS),
        key=lambda number: len(wanted.keys() & map(_folded, rows[number].values())),
    )
    # Where a heading stands twice, the first column counts, or Label before Label (Japanese).
    plainest = sorted(rows[top].items(), key=lambda cell: "(" in cell[1])
    columns = {_folded(text): column for column, text in reversed(plainest)}
    _check_headings(name, rows[top].values(), f"{book.path}, sheet {title} row {top}")
    headings = {column: key for key, column in columns.items()}
    found = [
        _Row(
            book.path,
            f"sheet {title} row {number:,}",
            {headings[column]: text for column, text in cells.items() if column in headings},
        )
        for number, cells in rows.items()
        if number > top and cells != rows[top] and not ("dataset" in wanted and _is_note(cells))
    ]
    # A row that holds only a running number describes nothing.
    return [row for row in found if wanted.keys() & row.cells.keys()]


def _check_headings(sheet: str, headings: Collection[str], place: str) -> None:
    folded = {_folded(heading): heading for heading in headings}
    for needed in _SHEETS[sheet]:
        if _folded(needed) not in folded:
            raise unknown_name("column", needed, headings, place)
    for column in _CHECKED.get(sheet, ()):
        key = _folded(column)
        near = [heading for other, heading in folded.items() if key in other]
        if near and key not in folded:
            raise ClinicError(
                f"{place}: no column {column!r}, but one named {near[0]!r}. "
                f"Rename it if it is that, or else add an empty column {column}."
            )


def _is_note(cells: Mapping[str, str]) -> bool:
    """Words that stand alone in a row's first column."""
    return list(cells) == ["A"] and " " in cells["A"].strip()


class _Datasets:
    def __init__(self, sheets: Mapping[str, list[_Row]]) -> None:
        self.sheets = sheets
        self.methods = {row["id"]: row["description"] for row in sheets["Methods"]}
        self.comments = {row["id"]: row["description"] for row in sheets["Comments"]}
        self.clauses = _grouped(sheets["WhereClauses"], "ID")
        self.codelists = {
            key: Codelist(
                rows[0]["name"] or key, {r["term"]: r["decodedvalue"] for r in rows if r["term"]}
            )
            for key, rows in _grouped(sheets["Codelists"], "ID").items()
        }
        for row in sheets["Dictionaries"]:
            dictionary = f"{row['dictionary'] or row['id']} {row['version']}".strip()
            self.codelists[row["id"].upper()] = Codelist(row["name"] or row["id"], {}, dictionary)
        self.where = cache(self._where)
        self.problems: list[str] = []

    def all(self) -> dict[str, DatasetSpec]:
        rows, variables, values = (
            _grouped(self.sheets[name], "Dataset")
            for name in ("Datasets", "Variables", "ValueLevel")
        )
        return {
            name: self._dataset(name, rows.get(name), variables.get(name, []), values.get(name, []))
            for name in rows | variables | values
        }

    def _dataset(
        self, name: str, rows: list[_Row] | None, variable_rows: list[_Row], value_rows: list[_Row]
    ) -> DatasetSpec:
        self.problems = []
        variables: dict[str, VariableSpec] = {}
        for row in _in_order(variable_rows):
            variable = self._variable(row)
            if variables.setdefault(variable.name, variable) is not variable:
                self._problem(row, f"{variable.name} is listed twice")
        self._add_value_level(name, variables, value_rows)
        if rows is None:
            self._problem((variable_rows + value_rows)[0], f"the Datasets sheet lacks {name}")
            return DatasetSpec(name, tuple(variables.values()), problems=tuple(self.problems))
        row, *repeats = rows
        for repeat in repeats:
            self._problem(repeat, f"{name} is listed twice")
        return DatasetSpec(
            name,
            tuple(variables.values()),
            row["label"] or row["description"],
            row["class"].upper(),
            row["subclass"].upper(),
            row["structure"],
            name_list(row["keyvariables"]),
            self.comments.get(row["comment"], row["comment"]),
            is_yes(row["hasnodata"]),
            tuple(self.problems),
        )

    def _variable(self, row: _Row) -> VariableSpec:
        name = row.needed("Variable").upper()
        codelist = self.codelists.get(row["codelist"].upper())
        if row["codelist"] and codelist is None:
            self._problem(row, f"the codelist {row['codelist']!r} of {name} is not defined")
        length = whole_number(row["length"])
        if row["length"] and length is None:
            self._problem(row, f"the length of {name}, {row['length']!r}, is not a number")
        mandatory = is_yes(row["mandatory"])
        if not mandatory and row["mandatory"].lower() not in ("", "no", "n", "false"):
            self._problem(row, f"Mandatory of {name} is {row['mandatory']!r}, not Yes or No")
        return VariableSpec(
            name,
            row["datatype"].lower(),
            row["label"] or row["description"],
            length,
            sas_format(row["format"]),
            mandatory,
            is_yes(row["hasnodata"]),
            codelist,
            row["origin"],
            row["predecessor"],
            self.methods.get(row["method"], row["method"]),
            self.comments.get(row["comment"], row["comment"]),
        )

    def _add_value_level(
        self, dataset: str, variables: dict[str, VariableSpec], rows: list[_Row]
    ) -> None:
        found: defaultdict[str, list[ValueSpec]] = defaultdict(list)
        for row in _in_order(rows):
            item, where = self._variable(row), self.where(row["whereclause"], dataset)
            if item.name not in variables:
                self._problem(row, f"the Variables sheet lacks {item.name}")
            elif where is None:
                self._problem(row, f"the where clause {row['whereclause']!r} cannot be read")
            else:
                found[item.name].append(ValueSpec(where, item))
        for name, values in found.items():
            variables[name] = replace(variables[name], value_level=tuple(values))

    def _where(self, text: str, dataset: str) -> tuple[tuple[Condition, ...], ...] | None:
        """The cell holds a clause, or in the older layout the id of one."""
        if text.upper() not in self.clauses:
            return parse_where(text, dataset)
        tests = [
            condition(dataset, row["dataset"], row["variable"], row["comparator"], row["value"])
            for row in self.clauses[text.upper()]
        ]
        return (tuple(filter(None, tests)),) if all(tests) else None

    def _problem(self, row: _Row, cause: str) -> None:
        self.problems.append(f"In {row.place}, {cause}.")


def _grouped(rows: list[_Row], heading: str) -> dict[str, list[_Row]]:
    groups: dict[str, list[_Row]] = {}
    for row in rows:
        groups.setdefault(row.needed(heading).upper(), []).append(row)
    return groups


def _in_order(rows: list[_Row]) -> list[_Row]:
    """By the Order column where every row has a number in it, else as they stand."""
    orders = [row.cells.get("order", "").strip() for row in rows]
    if not all(re.fullmatch(r"[0-9]+(\.[0-9]*)?", order) for order in orders):
        return rows
    return [rows[index] for index in sorted(range(len(rows)), key=lambda i: float(orders[i]))]


def _folded(heading: str) -> str:
    """Letters alone, without a remark in brackets such as that of `Length (bytes)`."""
    letters = re.sub(r"\([^()]*\)|[^a-z]", "", heading.lower())
    return _SYNONYMS.get(letters, letters)
