"""Faults of known kinds, to be seeded into any dataset."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.values import Kind, VarType, round_away


class NoPlaceError(Exception):
    """The dataset has no variable that the fault could be in."""


@dataclass
class Trial:
    """Two copies of a dataset, and the cause that each changed variable should be given."""

    dataset: Dataset
    keys: tuple[str, ...]
    rand: Random
    base: dict[str, list[Any]] = field(default_factory=dict)
    other: dict[str, list[Any]] = field(default_factory=dict)
    expected: dict[str, str] = field(default_factory=dict)
    #: Variables that a fault has read or changed, which the next one leaves alone.
    used: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.base = {name: list(self.dataset.column(name)) for name in self.dataset.names}
        self.other = dict(self.base)

    def pick(self, suits: Callable[[Variable, list[Any]], object]) -> str:
        """A variable, by a test of its distinct values that are not missing."""
        free = [v for v in self.dataset.variables if v.key not in {*self.used, *self.keys}]
        for variable in self.rand.sample(free, len(free)):
            values = [value for value in self.dataset.column(variable.key).values if value]
            if values and suits(variable, values):
                self.used.add(variable.key)
                return variable.key
        raise NoPlaceError

    def claim(self, *names: str) -> None:
        if any(name in self.used or name not in self.base for name in names):
            raise NoPlaceError
        self.used.update(names)

    def rows(self, whole: float = 0.4, scattered: float = 0.3) -> Sequence[int]:
        """All rows, some at random, or those of one parameter, site or arm."""
        draw, n_rows = self.rand.random(), self.dataset.n_rows
        groups = [name for name in ("PARAMCD", "SITEID", "TRTA", "TRT01P") if name in self.base]
        if draw < whole:
            return range(n_rows)
        if draw < whole + scattered:
            return self.some(self.rand.randint(8, 40))
        if not groups:
            raise NoPlaceError
        return self.rand.choice(self.dataset.column(groups[0]).groups())

    def some(self, n_rows: int) -> list[int]:
        return self.rand.sample(range(self.dataset.n_rows), min(n_rows, self.dataset.n_rows))

    def change(self, name: str, kind: str, rows: Sequence[int], how: Callable[[Any], Any]) -> None:
        cells = list(self.other[name])
        for row in rows:
            cells[row] = None if cells[row] is None else how(cells[row])
        self.put(name, kind, cells)

    def put(self, name: str, kind: str, cells: list[Any]) -> None:
        self.other[name] = cells
        if cells != self.base[name]:
            self.expected[name] = kind

    def sides(self) -> list[Dataset]:
        variables = [replace(v, length=None) for v in self.dataset.variables]
        name = self.dataset.name
        return [Dataset.from_columns(name, side, variables) for side in (self.base, self.other)]


Fault = Callable[[Trial], None]


def is_text(variable: Variable, _: list[Any]) -> bool:
    return variable.type is VarType.CHAR


def is_measure(variable: Variable, values: list[Any]) -> bool:
    return variable.type is VarType.NUM and variable.kind is None and len(values) > 30


def is_date(variable: Variable, _: list[Any]) -> bool:
    return variable.kind is Kind.DATE


def recode(trial: Trial) -> None:
    name = trial.pick(lambda v, values: is_text(v, values) and len(values) <= 12)
    values = [value for value in trial.dataset.column(name).values if isinstance(value, str)]
    style = trial.rand.choice(["{value}S", "Group {n}", "X{value}", "{n}"])
    chosen = trial.rand.sample(values, trial.rand.randint(1, len(values)))
    codes = {value: style.format(value=value, n=n) for n, value in enumerate(chosen, 101)}
    trial.change(name, "recode", trial.rows(1), lambda value: codes.get(value, value))


def missing(trial: Trial) -> None:
    trial.change(trial.pick(lambda *_: True), "missing", trial.rows(0.1, 0.6), lambda _: None)


def case(trial: Trial) -> None:
    how = trial.rand.choice([str.upper, str.lower, str.title])
    trial.change(trial.pick(is_text), "case", trial.rows(), how)


def whitespace(trial: Trial) -> None:
    old, new = trial.rand.choice([("", " "), (" ", "  "), (" ", "\xa0"), (" ", "\r\n")])
    trial.change(trial.pick(is_text), "whitespace", trial.rows(), lambda t: t.replace(old, new, 1))


def truncation(trial: Trial) -> None:
    length = trial.rand.choice([4, 6, 8, 10, 12, 16, 20, 30])
    name = trial.pick(lambda v, values: is_text(v, values) and max(map(len, values)) > length)
    trial.change(name, "truncation", trial.rows(1), lambda text: text[:length])


def rounding(trial: Trial) -> None:
    places, how = trial.rand.choice([0, 0, 1, 2]), trial.rand.choice([round_away, round])
    name = trial.pick(lambda v, xs: is_measure(v, xs) and any(round(x, places) != x for x in xs))
    trial.change(name, "rounding", trial.rows(0.6, 0), lambda x: how(x, places))


def ties(trial: Trial) -> None:
    """A mean of two readings, rounded as SAS does and as R does."""
    name = trial.pick(is_measure)
    means = [x and (round(x) + round(x) + trial.rand.randint(0, 3)) / 2 for x in trial.base[name]]
    trial.base[name] = [x and round_away(x) for x in means]
    trial.put(name, "rounding", [x and float(round(x)) for x in means])


def offset(trial: Trial) -> None:
    if trial.rand.random() < 0.6:
        name, shift = trial.pick(is_date), trial.rand.choice([1, -1, 3653, -3653, 7, 365])
    else:
        name, shift = trial.pick(is_measure), trial.rand.choice([1, -1, 10, 0.25, 273.15])
    trial.change(name, "offset", trial.rows(), lambda x: x + shift)


def scale(trial: Trial) -> None:
    factor = trial.rand.choice([10, 100, 1000, 0.001, 2.54, 0.4536, 18.016, 1 / 88.4, 1.609, -1])
    places = trial.rand.choice([12, 12, 3 if abs(factor) < 1 else 1])
    name = trial.pick(is_measure)
    trial.change(
        name, "scale", trial.rows(), lambda x: round(x * factor, places + 3 * (factor == 0.001))
    )


def boundary(trial: Trial) -> None:
    number = trial.pick(is_measure)
    cells = trial.base[number]
    values = sorted({x for x in cells if x is not None})
    cuts = trial.rand.sample(values[3:-3], trial.rand.randint(1, 3))
    name = trial.rand.choice([f"{number}GR9", f"CLASS{len(trial.used)}"])
    trial.base[name] = [None if x is None else f"G{sum(x >= c for c in cuts)}" for x in cells]
    moved = [None if x is None else f"G{sum(x > c for c in cuts)}" for x in cells]
    trial.put(name, "boundary", moved)


def rename(trial: Trial) -> None:
    name = trial.pick(lambda _, values: len(values) > 1)
    new = trial.rand.choice([f"{name}X", f"NEW{len(trial.used)}"])
    trial.other[new] = trial.other.pop(name)
    trial.expected[name] = "rename"


def knock_on(trial: Trial) -> None:
    """An input changes, and each side derives the next variable from its own."""
    source, derived, second, formula = trial.rand.choice(
        [
            ("BASE", "CHG", "AVAL", lambda base, value: value - base),
            ("AVAL", "CHG", "BASE", lambda value, base: value - base),
            ("ADT", "ADY", "TRTSDT", lambda day, start: day - start + (day >= start)),
            ("AENDT", "ADURN", "ASTDT", lambda end, start: end - start + 1),
            ("AGE", "ELDERLY", "AGE", lambda age, _: "YES" if age >= 75 else "NO"),
            ("WEIGHTBL", "BMIBL", "HEIGHTBL", lambda kg, cm: round(kg / (cm / 100) ** 2, 1)),
        ]
    )
    trial.claim(*{source, second, *([derived] if derived in trial.base else [])})
    if trial.rand.random() < 0.5:
        trial.change(source, "offset", trial.rows(), lambda x: x + 1)
    else:
        trial.change(source, "missing", trial.rows(0, 0.6), lambda _: None)
    ours, theirs = (
        [None if None in row else formula(*row) for row in zip(s[source], s[second], strict=True)]
        for s in (trial.base, trial.other)
    )
    trial.base[derived] = ours
    trial.put(derived, "knock_on", theirs)


def key_changed(trial: Trial) -> None:
    name = trial.rand.choice(trial.keys)
    trial.claim(name)
    trial.change(
        name, "key_changed", trial.rows(0, 1), lambda x: x + (900 if isinstance(x, float) else "x")
    )


def unexplained(trial: Trial) -> None:
    """Slips with no pattern, for which any named cause is wrong."""
    rand = trial.rand
    name = trial.pick(lambda _, values: len(values) > 1)
    values = [value for value in trial.dataset.column(name).values if value is not None]
    rows = trial.some(rand.choice([1, 2, 3, 5, 10, 30, 100]))
    ways: list[Callable[[Any], Any]] = [lambda _: rand.choice(values)]
    if isinstance(values[0], str):
        ways.append(lambda text: rand.choice("QZJ") + text[1:] + rand.choice(["", "Q", "ZZ"]))
    elif len(values) > 30:
        ways.append(lambda x: x + rand.choice([-1, 1]) * rand.randint(2, 20))
        if trial.dataset.variable(name).kind is None:
            ways.append(lambda x: round(x * rand.uniform(0.7, 1.3), rand.choice([0, 1, 2])))
    trial.change(name, "unexplained", rows, rand.choice(ways))


FAULTS = (
    *(recode, missing, case, whitespace, truncation, rounding, ties, offset, scale, boundary),
    *(rename, knock_on, key_changed, unexplained, unexplained, unexplained),
)
