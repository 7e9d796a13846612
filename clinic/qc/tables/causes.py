"""Why a figure is wrong: another way of working that gives it, and fits the figures around it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_DOWN, ROUND_HALF_DOWN, Context, Decimal
from fractions import Fraction
from functools import cached_property, partial

from clinic.datasets.catalog import Catalog
from clinic.errors import ClinicError
from clinic.qc.stats import percent
from clinic.qc.tables.cohort import Arm
from clinic.qc.tables.compute import Computed, compute
from clinic.qc.tables.figures import Figure
from clinic.qc.tables.labels import COUNTING, Stat
from clinic.qc.tables.lines import Line, Role
from clinic.qc.tables.populations import flags_of, treatments_of
from clinic.qc.tables.readings import Reading
from clinic.qc.tables.results import Cause
from clinic.qc.tables.shell import Shell

Explained = tuple[Cause | None, str]

_QUARTILES = {Stat.Q1: 25, Stat.Q3: 75}


@dataclass(frozen=True)
class _Theory:
    cause: Cause
    message: str
    #: What it would print for a figure; None for one that it has no bearing on.
    predict: Callable[[Reading], float | None]


def rounding_tie(figure: Figure, value: float) -> Explained | None:
    """The cause, if the value lies just halfway and was rounded towards zero."""
    if not figure.bound and figure.number == _rounded(value, figure.places, ROUND_HALF_DOWN):
        tie = f"{value:.15g} is a tie. SAS rounds it away from zero; R's round and sprintf may not."
        return Cause.ROUNDING_TIE, tie
    return None


class Explainer:
    """One wrong figure can fit a theory by chance, so most must fit a block's whole column."""

    def __init__(self, computed: Computed, catalog: Catalog, readings: Sequence[Reading]) -> None:
        self._computed, self._catalog = computed, catalog
        self._columns: dict[tuple[int, tuple[Arm, ...]], list[Reading]] = {}
        for reading in readings:
            if reading.figure and reading.stat is not Stat.P:
                self._columns.setdefault((reading.line.number, reading.arms), []).append(reading)
        self._wrong_counts = {
            (reading.line, reading.arms): float(reading.figure.number)
            for reading in readings
            if reading.figure and reading.stat is Stat.N and not reading.is_right
        }
        self._borne_out: dict[tuple[int, tuple[Arm, ...]], list[_Theory]] = {}

    def explain(self, reading: Reading) -> Explained:
        figure, expected = reading.figure, reading.expected
        if figure is None:
            return None, "The cell lacks this figure."
        if expected is None:
            return None, "The data give no value here."
        if figure.bound and (figure.bound[0] == "<") == (expected < float(figure.number)):
            return None, f"The value is {expected:.3g}: a bound should be the last printed place."
        if tie := rounding_tie(figure, expected):
            return tie
        if reading.stat is Stat.P:
            return None, ""
        for theory in self._column_theories(reading):
            if reading.shows(theory.predict(reading)):
                return theory.cause, theory.message
        if self._follows_wrong_count(reading):
            return None, "It follows from the printed count, which is wrong."
        for theory in self._cell_theories(reading):
            if reading.shows(theory.predict(reading)):
                return (
                    theory.cause,
                    f"{theory.message} That may be chance: only this figure says so.",
                )
        return None, ""

    def _follows_wrong_count(self, reading: Reading) -> bool:
        """Then another denominator that fits is chance. Counting events has its own cause."""
        line, count = reading.line, self._wrong_counts.get((reading.line, reading.arms))
        if reading.stat is not Stat.PERCENT or count is None:
            return False
        share = percent(count, line.value(Stat.DENOMINATOR, reading.arm) or 0)
        return count != line.value(Stat.EVENTS, reading.arm) and reading.shows(share)

    def _column_theories(self, reading: Reading) -> list[_Theory]:
        """Those that explain two wrong figures of the column, and unsettle no right one."""
        group = (reading.line.number, reading.arms)
        if group not in self._borne_out:
            right = [r for r in self._columns[group] if r.is_right]
            wrong = [r for r in self._columns[group] if not r.is_right]
            needed = 1 if reading.line.role is Role.POPULATION else 2
            scored = [
                (score, theory)
                for theory in (self._theories(reading) if len(wrong) >= needed else ())
                if all((value := theory.predict(r)) is None or r.shows(value) for r in right)
                and (score := sum(r.shows(theory.predict(r)) for r in wrong)) >= needed
            ]
            self._borne_out[group] = [t for _, t in sorted(scored, key=lambda pair: -pair[0])]
        return self._borne_out[group]

    def _theories(self, reading: Reading) -> Iterator[_Theory]:
        yield from self._cell_theories(reading, any_statistic=True)
        yield _Theory(Cause.TRUNCATED, "The value is cut off, not rounded.", _truncated)
        for cause, message, variant in self._variants:
            lines = {line.identity: line for line in (variant.population, *variant.lines)}
            yield _Theory(cause, message, partial(_in_variant, variant, lines))
        for arm in self._computed.cohort.arms:
            if arm.values != reading.arm.values:
                message = f"It is the figure of {arm.names[0]}."
                yield _Theory(Cause.OTHER_COLUMN, message, partial(_in_arm, arm))

    def _cell_theories(self, reading: Reading, any_statistic: bool = False) -> Iterator[_Theory]:
        """Those that are narrow enough for one figure to show them."""
        yield _Theory(Cause.EVENTS_FOR_SUBJECTS, "It counts records, not subjects.", _by_events)
        yield _Theory(Cause.SUBJECTS_FOR_EVENTS, "It counts subjects, not events.", _by_subjects)
        for message, definition in _DEFINITIONS.items():
            yield _Theory(Cause.OTHER_DEFINITION, message, definition)
        if reading.stat is Stat.PERCENT or any_statistic:
            for what, total in self._denominators(reading):
                message = f"It is a percentage of {total:,}, {what}."
                yield _Theory(Cause.OTHER_DENOMINATOR, message, partial(_out_of, total))

    def _denominators(self, reading: Reading) -> Iterator[tuple[str, int]]:
        line, arm, cohort = reading.line, reading.arm, self._computed.cohort
        yield "the column's N", cohort.size(arm)
        above = line.parent
        while above:
            yield f"the subjects in {above.label}", above.count(arm)
            above = above.parent
        yield "the N of all arms", cohort.size(cohort.total)
        for cause, _, variant in self._variants:
            other = variant.cohort
            basis = other.variable if cause is Cause.OTHER_TREATMENT else other.population
            yield f"the column's N by {basis or 'all of ADSL'}", other.size(_same_arm(variant, arm))
        for other_arm in cohort.singles:
            yield f"the N of {other_arm.names[0]}", cohort.size(other_arm)

    @cached_property
    def _variants(self) -> list[tuple[Cause, str, Computed]]:
        cohort = self._computed.cohort
        shell = replace(cohort.shell, population=(cohort.population,) * bool(cohort.population))
        others: list[tuple[Cause, str, Shell]] = []
        for name in treatments_of(cohort.adsl):
            varied = replace(shell, columns=(name,), adsl_columns="")
            others.append((Cause.OTHER_TREATMENT, f"The columns follow {name}.", varied))
        for condition in (*(f"{flag} = 'Y'" for flag in flags_of(cohort.adsl)), ""):
            varied = replace(shell, population=(condition,) * bool(condition))
            message = f"The population is {condition or 'all of ADSL'}."
            others.append((Cause.OTHER_POPULATION, message, varied))
        if cohort.where:
            message = f"The records are not limited to {cohort.where}."
            others.append((Cause.OTHER_POPULATION, message, replace(shell, where=())))
        variants, seen = [], [(cohort.subjects, len(cohort.records))]
        for cause, message, varied in others:
            try:
                variant = compute(varied, self._catalog, "")
            except ClinicError:
                continue  # That flag or variable gives no table, so it cannot have given this one.
            if (basis := (variant.cohort.subjects, len(variant.cohort.records))) not in seen:
                seen.append(basis)
                variants.append((cause, message, variant))
        return variants


def _rounded(value: float, places: int, mode: str) -> Decimal:
    return Decimal(f"{value:.15g}").quantize(Decimal(1).scaleb(-places), mode, Context(prec=800))


def _truncated(reading: Reading) -> float | None:
    if reading.figure is None or reading.expected is None or reading.figure.bound:
        return None
    return float(_rounded(reading.expected, reading.figure.places, ROUND_DOWN))


def _same_arm(variant: Computed, arm: Arm) -> Arm:
    return variant.cohort.total if arm.is_total else arm


def _in_variant(
    variant: Computed, lines: dict[tuple[int, Role, str], Line], reading: Reading
) -> float | None:
    if line := lines.get(reading.line.identity):
        return line.value(reading.stat, _same_arm(variant, reading.arm))
    return 0 if reading.stat in COUNTING else None


def _in_arm(arm: Arm, reading: Reading) -> float | None:
    return reading.line.value(reading.stat, arm)


def _out_of(total: int, reading: Reading) -> float | None:
    return percent(reading.line.count(reading.arm), total) if reading.stat is Stat.PERCENT else None


def _by_events(reading: Reading) -> float | None:
    line, arm = reading.line, reading.arm
    events = line.value(Stat.EVENTS, arm)
    if events and reading.stat is Stat.PERCENT:
        return percent(events, line.value(Stat.DENOMINATOR, arm) or 0)
    return events if events and reading.stat is Stat.N else None


def _by_subjects(reading: Reading) -> float | None:
    return reading.line.count(reading.arm) if reading.stat is Stat.EVENTS else None


def _interpolated(reading: Reading) -> float | None:
    if reading.stat not in _QUARTILES or not (sample := reading.line.sample(reading.arm)).n:
        return None
    rank, part = divmod(Fraction((sample.n - 1) * _QUARTILES[reading.stat], 100), 1)
    return float(sample.ranked(rank) * (1 - part) + sample.ranked(rank + 1) * part)


def _swapped_error(reading: Reading) -> float | None:
    other = {Stat.SD: Stat.SE, Stat.SE: Stat.SD}.get(reading.stat)
    return reading.line.value(other, reading.arm) if other else None


def _population_sd(reading: Reading) -> float | None:
    if reading.stat is not Stat.SD or reading.expected is None:
        return None
    return reading.expected * math.sqrt(1 - 1 / reading.line.count(reading.arm))


_DEFINITIONS = {
    "It is R's default quantile (type 7). SAS's is type 2 in R.": _interpolated,
    "The standard error and the standard deviation are confused.": _swapped_error,
    "Its variance is divided by n, not by n - 1.": _population_sd,
}
