"""What a rule sees of one dataset, and what it gives back."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Protocol

from clinic.datasets.column import Column, Mask, group_ids, rows_of, zip_columns
from clinic.datasets.dataset import Dataset
from clinic.datasets.values import Special, Value, VarType
from clinic.errors import ClinicError
from clinic.expr import Expression, compile_expression
from clinic.qc.findings import Shown, quoted
from clinic.qc.rules.masks import changes, inverse, repeated
from clinic.qc.rules.names import Binding, bind, fill, is_template, names_in, rename
from clinic.qc.rules.numbers import numbers_of
from clinic.qc.rules.result import Reason
from clinic.qc.rules.standard import standard_variable
from clinic.qc.rules.study import Study
from clinic.qc.rules.suffixes import means_suffix
from clinic.results import Finding, counted, listed

_MISSING = frozenset({None, *Special})


class NotApplicableError(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


@dataclass(frozen=True)
class Fault:
    """One way in which a dataset breaks a rule."""

    sentence: str
    #: The one most likely to be wrong comes first.
    variables: tuple[str, ...] = ()
    rows: Mask | None = None
    #: Where `rows` are whole groups: the few that stand out in them.
    odd_rows: Mask | None = None
    #: For a fault that is in no row: what is wrong with the first variable, such as its `label`.
    topic: str = ""
    beside: Mapping[str, Shown] = field(default_factory=dict)
    #: What the rows were grouped by. A fault in one of these on the same rows is the cause.
    keys: Sequence[str] = ()
    #: The rows that make the best examples.
    telling: Sequence[int] = ()
    #: The sentence for several such faults, with `{}` for their variables.
    plural: str = ""
    #: What an acceptance has to be bound to, where neither the rows nor the sentence hold it all.
    exact: Sequence[str] = ()


#: None for each thing that was checked and is sound. A rule that gives nothing checked nothing.
Outcomes = Iterator[Fault | Finding | None]


class Family(Protocol):
    """A kind of rule. Its fields are what an entry of the catalogue fills in."""

    def statement(self) -> str:
        """What the rule demands, as a sentence."""

    def run(self, scope: "Scope") -> Outcomes: ...


class Scope:
    def __init__(self, study: Study, dataset: Dataset) -> None:
        self.study = study
        self.dataset = dataset
        self._matches: dict[str, list[tuple[str, Binding]]] = {}
        self._joins: dict[str, Join] = {}
        # Neighbouring rules look at the same variables.
        self.groups = lru_cache(maxsize=4)(self._groups)
        self.filled = lru_cache(maxsize=16)(self._filled)
        self.numbers = lru_cache(maxsize=3)(numbers_of)
        self.repeated = lru_cache(maxsize=2)(self._repeated)

    def load(self) -> None:
        """One pass over the file serves most rules. Bad text in it is bad input, not a rule's."""
        shared: set[str] = set()
        with suppress(NotApplicableError, ClinicError):
            shared = set(self.adsl.names)
        self.dataset.columns(
            v.key
            for v in self.dataset.variables
            if v.type is VarType.CHAR or v.key in shared or standard_variable(v.key)
        )

    def matches(self, template: str) -> list[tuple[str, Binding]]:
        """The variables that a template stands for, less those that fit it by accident."""
        if template not in self._matches:
            self._matches[template] = [
                (name, binding)
                for name, binding in matches_in(self.dataset, template)
                if not template.startswith("*") or means_suffix(self.dataset, name, template[1:])
            ]
        return self._matches[template]

    def resolve(self, *templates: str) -> Iterator[list[str]]:
        """The names for each variable that fits the first template, where all of them exist."""
        for _, binding in self.matches(templates[0]):
            names = [fill(template, binding) for template in templates]
            if all(name in self.dataset for name in names):
                yield names

    def expression(self, text: str, binding: Binding) -> Expression | None:
        """An expression of the catalogue, or None where a variable in it is not there.

        `ADSL.X` falls back on the dataset's own X. A template that `binding` leaves open stands
        for all of its variables, with commas between them.
        """
        names = {}
        for template in names_in(text):
            name = fill(template, binding)
            own = name.removeprefix("ADSL.")
            if own != name and self._reaches_adsl() and own in self.adsl:
                names[template] = name
            elif found := self.matches(own):
                names[template] = ", ".join(match for match, _ in found)
            else:
                return None
        needs_adsl = any(name.startswith("ADSL.") for name in names.values())
        adsl = self.adsl if needs_adsl else None
        try:
            return compile_expression(rename(text, names), self.dataset, adsl)
        except ClinicError:
            # The expression is the catalogue's, so advice on how to write it would not help.
            raise ClinicError(
                f"{listed(names.values(), 'or')} has another type, or another kind of date or time "
                "format, than the standard gives it. Mend that, and run again."
            ) from None

    def from_adsl(self, expression: Expression) -> dict[str, Shown]:
        """The values that an expression takes from ADSL, to show beside the dataset's own."""
        return {
            name: Shown(expression.input(name), self.adsl.variable(name.partition(".")[2]).kind)
            for name in expression.variables
            if name not in self.dataset
        }

    @cached_property
    def adsl(self) -> Dataset:
        """ADSL with the first row of each subject: a second row is ADSL's own fault."""
        if self.is_adsl:
            adsl = self.dataset
        elif self.study.adsl_name is None:
            raise NotApplicableError(Reason.NO_ADSL)
        else:
            adsl = self.study.open(self.study.adsl_name)
        if "USUBJID" not in adsl or len(adsl.column("USUBJID").values) == adsl.n_rows:
            return adsl
        return adsl.take([rows[0] for rows in adsl.column("USUBJID").groups()])

    @property
    def is_adsl(self) -> bool:
        return self.dataset.name == self.study.adsl_name

    def source(self, name: str) -> Dataset:
        """ADSL, or a dataset of SDTM."""
        if name == "ADSL":
            return self.adsl
        if name not in self.study.sdtm:
            raise NotApplicableError(Reason.NO_DATASET if self.study.sdtm else Reason.NO_SDTM)
        return self.study.open_sdtm(name)

    def join(self, source: str, *keys: str) -> "Join":
        """The rows of a source that go with this dataset's, by subject and any further keys."""
        label = " ".join((source, *keys))
        if label not in self._joins:
            self._joins[label] = Join(self.dataset, self.source(source), ("USUBJID", *keys))
        return self._joins[label]

    def _filled(self, name: str) -> Mask:
        """The rows that have a value: none, where the variable is not there."""
        if name not in self.dataset:
            return bytes(self.dataset.n_rows)
        return inverse(self.dataset.column(name).mask(_MISSING.__contains__))

    def _repeated(self, *names: str) -> Sequence[int]:
        return repeated(self.dataset.columns(names), range(self.dataset.n_rows))

    def value(self, name: str, row: int) -> str:
        return quoted(self.dataset.column(name)[row], self.dataset.variable(name).kind)

    def keys(self, names: str) -> tuple[str, ...]:
        """The variables in `A B? C`, where B is left out if it is not there."""
        keys = [n.rstrip("?") for n in names.split() if n[-1] != "?" or n[:-1] in self.dataset]
        if not all(key in self.dataset for key in keys):
            raise NotApplicableError(Reason.NO_VARIABLES)
        return tuple(keys)

    def release(self) -> None:
        """The caches refer back to the scope, which would keep the columns alive."""
        self.__dict__.clear()

    def _groups(self, *names: str) -> Column[int]:
        if not names:
            return Column.constant(0, self.dataset.n_rows)
        ids = group_ids(self.dataset.columns(names)) if names[1:] else self.dataset.column(*names)
        return Column(range(len(ids.values)), ids.codes)

    def _reaches_adsl(self) -> bool:
        if self.study.adsl_name is None or self.is_adsl:
            return False
        return "USUBJID" in self.dataset and "USUBJID" in self.adsl


class Join:
    def __init__(self, dataset: Dataset, source: Dataset, keys: Sequence[str]) -> None:
        if not all(key in dataset and key in source for key in keys):
            raise NotApplicableError(Reason.NO_VARIABLES)
        self.source = source
        first_row: dict[tuple[Value, ...], int] = {}
        for row, key in enumerate(zip(*source.columns(keys), strict=True)):
            if _MISSING.isdisjoint(key):
                first_row.setdefault(key, row)
        first, *others = dataset.columns(keys)
        own = zip_columns([first, *others]) if others else first.recode(list(zip(first.values)))
        #: The row of the source for each row of the dataset.
        self.rows = own.map(first_row.get)
        #: The rows that have a partner in the source.
        self.found = self.rows.mask(lambda row: row is not None)

    def column(self, name: str) -> Column[Value]:
        """A variable of the source on each row of the dataset."""
        column = self.source.column(name)
        return self.rows.map(lambda row: None if row is None else column[row])

    def agrees(self, name: str, own: Column[Value]) -> bool:
        """A quick proof that a column is the source's, where the rows of a key lie together."""
        starts, heads, partners = self._runs
        if not partners or int.from_bytes(changes(own)) & ~starts:
            return False
        mine, theirs = own.take(heads), self.source.column(name).take(partners)
        return mine.codes == theirs.codes and mine.values == theirs.values

    @cached_property
    def _runs(self) -> tuple[int, list[int], list[int]]:
        """Where the key changes, as lanes and as rows, and the source's row for each."""
        starts = changes(self.rows)
        if 0 in self.found or starts.count(1) > 2 * len(self.rows.values):
            return 0, [], []
        heads = rows_of(starts)
        return int.from_bytes(starts), heads, [self.rows[row] or 0 for row in heads]


def matches_in(dataset: Dataset, template: str) -> list[tuple[str, Binding]]:
    """Every variable whose name fits a template."""
    if not is_template(template):
        return [(template, {})] if template in dataset else []
    bound = ((name, bind(template, name)) for name in dataset.names)
    return [(name, binding) for name, binding in bound if binding is not None]


def on_rows(
    rows: Mask, clause: str, variables: Sequence[str], detail: str = "", **more: Any
) -> Fault | None:
    """The fault that `clause` describes, unless no row has it."""
    if 1 not in rows:
        return None
    sentence = f"{clause} on {counted(rows.count(1), 'row')}{': ' * bool(detail)}{detail}."
    return Fault(sentence, tuple(dict.fromkeys(variables)), rows, **more)
