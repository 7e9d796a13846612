"""One thing that a table reports on, such as a variable or a term, and its statistics by arm."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import chain

from clinic.datasets.column import Column
from clinic.datasets.values import Value
from clinic.qc.stats import Sample, percent
from clinic.qc.tables.cohort import Arm, Cohort
from clinic.qc.tables.inference import anova, chi_square, fisher
from clinic.qc.tables.labels import Stat
from clinic.qc.tables.shell import Block

#: A label, and then its other spellings.
Names = tuple[str, ...]

MISSING = ("Missing", "Missing data", "缺失")


class Role(Enum):
    #: The subjects of each column.
    POPULATION = auto()
    SUMMARY = auto()
    #: The subjects that have any category of a block.
    HEADING = auto()
    #: The subjects that have any event of a block.
    ANY = auto()
    #: A category, a condition, a body system or a term.
    COUNT = auto()
    #: The `Missing` and `Total` rows that a block may print, and need not.
    EXTRA = auto()


@dataclass(eq=False)
class Line:
    cohort: Cohort
    block: Block | None
    #: The block's place in the shell, from 1.
    number: int
    role: Role
    path: tuple[Names, ...]
    #: The 0-based rows of the dataset behind it.
    records: Sequence[int]
    conditions: tuple[str, ...] = ()
    parent: "Line | None" = None
    children: list["Line"] = field(default_factory=list, init=False)
    #: The values that a summary describes.
    column: Column[Value] | None = None
    _values: dict[tuple[str, ...], dict[str, float | None]] = field(
        default_factory=dict, init=False
    )
    _tests: dict[tuple[Arm, ...], float | None] = field(default_factory=dict, init=False)

    @property
    def label(self) -> str:
        return " / ".join(names[0] for names in self.path)

    @property
    def is_missing(self) -> bool:
        """Whether it is a block's row for those with no value."""
        return self.role is Role.EXTRA and self.path[-1] == MISSING

    @property
    def identity(self) -> tuple[int, Role, str]:
        """The same for this line under another population or treatment variable."""
        return self.number, self.role, self.label

    @property
    def is_common(self) -> bool:
        """Whether it, or a term under it, reaches the block's `min_percent` in some arm."""
        if self.children:
            return any(child.is_common for child in self.children)
        shares = (self.value(Stat.PERCENT, arm) or 0 for arm in self.cohort.singles)
        return self.block is None or max(shares, default=0) >= self.block.min_percent

    def rows(self, arm: Arm) -> list[int]:
        return list(chain.from_iterable(self._by_arm.get(value, ()) for value in arm.values))

    def subjects(self, arm: Arm) -> set[Value]:
        if self.role is Role.POPULATION:
            return set().union(*(self.cohort.subjects.get(value, ()) for value in arm.values))
        rows, column = self.rows(arm), self.column
        if column is not None:
            rows = [row for row in rows if isinstance(column[row], float)]
        return set(map(self.cohort.subject.__getitem__, rows))

    def sample(self, arm: Arm) -> Sample:
        return Sample.of(self.column.take(self.rows(arm))) if self.column else Sample(())

    def value(self, stat: Stat, arm: Arm) -> float | None:
        if arm.values not in self._values:
            found = self._summary(arm) if self.role is Role.SUMMARY else self._count(arm)
            self._values[arm.values] = found
        return self._values[arm.values].get(stat)

    def count(self, arm: Arm) -> int:
        return int(self.value(Stat.N, arm) or 0)

    def p_value(self, arms: tuple[Arm, ...]) -> float | None:
        """By the block's test. Raises `TooLargeError` where the exact test is out of reach."""
        block = self.block
        if block is None or block.test is None:
            return None
        is_shared = block.summary or (block.categories and not block.per_row)
        if is_shared and self.parent:
            return self.parent.p_value(arms)
        if arms not in self._tests:
            test = fisher if block.test == "fisher" else chi_square
            if block.summary:
                self._tests[arms] = anova([self.sample(arm) for arm in arms])
            elif self.role is Role.HEADING:
                levels = [line for line in self.children if line.role is Role.COUNT]
                self._tests[arms] = test([[line.count(arm) for arm in arms] for line in levels])
            else:
                others = [max(self._denominator(arm) - self.count(arm), 0) for arm in arms]
                self._tests[arms] = test([[self.count(arm) for arm in arms], others])
        p = self._tests[arms]
        return math.ulp(0) if p == 0 else p  # Too small for a float is still `<.0001`, not none.

    @cached_property
    def _by_arm(self) -> dict[str, list[int]]:
        arms, rows = self.cohort.arm, defaultdict(list)
        for row in self.records:
            rows[arms[row]].append(row)
        return rows

    def _denominator(self, arm: Arm) -> int:
        if (
            self.block
            and self.block.denominator == "nonmissing"
            and self.parent
            and not self.is_missing
        ):
            return self.parent.count(arm)
        return self.cohort.size(arm)

    def _count(self, arm: Arm) -> dict[str, float | None]:
        n, total = len(self.subjects(arm)), self._denominator(arm)
        return {
            Stat.N: n,
            Stat.PERCENT: percent(n, total) if n else 0,
            Stat.EVENTS: len(self.rows(arm)),
            Stat.DENOMINATOR: total,
            Stat.MISSING: total - n if self.role is Role.HEADING else None,
        }

    def _summary(self, arm: Arm) -> dict[str, float | None]:
        found = self.sample(arm).summary()
        values = asdict(found) | {Stat.MISSING: found.n_missing}
        for stat, low, high in ((Stat.RANGE, "min", "max"), (Stat.IQR, "q1", "q3")):
            ends = [(values[high], 1), (-values[low], 1)] if found.n else []
            values[stat] = Sample(ends).summary().sum
        return values
