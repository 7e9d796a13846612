"""What a comparison found. The verdict follows from the `Difference`s, and from nothing else."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from clinic.results import Grade, Verdict

#: What messages call the two sides: by default, and in dual programming.
SIDES = ("base", "other")
PRODUCTION_QC = ("production", "QC")
MAX_EXAMPLES = 5
MAX_POINTS = 200


class Topic(StrEnum):
    """What differs. Within a grade, differences are listed in this order."""

    DATASET = "dataset"
    DUPLICATE_KEYS = "duplicate_keys"
    ROWS_ONLY_BASE = "rows_only_base"
    KEYS = "keys"
    TYPE = "type"
    VALUES = "values"
    VARIABLES = "variables"
    ROWS_ONLY_OTHER = "rows_only_other"
    ATTRIBUTE = "attribute"


class CauseKind(StrEnum):
    RECODE = "recode"
    MISSING = "missing"
    CASE = "case"
    WHITESPACE = "whitespace"
    TRUNCATION = "truncation"
    ROUNDING = "rounding"
    OFFSET = "offset"
    SCALE = "scale"
    BOUNDARY = "boundary"
    RENAME = "rename"
    KNOCK_ON = "knock_on"
    KEY_CHANGED = "key_changed"
    UNEXPLAINED = "unexplained"


class KeySource(StrEnum):
    FLAG = "flag"
    SETTINGS = "settings"
    METADATA = "metadata"
    INFERRED = "inferred"


@dataclass(frozen=True)
class RowExample:
    """One row, with its values as they are shown. Rows count from 1; None is no row."""

    keys: Mapping[str, str]
    base_row: int | None
    other_row: int | None
    variable: str = ""
    base: str = ""
    other: str = ""


@dataclass(frozen=True)
class Difference:
    """One thing that fails a comparison unless it is accepted or below `fail_on`."""

    dataset: str
    topic: Topic
    grade: Grade
    #: A whole sentence that names the variables, without the counts and `where`.
    message: str
    #: Binds an acceptance to the exact keys and values, whatever the order of the rows.
    digest: str
    #: The cause of unequal cells, one-sided rows or a renamed variable. None for anything else.
    kind: CauseKind | None = None
    variables: tuple[str, ...] = ()
    #: Unequal cells of paired rows. Each belongs to one difference.
    n_cells: int = 0
    n_rows: int = 0
    #: None where the dataset has no USUBJID, or the difference is not one of rows.
    n_subjects: int | None = None
    #: Such as "just the rows with ASTDTF = 'D' and AENDT present". Empty if nothing simple holds.
    where: str = ""
    examples: tuple[RowExample, ...] = ()
    #: Up to MAX_POINTS distinct (base, other) numbers.
    points: tuple[tuple[float, float], ...] = ()

    @property
    def label(self) -> str:
        """The cause where there is one, else the topic."""
        rows = self.topic in (Topic.ROWS_ONLY_BASE, Topic.ROWS_ONLY_OTHER)
        return self.topic if rows or self.kind is None else self.kind

    @property
    def rank(self) -> tuple[int, int, bool, int]:
        """Worst first; but between data cuts, new rows matter less than any changed record."""
        grade = Grade.MINOR if self.topic is Topic.ROWS_ONLY_OTHER else self.grade
        follows = self.kind is CauseKind.KNOCK_ON
        return grade.rank, list(Topic).index(self.topic), follows, -self.n_cells


@dataclass(frozen=True)
class Attribute:
    #: Empty for the dataset's own label.
    variable: str
    #: `type`, `label`, `length`, `format` or `dataset_label`.
    attribute: str
    base: str | int
    other: str | int


@dataclass(frozen=True)
class DatasetComparison:
    name: str
    #: The base's and the other's file name; the dataset's name where it has no file.
    files: tuple[str, str]
    keys: tuple[str, ...]
    key_source: KeySource
    n_rows: tuple[int, int]
    #: Pairs of rows, and the variables that were compared in them.
    n_compared: int
    n_variables: int
    #: Worst first.
    differences: tuple[Difference, ...] = ()
    variables_only_base: tuple[str, ...] = ()
    variables_only_other: tuple[str, ...] = ()
    #: Cells by variable. `tolerated` lists every variable that has a tolerance.
    unequal: Mapping[str, int] = field(default_factory=dict)
    noise: Mapping[str, int] = field(default_factory=dict)
    tolerated: Mapping[str, int] = field(default_factory=dict)
    #: The widest gap that was noise, for each variable.
    noise_examples: tuple[RowExample, ...] = ()
    attributes: tuple[Attribute, ...] = ()
    ignored: tuple[str, ...] = ()
    #: The other side's names for base variables, as the settings gave them.
    renamed: Mapping[str, str] = field(default_factory=dict)
    #: What a reader should know and fails nothing, such as a key that was extended.
    notes: tuple[str, ...] = ()
    #: What messages call the two sides.
    sides: tuple[str, str] = SIDES
    fail_on: Grade = Grade.COSMETIC

    @property
    def rows_only_base(self) -> int:
        return self.n_rows[0] - self.n_compared

    @property
    def rows_only_other(self) -> int:
        return self.n_rows[1] - self.n_compared

    @property
    def causes(self) -> tuple[Difference, ...]:
        return tuple(found for found in self.differences if found.kind is not None)

    @property
    def grade(self) -> Grade | None:
        """That of the worst difference."""
        return min((d.grade for d in self.differences), key=lambda g: g.rank, default=None)

    @property
    def verdict(self) -> Verdict:
        return self.verdict_without(())

    def verdict_without(self, accepted: Collection[str]) -> Verdict:
        """The verdict if the differences with these digests are set aside."""
        if _fails(self.differences, self.fail_on, accepted):
            return Verdict.FAIL
        return Verdict.PASS if self.n_compared else Verdict.INCOMPLETE


@dataclass(frozen=True)
class CompareResult:
    datasets: tuple[DatasetComparison, ...] = ()
    #: Datasets that one side lacks, and one difference for each of them.
    only_base: tuple[str, ...] = ()
    only_other: tuple[str, ...] = ()
    one_sided: tuple[Difference, ...] = ()
    #: One-sided too, but the settings expect that.
    not_double_programmed: tuple[str, ...] = ()
    #: What a reader should know and fails nothing, such as a subfolder that was left out.
    notes: tuple[str, ...] = ()
    fail_on: Grade = Grade.COSMETIC

    @property
    def differences(self) -> tuple[Difference, ...]:
        """Everything that a person may accept."""
        return self.one_sided + tuple(d for pair in self.datasets for d in pair.differences)

    @property
    def verdict(self) -> Verdict:
        return self.verdict_without(())

    def verdict_without(self, accepted: Collection[str]) -> Verdict:
        """The verdict if the differences with these digests are set aside."""
        if _fails(self.one_sided, self.fail_on, accepted):
            return Verdict.FAIL
        return Verdict.worst(pair.verdict_without(accepted) for pair in self.datasets)


def _fails(differences: Collection[Difference], fail_on: Grade, accepted: Collection[str]) -> bool:
    return any(found.grade.fails(fail_on) and found.digest not in accepted for found in differences)
