"""Small datasets for the compare's tests."""

from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.values import Kind, VarType
from clinic.qc.compare.folders import compare
from clinic.qc.compare.pair import compare_pair
from clinic.report.compare import as_text
from clinic.results import Grade
from clinic.settings.compare import CompareSettings
from tests.sas7bdat_writer import write_sas7bdat
from tests.writers import write_csv, write_json, write_xpt

WRITERS = {
    "xpt": write_xpt,
    "sas7bdat": write_sas7bdat,
    "csv": write_csv,
    "json": write_json,
    "ndjson": write_json,
    "dsjc": write_json,
}
_KINDS = {"DT": Kind.DATE, "DTM": Kind.DATETIME}


def data(name="ADXX", variables=(), **columns):
    """One row a subject, unless USUBJID is given. Names in DT and DTM are dates and datetimes."""
    columns = {key: list(cells) for key, cells in columns.items()}
    n_rows = len(next(iter(columns.values())))
    columns = {"USUBJID": [f"S{row:03}" for row in range(n_rows)], **columns}
    dated = [
        Variable(key, VarType.NUM, kind=kind)
        for key in columns
        for suffix, kind in _KINDS.items()
        if key.endswith(suffix)
    ]
    return Dataset.from_columns(name, columns, [*dated, *variables])


def pair(base, other, keys=None, **settings):
    return compare_pair(base, other, keys, settings=_settings(**settings))


def text(base, other, keys=None, **settings):
    return as_text(compare(base, other, keys, settings=_settings(**settings)))


def _settings(fail_on="cosmetic", **rest):
    return CompareSettings(fail_on=Grade(fail_on), **rest)


def causes(result):
    """Kind and count of cells, by variable."""
    found = {}
    for cause in result.causes:
        for name in cause.variables:
            cells = found.setdefault(name, {})
            cells[cause.kind] = cells.get(cause.kind, 0) + cause.n_cells
    return found


def save(dataset, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    WRITERS[path.suffix[1:]](dataset, path)
    return path
