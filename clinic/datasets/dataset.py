"""A dataset: its attributes, and columns that load when work first asks for them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from clinic.datasets.column import Column
from clinic.datasets.values import Kind, Special, Value, VarType, text_value
from clinic.errors import ClinicError, unknown_name
from clinic.results import Finding

MAX_VARIABLES = 32_767


@dataclass(frozen=True)
class Variable:
    """An attribute that the file's format cannot carry is None, which is not the same as empty."""

    name: str
    #: None for a column of a CSV that holds no value to tell it by.
    type: VarType | None
    label: str | None = None
    #: Bytes of storage.
    length: int | None = None
    #: Upper case with its period, as `DATE9.` and `8.2`.
    format: str | None = None
    informat: str | None = None
    kind: Kind | None = None
    #: The type was inferred from the values, so no rule about types may fail on it.
    guessed: bool = False

    @property
    def key(self) -> str:
        """The name in upper case, by which variables are matched and reported."""
        return self.name.upper()


class Source(ABC):
    """Where a dataset's columns come from."""

    @abstractmethod
    def read(self, variables: Sequence[Variable]) -> list[Column[Value]]:
        """The columns of these variables, in one pass."""

    def retype(self, dataset: "Dataset", declared: Mapping[str, Variable]) -> "Dataset":
        """Only a format that stores no types has anything to change."""
        return dataset


@dataclass(frozen=True, eq=False)
class Dataset:
    """Variables are found by name in any letter case. Rows count from 0."""

    name: str
    variables: tuple[Variable, ...] = field(repr=False)
    n_rows: int
    source: Source = field(repr=False)
    label: str | None = None
    path: Path | None = None
    #: `xpt` (version 5), `xpt8`, `sas7bdat`, `json` (any Dataset-JSON), `csv`, or None.
    file_format: str | None = None
    #: The encoding in which lengths count bytes.
    encoding: str = "utf-8"
    #: The keys that the file itself declares, in upper case.
    keys: tuple[str, ...] = ()
    #: What the reader found amiss and read all the same, such as a stray word among numbers.
    findings: tuple[Finding, ...] = field(default=(), repr=False)
    _by_key: dict[str, Variable] = field(default_factory=dict, init=False, repr=False)
    _loaded: dict[str, Column[Value]] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        for variable in self.variables:
            if self._by_key.setdefault(variable.key, variable) is not variable:
                raise ClinicError(
                    f"{self.path or self.name}: two variables are named {variable.key}. "
                    "Names match in any letter case, so rename or drop one."
                )

    @staticmethod
    def from_columns(
        name: str,
        columns: Mapping[str, Iterable[Value | int]],
        variables: Iterable[Variable] = (),
        label: str | None = None,
    ) -> "Dataset":
        """A dataset in memory. A column that is not among `variables` takes its values' type."""
        declared = {variable.key: variable for variable in variables}
        coded = {key: Column.of(cells).map(_canonical) for key, cells in columns.items()}
        lengths = {len(column) for column in coded.values()}
        if len(lengths) > 1:
            raise ClinicError(f"{name}: the columns are not all of one length.")
        found = tuple(
            declared.get(key.upper()) or Variable(key, _type(coded[key])) for key in coded
        )
        source = Memory({key.upper(): column for key, column in coded.items()})
        return Dataset(name, found, max(lengths, default=0), source, label)

    @property
    def names(self) -> tuple[str, ...]:
        """The variables' names in upper case, in order."""
        return tuple(self._by_key)

    def __contains__(self, name: str) -> bool:
        return name.upper() in self._by_key

    def variable(self, name: str) -> Variable:
        try:
            return self._by_key[name.upper()]
        except KeyError:
            raise unknown_name("variable", name, self._by_key, self.name.upper()) from None

    def column(self, name: str) -> Column[Value]:
        return self.columns([name])[0]

    def columns(self, names: Iterable[str]) -> list[Column[Value]]:
        """Ask for all the columns that a job needs at once: they load in one pass."""
        variables = [self.variable(name) for name in names]
        absent = {v.key: v for v in variables if v.key not in self._loaded}
        if absent:
            self._loaded.update(zip(absent, self.source.read(list(absent.values())), strict=True))
        return [self._loaded[variable.key] for variable in variables]

    def take(self, rows: Sequence[int]) -> "Dataset":
        """These rows, in this order."""
        return replace(self, n_rows=len(rows), source=_Rows(self, rows))

    def with_types(self, declared: Iterable[Variable]) -> "Dataset":
        """A CSV read with the types and kinds that a spec, or the other side, declares.

        Any other dataset knows its own types, and is returned as it is.
        """
        return self.source.retype(self, {v.key: v for v in declared if v.type is not None})


class Memory(Source):
    """Columns that are already decoded, by upper-case name."""

    def __init__(self, columns: Mapping[str, Column[Value]]) -> None:
        self.columns = columns

    def read(self, variables: Sequence[Variable]) -> list[Column[Value]]:
        return [self.columns[variable.key] for variable in variables]


class _Rows(Source):
    def __init__(self, whole: Dataset, rows: Sequence[int]) -> None:
        self.whole = whole
        self.rows = rows

    def read(self, variables: Sequence[Variable]) -> list[Column[Value]]:
        return [column.take(self.rows) for column in self.whole.columns(v.key for v in variables)]


def _canonical(cell: Value | int) -> Value:
    if isinstance(cell, str):
        return text_value(cell)
    if cell is None or isinstance(cell, Special):
        return cell
    return float(cell) + 0.0 if cell - cell == 0 else None  # NaN and infinity are missing.


def _type(column: Column[Value]) -> VarType | None:
    if any(isinstance(value, float | Special) for value in column.values):
        return VarType.NUM
    return VarType.CHAR if any(column.values) else None
