"""Brings two datasets to the same names and types before they are compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from clinic.datasets.column import Column
from clinic.datasets.dataset import Dataset, Source, Variable
from clinic.datasets.fixedwidth import FixedWidth
from clinic.datasets.values import Value, VarType, show
from clinic.errors import ClinicError
from clinic.qc.compare.result import SIDES
from clinic.qc.compare.rows import Rows

#: Enough for the milliseconds of a datetime.
_KEY_DIGITS = 14


@dataclass(frozen=True)
class Sides:
    name: str
    base: Dataset
    other: Dataset
    #: Those of the ignored variables that either side has.
    ignored: tuple[str, ...]
    #: The other side's own name for each variable that was renamed.
    renamed: Mapping[str, str]
    #: What messages call the two sides.
    labels: tuple[str, str] = SIDES

    @property
    def shared(self) -> list[str]:
        return [n for n in self.base.names if n in self.other and n not in self.ignored]

    def only(self, ours: Dataset, theirs: Dataset) -> tuple[str, ...]:
        return tuple(n for n in ours.names if n not in theirs and n not in self.ignored)

    def conflicts(self, name: str) -> bool:
        types = {self.base.variable(name).type, self.other.variable(name).type}
        return types == {VarType.NUM, VarType.CHAR}

    def comparable(self) -> dict[str, Variable]:
        """The variables whose cells are compared, with the kind that either side knows."""
        found = {}
        for name in self.shared:
            if not self.conflicts(name):
                ours, theirs = self.base.variable(name), self.other.variable(name)
                kind = ours.kind or theirs.kind
                found[name] = replace(ours, type=ours.type or theirs.type, kind=kind)
        return found

    def key_columns(self, rows: Rows, keys: Sequence[str]) -> list[Column[Value]]:
        """Keys of two types are paired as text, so that the other variables are still compared."""
        return [
            as_text(column, rows.dataset.variable(key))
            if self.conflicts(key)
            else blurred(column, _KEY_DIGITS)
            for key, column in zip(keys, rows.keys(keys), strict=True)
        ]


def prepare(
    name: str,
    base: Dataset,
    other: Dataset,
    declared: Sequence[Variable],
    rename: Mapping[str, str],
    ignore: Mapping[str, object],
) -> Sides:
    """`declared` are the specification's variables; `rename` gives the other side's names."""
    renamed = {n: old.upper() for n, old in rename.items() if n in base and old in other}
    for new, old in renamed.items():
        if (new in other and new not in renamed.values()) or [*renamed.values()].count(old) > 1:
            raise ClinicError(
                f"{other.path or name}: {old} cannot be renamed to {new}, since one of the two "
                "names would then stand twice. Remove the rename."
            )
    ours, theirs = _types(base, other, {v.key: v for v in declared}, renamed)
    base, other = _typed(base, ours), _typed(other, theirs)
    if renamed:
        other = _renamed(other, {old: new for new, old in renamed.items()})
    ignored = tuple(n for n in dict.fromkeys(base.names + other.names) if n in ignore)
    return Sides(name, base, other, ignored, renamed)


def as_text(column: Column[Value], variable: Variable) -> Column[Value]:
    return column.map(lambda value: show(value, variable.kind).strip(" ") or None)


def blurred(column: Column[Value], digits: int = 11) -> Column[Value]:
    """Less the last bits of fractions, so that noise keeps no two rows from being paired."""
    numbers = [value for value in column.values if isinstance(value, float)]
    if all(map(float.is_integer, numbers)):
        return column
    return column.map(lambda v: float(f"{v:.{digits}g}") if isinstance(v, float) and v % 1 else v)


def _types(
    base: Dataset, other: Dataset, declared: Mapping[str, Variable], renamed: Mapping[str, str]
) -> tuple[list[Variable], list[Variable]]:
    """How a CSV is to be read: as the other side says, else as the specification does."""
    ours, theirs = dict(declared), dict(declared)
    for name in base.names:
        if (twin := renamed.get(name, name)) not in other:
            continue
        pair = base.variable(name), other.variable(twin)
        known = [v for v in pair if not v.guessed] + [declared.get(name, Variable(name, None))]
        model = next((v for v in known if v.type), None)
        if model is None:
            # Of two guesses text wins: as numbers, 001 and 1 would be equal.
            model = max(pair, key=lambda v: (v.type is VarType.CHAR, v.type is not None))
        ours[name], theirs[twin] = model, replace(model, name=twin)
    return list(ours.values()), list(theirs.values())


def _typed(dataset: Dataset, wanted: Sequence[Variable]) -> Dataset:
    return dataset.with_types(wanted) if any(v.guessed for v in dataset.variables) else dataset


def _renamed(dataset: Dataset, names: Mapping[str, str]) -> Dataset:
    variables = tuple(replace(v, name=names.get(v.key, v.name)) for v in dataset.variables)
    source = dataset.source
    if isinstance(source, FixedWidth):
        source = replace(source, fields={names.get(n, n): f for n, f in source.fields.items()})
    else:
        source = _Renamed(dataset, {new: old for old, new in names.items()})
    return replace(dataset, variables=variables, source=source)


@dataclass(frozen=True)
class _Renamed(Source):
    dataset: Dataset
    old_names: Mapping[str, str]

    def read(self, variables: Sequence[Variable]) -> list[Column[Value]]:
        return self.dataset.columns(self.old_names.get(v.key, v.key) for v in variables)
