"""Faults that the causes were not tuned on. Once they guide a change, write new ones."""

import math

from clinic.datasets.values import VarType, round_away
from evals.benchmarks.faults import Trial, is_date, is_measure, is_text


def translated(trial: Trial) -> None:
    name = trial.pick(lambda v, xs: is_text(v, xs) and len(xs) <= 10)
    trial.change(name, "recode", trial.rows(1), lambda text: f"({text[::-1]})")


def counted_backwards(trial: Trial) -> None:
    name = trial.pick(lambda v, xs: v.type is VarType.NUM and v.kind is None and 2 < len(xs) < 7)
    codes = sorted({x for x in trial.base[name] if x is not None}, reverse=True)
    trial.change(name, "recode", trial.rows(1), lambda x: 3.0 ** (codes.index(x) + 4))


def last_rows_blank(trial: Trial) -> None:
    """A lookup that ends too soon."""
    n_rows = trial.dataset.n_rows
    rows = range(n_rows - trial.rand.randint(1, n_rows // 4), n_rows)
    trial.change(trial.pick(lambda *_: True), "missing", rows, lambda _: None)


def first_letter_lower(trial: Trial) -> None:
    trial.change(trial.pick(is_text), "case", trial.rows(), lambda t: t[0].lower() + t[1:])


def wrapped(trial: Trial) -> None:
    middle = trial.rand.randint(1, 12)
    name = trial.pick(lambda v, xs: is_text(v, xs) and min(map(len, xs)) > middle)
    trial.change(name, "whitespace", trial.rows(), lambda t: f"{t[:middle]}\n{t[middle:]}")


def first_row_sets_length(trial: Trial) -> None:
    """As in a SAS data step with no LENGTH statement."""
    name = trial.pick(lambda v, xs: is_text(v, xs) and 3 < len(xs[0]) < max(map(len, xs)))
    length = len(next(text for text in trial.base[name] if text))
    trial.change(name, "truncation", trial.rows(1), lambda text: text[:length])


def root_rounded(trial: Trial) -> None:
    """A body surface area, say."""
    name, places = trial.pick(is_measure), trial.rand.randint(1, 3)
    trial.base[name] = [x and math.sqrt(abs(x) * 1.7) for x in trial.base[name]]
    trial.put(name, "rounding", [x and round_away(x, places) for x in trial.base[name]])


def wrong_year(trial: Trial) -> None:
    shift = trial.rand.choice([-365, 366, 730, -21916])
    trial.change(trial.pick(is_date), "offset", trial.rows(0.1, 0.6), lambda day: day + shift)


def in_other_periods(trial: Trial) -> None:
    divisor = trial.rand.choice([7, 24, 60, 30.4375, 365.25])
    trial.change(trial.pick(is_measure), "scale", trial.rows(), lambda x: x / divisor)


def responder(trial: Trial) -> None:
    number = trial.pick(is_measure)
    cells = trial.base[number]
    cut = trial.rand.choice(sorted({x for x in cells if x is not None})[5:-5])
    trial.base["RESPFL"] = [None if x is None else "NY"[x <= cut] for x in cells]
    trial.put("RESPFL", "boundary", [None if x is None else "NY"[x < cut] for x in cells])


def ratio_follows(trial: Trial) -> None:
    trial.claim("AVAL", "BASE", *["R2BASE"] * ("R2BASE" in trial.base))
    trial.change("BASE", "scale", trial.rows(), lambda x: x * 1000)
    ours, theirs = (
        [a / b if a is not None and b else None for a, b in zip(s["AVAL"], s["BASE"], strict=True)]
        for s in (trial.base, trial.other)
    )
    trial.base["R2BASE"] = ours
    trial.put("R2BASE", "knock_on", theirs)


def merge_suffix(trial: Trial) -> None:
    name = trial.pick(lambda _, values: len(values) > 1)
    trial.other[f"{name}_Y"] = trial.other.pop(name)
    trial.expected[name] = "rename"


def prefixed_subjects(trial: Trial) -> None:
    trial.claim("USUBJID")
    subjects = trial.rand.sample(trial.dataset.column("USUBJID").groups(), 5)
    rows = [row for group in subjects for row in group]
    trial.change("USUBJID", "key_changed", rows, lambda subject: f"R-{subject}")


def digits_swapped(trial: Trial) -> None:
    """Slips of the hand. No cause is right."""
    name = trial.pick(lambda v, xs: is_measure(v, xs) and min(xs) >= 12)
    rows = trial.some(trial.rand.randint(1, 25))
    trial.change(name, "unexplained", rows, lambda x: float(str(int(x))[::-1]) + x % 1)


def mean_imputed(trial: Trial) -> None:
    """No cause is right."""
    name = trial.pick(is_measure)
    values = [x for x in trial.base[name] if x is not None]
    mean = round(sum(values) / len(values), 2)
    trial.change(name, "unexplained", trial.rows(0, 0.7), lambda _: mean)


HELD_OUT = (
    *(translated, counted_backwards, last_rows_blank, first_letter_lower, wrapped),
    *(first_row_sets_length, root_rounded, wrong_year, in_other_periods, responder),
    *(ratio_follows, merge_suffix, prefixed_subjects, digits_swapped, mean_imputed),
)
