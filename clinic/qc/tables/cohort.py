"""The subjects and records that a table is made from, and its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from clinic.datasets.catalog import Catalog
from clinic.datasets.column import Column, rows_of, zip_columns
from clinic.datasets.dataset import Dataset
from clinic.datasets.values import Value, VarType, is_missing, show, sort_key
from clinic.errors import ClinicError, UnknownNameError, unknown_name
from clinic.expr import Expression, compile_expression
from clinic.qc.tables.shell import Choices, Shell, Values, listed, spellings
from clinic.results import counted

MAX_ARMS = 50
_BAND = re.compile(r"([<>≤≥]?)=? ?(\d+(?:\.\d+)?)", re.A)
_IN_ADSL = {"TRTA": "TRT01A", "TRTP": "TRT01P", "TRTAN": "TRT01AN", "TRTPN": "TRT01PN"}


@dataclass(frozen=True)
class Arm:
    """A column of the table: one treatment, several pooled, or the total."""

    #: Its label, and then other spellings.
    names: tuple[str, ...]
    values: tuple[str, ...]
    is_total: bool = False

    @property
    def is_single(self) -> bool:
        return len(self.values) == 1 and not self.is_total


class Cohort:
    def __init__(self, shell: Shell, catalog: Catalog) -> None:
        self.shell = shell
        self.adsl = catalog.open("adsl")
        self.dataset = catalog.open(shell.dataset)
        self.notes: list[str] = []
        self._gaps: list[str] = []
        self._used: set[str] = set()
        everyone = subjects_of(self.adsl)
        self.variable, self.adsl_variable = self._column_variables()
        population = self._population()
        self.population = population.text if population else ""
        self.members = rows_of(population.mask()) if population else range(self.adsl.n_rows)
        arm_of = self.adsl.column(self.adsl_variable).map(_arm_text)
        placed = [row for row in self.members if arm_of[row]]
        self._left_out(len(self.members) - len(placed), "subject", self.adsl_variable)
        if not placed:
            raise ClinicError(
                f"no subject of ADSL has a value of {self.adsl_variable}"
                f"{f' and {self.population}' if population else ''}. "
                + " ".join([*self.notes, "Check the shell's population and columns."])
            )
        self.members = placed
        #: The subjects of each treatment.
        self.subjects: dict[str, set[Value]] = {}
        for row in placed:
            self.subjects.setdefault(arm_of[row], set()).add(everyone[row])
        self.subject = self.dataset.column("USUBJID")
        self.arm = self.subject.map(dict(zip(everyone, arm_of, strict=True)).get).map(_arm_text)
        if self.variable != self.adsl_variable:
            self.arm = self.dataset.column(self.variable).map(_arm_text)
        where = self.first(shell.where) if shell.where else None
        self.where = where.text if where else ""
        self.records = self._records(where, set(everyone.values))
        self.arms = self._arms()

    def first(self, choices: Choices, dataset: Dataset | None = None) -> Expression:
        """The first of the choices whose variables the data have."""
        dataset = dataset or self.dataset
        adsl = None if dataset is self.adsl else self.adsl
        usable, errors = [], []
        for text in choices:
            try:
                usable.append(compile_expression(text, dataset, adsl))
            except UnknownNameError as error:
                errors.append(error)
            if usable and self.shell.optional:
                break
        if not usable:
            raise errors[0]
        found, *others = usable
        if others:
            self.notes.append(
                f"{found.text} is used and {others[0].text} is not, as a list gives alternatives. "
                "Join conditions with 'and', and give each variable a block of its own."
            )
        self._used.update(name.removeprefix("ADSL.") for name in found.variables)
        self.notes += [
            f"No {variable} is {literal!r}, though some are {close[0]!r}."
            for variable, literal, close in found.unmatched()
            if close
        ]
        return found

    def is_population(self, flag: str) -> bool:
        """Whether the subjects are those with this flag, or a part of them that rests on it."""
        flagged = self.adsl.column(flag).mask(lambda value: value in ("Y", 1))
        arm_of = self.adsl.column(self.adsl_variable)
        theirs = {row for row in rows_of(flagged) if not is_missing(arm_of[row])}
        is_named = bool(re.search(rf"\b{flag[:-1]}[LN]\b", self.population, re.I))
        return theirs >= {*self.members} and (is_named or len(theirs) == len(self.members))

    def size(self, arm: Arm) -> int:
        return sum(len(self.subjects.get(value, ())) for value in arm.values)

    @property
    def gaps(self) -> list[str]:
        """The faults of the data that bear on the table, such as a word among the numbers."""
        return self._gaps + [
            f"{data.name.upper()}: {finding.message}"
            for data in dict.fromkeys((self.adsl, self.dataset))
            for finding in data.findings
            if any(name in self._used and _has_words(data, name) for name in finding.variables)
        ]

    @property
    def total(self) -> Arm:
        return self.arms[-1]

    @property
    def singles(self) -> list[Arm]:
        return [arm for arm in self.arms if arm.is_single]

    @property
    def reference(self) -> Arm | None:
        """The arm against which each other one is tested."""
        if not self.shell.versus:
            return None
        named = {name: arm for arm in self.arms for name in arm.names}
        if self.shell.versus not in named:
            raise unknown_name("arm", self.shell.versus, named, "versus")
        return named[self.shell.versus]

    def _population(self) -> Expression | None:
        choices = self.shell.population
        try:
            return self.first(choices, self.adsl) if choices else None
        except UnknownNameError:
            self.first(choices)  # Raises, unless the records have what ADSL lacks.
            raise ClinicError(
                f"population is a condition on ADSL, but {choices[0]} is one on "
                f"{self.dataset.name.upper()}. Give it as where."
            ) from None

    def _column_variables(self) -> tuple[str, str]:
        for name in map(str.upper, self.shell.columns):
            twin = self.shell.adsl_columns.upper() or _IN_ADSL.get(name, name)
            if name in self.adsl and not self.shell.adsl_columns:
                return name, name
            if name in self.dataset and twin in self.adsl:
                return name, twin
        name = self.shell.columns[0]
        if name not in self.dataset:
            raise unknown_name("variable", name, self.adsl.names + self.dataset.names, "columns")
        raise ClinicError(
            f"ADSL has no {self.shell.adsl_columns or name.upper()} to count each column's N by. "
            "Name its treatment variable with adsl_columns."
        )

    def _records(self, where: Expression | None, everyone: set[Value]) -> list[int]:
        chosen: Sequence[int] = rows_of(where.mask()) if where else range(self.dataset.n_rows)
        members = set().union(*self.subjects.values())
        is_member = self.subject.mask(members.__contains__)
        strangers = {self.subject[row] for row in chosen if not is_member[row]} - everyone
        if strangers:
            self._gaps.append(
                f"{self.dataset.name.upper()} has records of {counted(len(strangers), 'subject')} "
                f"that ADSL lacks, such as {min(map(show, strangers))!r}. They were left out."
            )
        records = [row for row in chosen if is_member[row]]
        has_arm = self.arm.mask(bool)
        placed = [row for row in records if has_arm[row]]
        self._left_out(len(records) - len(placed), "record", self.variable)
        return placed

    def _left_out(self, n: int, noun: str, variable: str) -> None:
        if n:
            self.notes.append(f"Left out for lack of {variable}: {counted(n, noun)}.")

    def _arms(self) -> list[Arm]:
        """The total comes last, whether or not the shell shows it."""
        found = {*self.subjects, *self.arm.take(self.records).values}
        if len(found) > MAX_ARMS:
            raise ClinicError(
                f"{self.variable} has {len(found):,} values, and a table has at most {MAX_ARMS} "
                "columns. Name the treatment variable in columns."
            )
        known = [show(value) for value in in_order(self.adsl, self.adsl_variable)]
        values = [value for value in dict.fromkeys([*known, *sorted(found)]) if value in found]
        arms = []
        for label, given in self.shell.arms.items():
            texts = as_texts(given)
            for text in texts:
                if text not in known and text not in found:
                    raise unknown_name(f"{self.variable} value", text, values, f"arms.{label}")
            arms.append(Arm((*spellings(label), *texts * (len(texts) == 1)), texts))
        listed = {arm.values for arm in arms}
        plain = [Arm((value,), (value,)) for value in values if (value,) not in listed]
        label = self.shell.total if isinstance(self.shell.total, str) else ""
        return [*plain, *arms, Arm(spellings(label) or ("Total",), tuple(values), is_total=True)]


def subjects_of(adsl: Dataset) -> Column[Value]:
    subjects = adsl.column("USUBJID")
    if len(subjects.values) < adsl.n_rows or None in subjects.values:
        subject = None if None in subjects.values else Counter(subjects).most_common(1)[0][0]
        fault = f"subject {show(subject)} has several rows" if subject else "a row has no USUBJID"
        raise ClinicError(
            f"{adsl.path or 'ADSL'}: {fault}, so no N can be counted. "
            "ADSL must have one row for each subject."
        )
    return subjects


def in_order(dataset: Dataset, name: str) -> list[Value]:
    """A variable's values, ordered by its numeric twin (TRT01PN, AVISITN) if it has one."""
    names = [f"{name}N", name] if f"{name}N" in dataset else [name]
    pairs = zip_columns(dataset.columns(names)).values
    ordered = sorted(pairs, key=lambda pair: (is_missing(pair[0]), *map(_natural, pair)))
    return list(dict.fromkeys(pair[-1] for pair in ordered))


def _natural(value: Value) -> tuple[object, ...]:
    """Bands such as `<25`, `25-<30` and `>=30` go by their first number, before other text."""
    band = _BAND.match(value) if isinstance(value, str) else None
    if band is None:
        return 1, sort_key(value)
    return 0, float(band[2]), band[1] not in ("<", "≤"), band[1], value


def as_texts(given: Values) -> tuple[str, ...]:
    """Values are matched as text, so that a CSV's 1 is a shell's "1"."""
    return tuple(dict.fromkeys(map(show, listed(given))))


def _has_words(dataset: Dataset, name: str) -> bool:
    is_numeric = dataset.variable(name).type is VarType.NUM
    return is_numeric and any(isinstance(value, str) for value in dataset.column(name).values)


def _arm_text(value: Value) -> str:
    return "" if is_missing(value) else show(value)
