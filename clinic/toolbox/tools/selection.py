"""The rows that a tool's arguments pick, their groups, and the facts that describe them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from clinic.agent.facts import Fact
from clinic.agent.facts import Value as FactValue
from clinic.datasets.column import Column, zip_columns
from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.values import Value, show, sort_key
from clinic.errors import unknown_name
from clinic.expr.compiler import by_subject
from clinic.report.answer import FOR_GROUP
from clinic.toolbox.tools.filters import SINGLES_OUT, Filters
from clinic.toolbox.tools.tallies import TALLY, split_tallies
from clinic.toolbox.workspace import SUBJECT_IDS, Workspace

MAX_GROUPS = 500
UNITS = ("subjects", "records")

_CODES = {"VISIT": "VISITNUM", "PARAMCD": "PARAMN"}

Key = tuple[Value, ...]
T = TypeVar("T")


@dataclass(frozen=True)
class Group:
    #: The grouping variables' values, as they are shown.
    values: Mapping[str, str]
    key: Key
    rows: Sequence[int]


class Selection:
    """`where` picks records. `among` picks the subjects or records that they are a share of."""

    def __init__(
        self,
        workspace: Workspace,
        dataset: str,
        where: str = "",
        among: str = "",
        of_subjects: bool = False,
    ) -> None:
        self.workspace = workspace
        self.frame = workspace.open(dataset)
        self.name = dataset.lower()
        self.adsl = workspace.adsl if "USUBJID" in self.frame else None
        self.is_whole = not (where or among)
        self._filters = Filters(workspace)
        self._tallied: dict[str, Dataset] = {}
        self.notes = self._filters.notes
        self.rows = self._filters.meeting(self.frame, where)
        self.text = self.name.upper() + f" where {where}" * bool(where)
        #: What a percentage is taken of: rows of `base_frame`.
        self.base_frame = (of_subjects and self.adsl) or self.frame
        self.base = self._filters.meeting(self.base_frame, among)
        if among:
            self._keep_base()
            self.text += f", among {'subjects' if of_subjects else 'records'} where {among}"

    def variable(self, name: str) -> Variable:
        home, key = self._home(self.frame, name)
        return home.variable(key)

    def column(self, name: str, frame: Dataset | None = None) -> Column[Value]:
        """A variable on each row. One that the dataset lacks is the subject's in ADSL."""
        frame = frame or self.frame
        home, key = self._home(frame, name)
        self._filters.use(home, key)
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

    def cut(self, groups: list[T]) -> list[T]:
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

    def _keep_base(self) -> None:
        if self.base_frame is self.frame:
            self.rows = sorted(set(self.rows).intersection(self.base))
        else:
            known = set(self.base_frame.column("USUBJID").take(self.base).values)
            inside = self.frame.column("USUBJID").mask(known.__contains__)
            self.rows = [row for row in self.rows if inside[row]]

    def _home(self, frame: Dataset, name: str) -> tuple[Dataset, str]:
        key = name.upper()
        if key in frame:
            return frame, key
        rest, tallies = split_tallies(name)
        if rest.strip() == TALLY and tallies:
            if name not in self._tallied:
                self._tallied[name] = self._filters.tallied(tallies)
            return self._tallied[name], TALLY
        twin = self.adsl and self.workspace.twin(key.removeprefix("ADSL."))
        if self.adsl and twin:
            return self.adsl, twin
        valid = dict.fromkeys([*frame.names, *(self.adsl.names if self.adsl else ())])
        raise unknown_name("variable", name, valid, frame.name.upper())

    def _require_aggregate(self, by: Sequence[str]) -> None:
        for variable in map(self.variable, by):
            if re.fullmatch(SINGLES_OUT, variable.key) or variable.kind or len(by) > 3:
                raise PermissionError(
                    f"Groups by {', '.join(by).upper()} would single out subjects, which is not "
                    "allowed here. Group by at most three variables, and by no identifier or date."
                )

    def _codes(self, name: str) -> dict[Value, Value]:
        home, key = self._home(self.frame, name)
        if f"{key}N" not in home and self.adsl and (twin := self.workspace.twin(key)):
            home, key = self.adsl, twin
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
