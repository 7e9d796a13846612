"""Small datasets, written as columns, and a check of them."""

from dataclasses import replace

from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.values import VarType, kind_of_format
from clinic.qc.rules.run import check


def table(name, label=None, **columns):
    """A lone value fills its column. `X_label`, `X_format` and `X_length` are attributes of X."""
    suffixes = ("_label", "_format", "_length")
    attributes = {key: columns.pop(key) for key in list(columns) if key.endswith(suffixes)}
    n_rows = max((len(v) for v in columns.values() if isinstance(v, list)), default=1)
    columns = {"USUBJID": "S1", **columns}
    cells = {
        k: v if isinstance(v, list) else [v] * n_rows for k, v in columns.items() if v is not ...
    }
    dataset = Dataset.from_columns(name, cells, label=label)

    def described(variable: Variable):
        label, format_, length = (attributes.get(variable.name + suffix) for suffix in suffixes)
        kind = kind_of_format(format_) if variable.type is VarType.NUM else None
        return replace(variable, label=label, format=format_, length=length, kind=kind)

    return replace(dataset, variables=tuple(map(described, dataset.variables)))


def findings(rule, *datasets, **options):
    """What one rule finds. It must have run."""
    result = check(datasets, rules=rule, **options)
    assert not result.not_run
    assert result.passed or result.failed, dict(result.not_applicable)
    return result.findings


def rows(rule, *datasets, **options):
    return [row for finding in findings(rule, *datasets, **options) for row in finding.rows]


def message(rule, *datasets, **options):
    (finding,) = findings(rule, *datasets, **options)
    return finding.message


def about(result, variable):
    return [finding for finding in result.findings if variable in finding.variables]
