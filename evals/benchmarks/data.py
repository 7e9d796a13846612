"""Writes the benchmark's files, from the synthetic study: `python -m evals.benchmarks.data`."""

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from clinic.datasets.column import Column, zip_columns
from clinic.datasets.dataset import Dataset, Memory, Variable
from clinic.datasets.values import VarType
from clinic.study.demo import make_study
from tests.sas7bdat_writer import write_sas7bdat
from tests.writers import write_csv, write_xpt

#: Their laboratory data is about 37,000 rows, as the CDISC pilot's ADLBC is.
SUBJECTS = 2600

_WRITERS: dict[str, Callable[[Dataset, Path], object]] = {
    "xpt": write_xpt,
    "csv": write_csv,
    "sas7bdat": write_sas7bdat,
}
_FROM_ADSL = (
    "SUBJID SITEID RANDDT TRTEDT AGE AGEGR1 AGEGR1N SEX RACE HEIGHTBL WEIGHTBL BMIBL ITTFL EFFFL "
    "COMPLFL DTHFL"
)


def write(folder: Path, case: str, size: int, format_: str) -> None:
    """`base` and `other` under the folder. `size` counts copies of the rows, or else rows."""
    if case == "adsl":
        base = make_study(faults=False).production["adsl"]
        sides = [[base], [_changed(base, ["AGE"], 0.01)]]
    elif case in ("ordered", "shuffled", "study"):
        adsl, base = (_copies(dataset, size) for dataset in _laboratory())
        other = _changed(base, ["AVAL", "CHG"], 0.001)
        if case == "study":
            sides = [[adsl, base]]
        else:
            sides = [[base], [_rearranged(other) if case == "shuffled" else other]]
    else:
        sides = [[dataset] for dataset in _hard(case, size)]
    for side, datasets in zip(("base", "other"), sides, strict=False):
        (folder / side).mkdir(parents=True, exist_ok=True)
        for dataset in datasets:
            _WRITERS[format_](dataset, folder / side / f"{dataset.name.lower()}.{format_}")


def _laboratory() -> tuple[Dataset, Dataset]:
    """ADSL, and an ADLB of 46 variables."""
    study = make_study(SUBJECTS, faults=False).production
    adsl, adlb = study["adsl"], study["adlb"]
    row_of = {subject: row for row, subject in enumerate(adsl.column("USUBJID"))}
    joined = adsl.take([row_of[subject] for subject in adlb.column("USUBJID")])
    added = {adsl.variable(name): joined.column(name) for name in _FROM_ADSL.split()}

    def derive(name: str, label: str, inputs: str, formula: Callable[..., Any]) -> None:
        rows = zip_columns(adlb.columns(inputs.split()))
        column = rows.map(lambda row: None if None in row else formula(*row))
        text = any(isinstance(value, str) for value in column.values)
        added[Variable(name, VarType.CHAR if text else VarType.NUM, label)] = column

    arms, codes = (list(adlb.column(name).values) for name in ("TRTP", "PARAMCD"))
    derive("TRTPN", "Planned Treatment (N)", "TRTP", lambda arm: float(arms.index(arm)))
    derive("TRTAN", "Actual Treatment (N)", "TRTA", lambda arm: float(arms.index(arm)))
    derive("PARAMN", "Parameter (N)", "PARAMCD", lambda code: codes.index(code) + 1.0)
    derive("PARCAT1", "Parameter Category 1", "PARAMCD", lambda _: "CHEMISTRY")
    derive("PCHG", "Percent Change from Baseline", "CHG BASE", lambda chg, base: 100 * chg / base)
    derive("R2BASE", "Ratio to Baseline", "AVAL BASE", float.__truediv__)
    derive("R2ANRLO", "Ratio to Lower Limit", "AVAL ANRLO", float.__truediv__)
    derive("R2ANRHI", "Ratio to Upper Limit", "AVAL ANRHI", float.__truediv__)
    derive("LBSTRESN", "Numeric Result/Finding in Standard Units", "AVAL", float)
    derive("VISIT", "Visit Name", "AVISIT", str.upper)
    # SAS programs declare more room than their values need.
    room = {"PARAM": 100, "RACE": 48, "USUBJID": 20, "AVISIT": 16}
    columns = dict(zip(adlb.variables, adlb.columns(adlb.names), strict=True)) | added
    return adsl, _dataset(
        adlb, {replace(v, length=room.get(v.key, v.length)): c for v, c in columns.items()}
    )


def _copies(dataset: Dataset, n_copies: int) -> Dataset:
    """The rows again and again, each time for new subjects."""
    columns: dict[Variable, Column[Any]] = {}
    for variable, column in zip(dataset.variables, dataset.columns(dataset.names), strict=True):
        if variable.key in ("USUBJID", "SUBJID"):
            cells = (f"{value}{copy:02}" for copy in range(n_copies) for value in column)
            columns[replace(variable, length=20)] = Column.of(cells)
        else:
            columns[variable] = Column(column.values, column.codes * n_copies)
    return _dataset(dataset, columns)


def _changed(dataset: Dataset, names: Iterable[str], share: float) -> Dataset:
    rand, changed = Random(1), {}
    rows = rand.sample(range(dataset.n_rows), round(dataset.n_rows * share))
    for name in names:
        cells = list(dataset.column(name))
        for row in rows:
            if isinstance(value := cells[row], float):
                cells[row] = value + rand.randint(1, 400) / 8
        changed[name] = Column.of(cells)
    return _dataset(
        dataset, {v: changed.get(v.key) or dataset.column(v.key) for v in dataset.variables}
    )


def _rearranged(dataset: Dataset) -> Dataset:
    """Rows and variables in another order, and text as long as its values, as R writes it."""
    rand, rows, variables = Random(2), list(range(dataset.n_rows)), list(dataset.variables)
    rand.shuffle(rows)
    rand.shuffle(variables)
    mixed = dataset.take(rows)
    return _dataset(dataset, {replace(v, length=None): mixed.column(v.key) for v in variables})


def _hard(case: str, n_rows: int) -> list[Dataset]:
    """The shapes on which a comparison could turn quadratic."""
    rand = Random(3)
    base: dict[str, list[Any]] = {"USUBJID": [f"S{row:07}" for row in range(n_rows)]}
    for index in range(999 if case == "wide" else 9):
        if case == "distinct":
            base[f"X{index}"] = [rand.random() for _ in range(n_rows)]
        else:
            base[f"X{index}"] = rand.choices(range(100), k=n_rows)
    other = {name: list(cells) for name, cells in base.items()}
    for name, cells in list(other.items())[1:]:
        if case == "all-differ":
            other[name] = [cell + rand.randint(1, 99) for cell in cells]
        elif name < "X2":
            for row in rand.sample(range(n_rows), n_rows // 1000):
                cells[row] += rand.randint(1, 99)
    if case == "no-match":
        other["USUBJID"] = [f"T{row:07}" for row in range(n_rows)]
        other["X0"] = rand.choices(range(100), k=n_rows)
    rows = rand.sample(range(n_rows), n_rows)
    return [Dataset.from_columns("ADSL", base), Dataset.from_columns("ADSL", other).take(rows)]


def _dataset(model: Dataset, columns: Mapping[Variable, Column[Any]]) -> Dataset:
    source = Memory({variable.key: column for variable, column in columns.items()})
    n_rows = len(next(iter(columns.values())))
    return Dataset(model.name, tuple(columns), n_rows, source, model.label)


if __name__ == "__main__":
    write(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), sys.argv[4])
