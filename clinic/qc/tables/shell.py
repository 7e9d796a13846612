"""A shell: the TOML file that says what a table holds."""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from clinic.errors import ClinicError, nearest
from clinic.expr import parse
from clinic.files import StrPath
from clinic.qc.tables.labels import COUNTING, Stat, statistics_in
from clinic.records import from_plain, read_toml

VERSION = 1
BUILT_IN = ("demographics", "populations", "disposition", "teae")

#: Of several variables or conditions, the first that the data can answer is used.
Choices = tuple[str, ...]
Values = tuple[str | float, ...] | float

_KINDS = ("summary", "categories", "counts", "incidence")
_ONLY_FOR = {
    "statistics": ("summary",),
    "rows": ("categories",),
    "per_row": ("categories",),
    "denominator": ("categories",),
    "any": ("incidence",),
    "events": ("incidence", "counts"),
    "min_percent": ("incidence",),
}


@dataclass(frozen=True)
class Block:
    """Some rows of the table. A label may give other spellings after it: `Sex | Gender`."""

    label: str = ""
    summary: Choices = ()
    categories: Choices = ()
    counts: Mapping[str, Choices] = field(default_factory=dict)
    incidence: tuple[Choices, ...] = ()
    where: Choices = ()
    by: tuple[str, ...] = ()
    statistics: tuple[str, ...] = ()
    rows: Mapping[str, Values] = field(default_factory=dict)
    denominator: Literal["column", "nonmissing"] = "column"
    any: str = ""
    events: bool = False
    min_percent: float = 0
    test: Literal["fisher", "chisq", "anova"] | None = None
    per_row: bool = False
    decimals: int | None = None

    def __post_init__(self) -> None:
        if sum(bool(getattr(self, kind)) for kind in _KINDS) != 1:
            raise ClinicError(f"give each block just one of {', '.join(_KINDS)}.")
        blank = {option.name: option.default for option in dataclasses.fields(self)}
        for name, kinds in _ONLY_FOR.items():
            if getattr(self, name) not in (blank[name], {}) and self.kind not in kinds:
                raise ClinicError(f"{name} is for a block of {' or '.join(kinds)}. Remove it.")
        if self.test and (self.test == "anova") != bool(self.summary):
            fitting = "anova" if self.summary else "fisher or chisq"
            raise ClinicError(f"the test for {self.kind} is {fitting}, not {self.test}.")
        for label in self.statistics:
            stats = set(statistics_in(label))
            if not stats or stats & {*COUNTING, Stat.P} - {Stat.N}:
                raise ClinicError(
                    f"{label!r} is not a row of statistics. Use n, Missing, Mean, SD, SE, Median, "
                    "Q1, Q3, Min, Max or Sum, alone or joined as in 'Mean (SD)'."
                )
        if not 0 <= (self.decimals or 0) <= 12 or not 0 <= self.min_percent <= 100:
            raise ClinicError("decimals runs from 0 to 12, and min_percent from 0 to 100.")
        values = [v for given in self.rows.values() for v in set(listed(given))]
        if self.test and not self.per_row and len(set(values)) < len(values):
            raise ClinicError(
                "a value is in two rows, so one test would count its subjects twice. "
                "Use per_row = true, or give the pooled row a block of its own."
            )
        for choices in (self.summary, self.categories, self.where, self.by, *self._listed()):
            for text in choices:
                parse(text)

    @property
    def kind(self) -> str:
        return next(kind for kind in _KINDS if getattr(self, kind))

    def _listed(self) -> Iterator[Choices]:
        for choices in (*self.counts.values(), *self.incidence):
            if not choices:
                raise ClinicError("a list of variables or conditions is empty. Fill or remove it.")
            yield choices


@dataclass(frozen=True)
class Shell:
    columns: Choices
    block: tuple[Block, ...]
    version: int = VERSION
    title: str = ""
    dataset: str = "ADSL"
    population: Choices = ()
    where: Choices = ()
    #: The ADSL variable that gives each column's N, where `columns` is not in ADSL.
    adsl_columns: str = ""
    arms: Mapping[str, Values] = field(default_factory=dict)
    total: bool | str = False
    versus: str = ""
    optional: bool = False
    set_aside: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.block or not self.columns:
            raise ClinicError("a shell needs columns, such as 'TRT01P', and a [[block]].")
        if self.total in ("true", "false", "yes", "no", "True", "False", "Yes", "No", "Y", "N"):
            raise ClinicError("total is true or false without quotes, or the column's label.")
        for text in (*self.population, *self.where):
            parse(text)


def spellings(label: str) -> tuple[str, ...]:
    return tuple(filter(None, (part.strip() for part in label.split("|"))))


def listed(given: Values) -> tuple[str | float, ...]:
    return given if isinstance(given, tuple) else (given,)


def is_built_in(shell: StrPath) -> bool:
    """Only the name counts, since `clinic.toml` puts its own folder before every path."""
    return Path(shell).name.lower() in BUILT_IN and not Path(shell).is_file()


def load_shell(shell: StrPath) -> Shell:
    """The shell in a file, or the built-in one of that name."""
    path = Path(shell)
    if is_built_in(path):
        from importlib.resources import as_file, files  # Slow to import.

        with as_file(files(__package__) / "shells" / f"{path.name.lower()}.toml") as file:
            data = read_toml(file)
    elif not path.suffix and not path.exists():
        close = "".join(f" Did you mean {name}?" for name in nearest(path.name, BUILT_IN)[:1])
        raise ClinicError(f"{path}: no such file, nor one of {', '.join(BUILT_IN)}.{close}")
    elif path.suffix.lower() == ".rtf":
        raise ClinicError(f"{path}: an RTF file where a shell belongs. Give the shell first.")
    else:
        data = read_toml(path)
    if isinstance(version := data.get("version"), int) and version > VERSION:
        raise ClinicError(
            f"{path}: a shell of version {version}, but this clinic reads up to {VERSION}. "
            "Use a newer clinic."
        )
    _refuse_misplaced(data, path)
    return from_plain(Shell, data, str(path))


def _refuse_misplaced(data: Mapping[str, object], path: Path) -> None:
    """In TOML, a key that is added at the end of a file belongs to its last table."""
    blocks = data.get("block")
    if isinstance(blocks, dict):
        raise ClinicError(f"{path}: start each block with [[block]], in double brackets.")
    tables = [data.get("arms")]
    for block in blocks if isinstance(blocks, list) else ():
        if isinstance(block, dict):
            tables += [block, block.get("rows"), block.get("counts")]
    top, own = ({option.name for option in dataclasses.fields(of)} for of in (Shell, Block))
    for table in tables:
        if isinstance(table, dict) and (strays := sorted(table.keys() & top - own)):
            raise ClinicError(
                f"{path}: {strays[0]} is for the whole shell. Move it above the first line in "
                "square brackets."
            )
