"""The rows that a tool's arguments pick, their groups, and the facts that describe them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from clinic.agent.facts import Fact
from clinic.agent.facts import Value as FactValue
from clinic.datasets.column import Column, rows_of, zip_columns
from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.values import Value, show, sort_key
from clinic.errors import ClinicError, UnknownNameError, unknown_name
from clinic.expr import compile_expression
from clinic.expr.compiler import by_subject
from clinic.expr.functions import COMPARISONS
from clinic.report.answer import FOR_GROUP
from clinic.toolbox.workspace import SUBJECT_IDS, Workspace

MAX_GROUPS = 500
UNITS = ("subjects", "records")

_CODES = {"VISIT": "VISITNUM", "PARAMCD": "PARAMN"}
_SINGLES_OUT = r"\w*(SUBJID|SEQ|DTC)"

Key = tuple[Value, ...]


@dataclass(frozen=True)
class Group:
    #: The grouping variables' values, as they are shown.
    values: Mapping[str, str]
    key: Key
    rows: Sequence[int]


class Selection:
    """`where` picks records. `among` picks the subjects or records that they are a share of.

    With `having`, the rows are ADSL's: the subjects who have that many of the picked records.
    """

    def __init__(
        self,
        workspace: Workspace,
        dataset: str,
        where: str = "",
        among: str = "",
        having: str = "",
        of_subjects: bool = False,
    ) -> None:
        self.workspace = workspace
        self.frame = workspace.open(dataset)
        self.name = dataset.lower()
        self.adsl = workspace.adsl if "USUBJID" in self.frame else None
        self.is_whole = not (where or among or having)
        self.notes: list[str] = []
        self._of_subjects = of_subjects or bool(having)
        self.rows = self._meeting(self.frame, where)
        self.text = self.name.upper() + f" where {where}" * bool(where)
        #: What a percentage is taken of: rows of `base_frame`.
        self.base_frame = (self._of_subjects and self.adsl) or self.frame
        self.base = self._meeting(self.base_frame, among)
        if having:
            self._keep_subjects(having)
        elif among:
            self._keep_base()
        if among:
            self.text += f", among {'subjects' if self._of_subjects else 'records'} where {among}"

    def variable(self, name: str) -> Variable:
        home, key = self._home(self.frame, name)
        return home.variable(key)

    def column(self, name: str, frame: Dataset | None = None) -> Column[Value]:
        """A variable on each row. One that the dataset lacks is the subject's in ADSL."""
        frame = frame or self.frame
        home, key = self._home(frame, name)
        self._require_open(home, key)
        return home.column(key) if home is frame else by_subject(home, key, frame)

    def subjects(self, rows: Sequence[int], frame: Dataset | None = None) -> int | None:
        frame = frame or self.frame
        if "USUBJID" not in frame:
            return None
        return sum(value is not None for value in frame.column("USUBJID").take(rows).values)

    def groups(
        self, by: Sequence[str], rows: Sequence[int], frame: Dataset | None = None
    ) -> list[Group]:
        """In the order of each variable's numeric code, such as TRT01PN, where it has one."""
        if not by:
            return [Group({}, (), rows)]
        if not self.workspace.subject_level:
            self._require_aggregate(by)
        keys = zip_columns([self.column(name, frame).take(rows) for name in by])
        kinds = [self.variable(name).kind for name in by]
        groups = [
            Group(
                {n.upper(): _shown(show(v, k)) for n, v, k in zip(by, key, kinds, strict=True)},
                key,
                [rows[index] for index in indexes],
            )
            for key, indexes in zip(keys.values, keys.groups(), strict=True)
        ]
        return self.ordered(by, groups)

    def ordered(self, by: Sequence[str], groups: Sequence[Group]) -> list[Group]:
        ranks = [self._codes(name) for name in by]

        return sorted(
            groups,
            key=lambda group: [
                (value is None, sort_key(codes.get(value)), sort_key(value))
                for codes, value in zip(ranks, group.key, strict=True)
            ],
        )

    def cut(self, groups: list[Group]) -> list[Group]:
        if len(groups) > MAX_GROUPS:
            self.notes.append(
                f"Only the first {MAX_GROUPS} of {len(groups):,} groups are shown. Add a filter."
            )
        return groups[:MAX_GROUPS]

    def fact(
        self,
        key: str,
        value: FactValue,
        what: str,
        about: Mapping[str, str],
        group: Group | None = None,
        text: str = "",
    ) -> Fact:
        """A fact whose label says in full which rows it is of."""
        values = group.values if group else {}
        parts = [self.name, *["subset"] * (not self.is_whole), key, *map(slug, values.values())]
        label = f"{what} in {self.text}"
        if values:
            label += FOR_GROUP + ", ".join(f"{name} = {shown}" for name, shown in values.items())
        rows = {} if self.is_whole else {"rows": self.text}
        return Fact(".".join(parts), value, label, text, {**about, **rows, **values})

    def note_facts(self) -> list[Fact]:
        return [note_fact(self.name, n, note) for n, note in enumerate(dict.fromkeys(self.notes))]

    def _meeting(self, frame: Dataset, condition: str) -> Sequence[int]:
        if not condition.strip():
            return range(frame.n_rows)
        expression = compile_expression(condition, frame, self.adsl).require_condition()
        for name in expression.variables:
            home, key = self._home(frame, name)
            self._require_open(home, key)
            if not self.workspace.subject_level and re.fullmatch(_SINGLES_OUT, key):
                raise PermissionError(
                    f"A filter on {key} singles out subjects, which is not allowed here."
                )
        for name, text, close in expression.unmatched():
            same = [value for value in close if value.strip().casefold() == text.strip().casefold()]
            if same:
                cause = f"No record has {name} = {text!r}. Did you mean {same[0]!r}?"
                raise UnknownNameError(f"{cause} Letter case and leading blanks matter.", same)
            self.notes.append(f"No record of {frame.name.upper()} has {name} = {text!r}.")
        return rows_of(expression.mask())

    def _keep_base(self) -> None:
        if self.base_frame is self.frame:
            self.rows = sorted(set(self.rows).intersection(self.base))
        else:
            known = set(self.base_frame.column("USUBJID").take(self.base).values)
            inside = self.frame.column("USUBJID").mask(known.__contains__)
            self.rows = [row for row in self.rows if inside[row]]

    def _keep_subjects(self, having: str) -> None:
        test = re.fullmatch(r"\s*([<>]=?|=)\s*(\d{1,9})\s*", having)
        if test is None or self.adsl is None:
            raise ClinicError("having needs ADSL and USUBJID, and is written as '= 0' or '>= 2'.")
        counts = Counter(self.frame.column("USUBJID").take(self.rows))
        holds = self.adsl.column("USUBJID").mask(
            lambda subject: COMPARISONS[test[1]](float(counts[subject]), float(test[2]))
        )
        self.frame, self.rows = self.adsl, [row for row in self.base if holds[row]]
        wording = {"= 0": "no record", ">= 1": "a record"}
        how_many = wording.get(f"{test[1]} {test[2]}", f"{test[1]} {test[2]} records")
        self.text = f"ADSL with {how_many} in {self.text}"

    def _home(self, frame: Dataset, name: str) -> tuple[Dataset, str]:
        key = name.upper()
        if key in frame:
            return frame, key
        twin = self.adsl and self.workspace.twin(key.removeprefix("ADSL."))
        if self.adsl and twin:
            return self.adsl, twin
        valid = dict.fromkeys([*frame.names, *(self.adsl.names if self.adsl else ())])
        raise unknown_name("variable", name, valid, frame.name.upper())

    def _require_open(self, home: Dataset, key: str) -> None:
        if self.workspace.is_private(home, key):
            raise PermissionError(f"{key} identifies people directly, so no tool reads it.")

    def _require_aggregate(self, by: Sequence[str]) -> None:
        for variable in map(self.variable, by):
            if re.fullmatch(_SINGLES_OUT, variable.key) or variable.kind or len(by) > 3:
                raise PermissionError(
                    f"Groups by {', '.join(by).upper()} would single out subjects, which is not "
                    "allowed here. Group by at most three variables, and by no identifier or date."
                )

    def _codes(self, name: str) -> dict[Value, Value]:
        home, key = self._home(self.frame, name)
        code = _CODES.get(key, f"{key}N")
        if code not in home or key in SUBJECT_IDS:
            return {}
        pairs = zip_columns(home.columns([key, code])).values
        return {pair[0]: pair[1] for pair in reversed(pairs)}


def checked_unit(count: str | None) -> str | None:
    if count not in (None, *UNITS):
        raise unknown_name("unit to count", str(count), UNITS)
    return count


def note_fact(name: str, index: int, note: str) -> Fact:
    """A caution, which is shown whether or not the model cites it."""
    return Fact(f"{name}.note{index + 1 if index else ''}", note, "Note", essential=True)


def slug(text: str) -> str:
    """A value as part of a fact's key."""
    return re.sub(r"[^\w<>=.+-]+", "_", text.lower()).strip("_")[:40] or "_"


def _shown(text: str) -> str:
    return text.strip() or "(missing)"
