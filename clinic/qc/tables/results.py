"""What checking a table, or comparing two, found."""

from collections.abc import Container
from dataclasses import dataclass
from enum import StrEnum

from clinic.results import Verdict


class Cause(StrEnum):
    """Another way of working that gives just the figure that was printed."""

    ROUNDING_TIE = "rounding_tie"
    TRUNCATED = "truncated"
    OTHER_DENOMINATOR = "other_denominator"
    EVENTS_FOR_SUBJECTS = "events_for_subjects"
    SUBJECTS_FOR_EVENTS = "subjects_for_events"
    OTHER_POPULATION = "other_population"
    OTHER_TREATMENT = "other_treatment"
    OTHER_COLUMN = "other_column"
    OTHER_DEFINITION = "other_definition"


@dataclass(frozen=True)
class Mismatch:
    """One printed figure that is not the expected one. Blank text stands for no figure."""

    row: str
    column: str
    statistic: str
    printed: str
    expected: str
    cause: Cause | None
    message: str
    digest: str
    #: The dataset and the condition that give the cell's records.
    source: str = ""
    n_subjects: int = 0
    #: The first of the subjects behind the cell, by USUBJID.
    subjects: tuple[str, ...] = ()


@dataclass(frozen=True)
class LoneRow:
    """A row, or a whole column, that only the data or only the table has."""

    label: str
    message: str
    digest: str


@dataclass(frozen=True)
class Unchecked:
    """The figures of one cell that were not checked."""

    row: str
    column: str
    printed: str
    n_figures: int
    reason: str


@dataclass(frozen=True)
class TableCheck:
    """Each printed figure is counted once: as checked, as unchecked or as set aside."""

    #: The RTF's file name.
    name: str
    titles: tuple[str, ...]
    #: The shell's name, or None where only the table's own arithmetic and its Ns were checked.
    shell: str | None
    n_checked: int
    mismatches: tuple[Mismatch, ...] = ()
    rows_only_data: tuple[LoneRow, ...] = ()
    rows_only_table: tuple[LoneRow, ...] = ()
    unchecked: tuple[Unchecked, ...] = ()
    set_aside: tuple[Unchecked, ...] = ()
    #: What the check rests on, such as the population and the treatment variable.
    notes: tuple[str, ...] = ()
    #: Why the check is incomplete, other than unchecked figures.
    gaps: tuple[str, ...] = ()

    @property
    def n_unchecked(self) -> int:
        return sum(cell.n_figures for cell in self.unchecked)

    @property
    def n_set_aside(self) -> int:
        return sum(cell.n_figures for cell in self.set_aside)

    @property
    def faults(self) -> tuple[Mismatch | LoneRow, ...]:
        """All that fails the table, and that a person may accept by its digest."""
        return (*self.mismatches, *self.rows_only_data, *self.rows_only_table)

    @property
    def verdict(self) -> Verdict:
        return self.verdict_accepting(())

    def verdict_accepting(self, digests: Container[str]) -> Verdict:
        if any(fault.digest not in digests for fault in self.faults):
            return Verdict.FAIL
        complete = self.n_checked and not self.unchecked and not self.gaps
        return Verdict.PASS if complete else Verdict.INCOMPLETE


@dataclass(frozen=True)
class Difference:
    """One difference between two RTF files. None stands for a side that lacks the thing."""

    #: `title`, `footnote`, `header`, `cell`, `row`, `order`, `table` or `text`.
    kind: str
    row: str
    column: str
    base: str | None
    other: str | None
    digest: str


@dataclass(frozen=True)
class TableComparison:
    name: str
    n_cells: int = 0
    differences: tuple[Difference, ...] = ()
    #: The lines, as (base, other), that differ only in run dates, paths or page numbers.
    set_aside: tuple[tuple[str, str], ...] = ()
    #: What was not compared.
    gaps: tuple[str, ...] = ()

    @property
    def verdict(self) -> Verdict:
        if self.differences:
            return Verdict.FAIL
        return Verdict.INCOMPLETE if self.gaps else Verdict.PASS


@dataclass(frozen=True)
class RtfCompareResult:
    tables: tuple[TableComparison, ...]
    files_only_base: tuple[str, ...] = ()
    files_only_other: tuple[str, ...] = ()

    @property
    def verdict(self) -> Verdict:
        if self.files_only_base or self.files_only_other:
            return Verdict.FAIL
        return Verdict.worst(table.verdict for table in self.tables)
