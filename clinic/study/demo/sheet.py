"""A dataset while it is being made: columns that grow, and whose cells can still change."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.values import Kind, VarType, show
from clinic.files import write_atomic


class Sheet(defaultdict[str, list[Any]]):
    """Columns by name."""

    def __init__(self) -> None:
        super().__init__(list)

    def add(self, **row: object) -> None:
        for name, value in row.items():
            self[name].append(value)

    def copy(self) -> "Sheet":
        twin = Sheet()
        twin.update({name: list(cells) for name, cells in self.items()})
        return twin

    def rows(self, test: Callable[..., object], *names: str) -> list[int]:
        """The rows whose values of `names` pass a test."""
        cells = zip(*(self[name] for name in names), strict=True)
        return [row for row, values in enumerate(cells) if test(*values)]

    def dataset(self, name: str) -> Dataset:
        dates = [Variable(key, VarType.NUM, kind=Kind.DATE) for key in self if key.endswith("DT")]
        return Dataset.from_columns(name, self, dates)


def write_csv(dataset: Dataset, path: Path) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(dataset.names)
    columns = (dataset.column(v.key).map(partial(show, kind=v.kind)) for v in dataset.variables)
    writer.writerows(zip(*columns, strict=True))
    write_atomic(path, text.getvalue())
