"""Faults that the causes were not tuned on. One that guides a change moves to `slips.py`."""

import math

from clinic.datasets.values import Special, VarType, round_away
from evals.benchmarks.faults import Trial, is_date, is_measure, is_text


def abbreviated(trial: Trial) -> None:
    name = trial.pick(lambda v, xs: is_text(v, xs) and len(xs) <= 8 and min(map(len, xs)) > 4)
    trial.change(name, "recode", trial.rows(1), lambda text: f"{text[0]}.{text[-2:]}")


def pooled(trial: Trial) -> None:
    name = trial.pick(lambda v, xs: is_text(v, xs) and 4 <= len(xs) <= 20)
    pool = trial.rand.sample([x for x in trial.dataset.column(name).values if x], 3)
    trial.change(name, "recode", trial.rows(1), lambda x: "ALL OTHERS" if x in pool else x)


def special_missing(trial: Trial) -> None:
    name = trial.pick(lambda v, _: v.type is VarType.NUM)
    trial.change(name, "missing", trial.rows(0, 0.5), lambda _: Special.N)


def lost_above(trial: Trial) -> None:
    name = trial.pick(is_measure)
    limit = trial.rand.choice([x for x in trial.base[name] if x is not None])
    trial.change(name, "missing", trial.rows(1), lambda x: None if x >= limit else x)


def sentence_case(trial: Trial) -> None:
    how = trial.rand.choice([str.capitalize, str.swapcase])
    trial.change(trial.pick(is_text), "case", trial.some(trial.rand.randint(1, 50)), how)


def aligned(trial: Trial) -> None:
    how = trial.rand.choice([lambda t: t.rjust(30), lambda t: t + "\t", lambda t: t + "\r"])
    trial.change(trial.pick(is_text), "whitespace", trial.rows(), how)


def shortened(trial: Trial) -> None:
    """One or two characters too few for the longest values."""
    name = trial.pick(lambda v, xs: is_text(v, xs) and max(map(len, xs)) > 7)
    length = max(len(x) for x in trial.base[name] if x) - trial.rand.randint(1, 2)
    trial.change(name, "truncation", trial.rows(1), lambda text: text[:length])


def reported(trial: Trial) -> None:
    """A ratio that one side keeps whole, and the other rounds."""
    name, divisor = trial.pick(is_measure), trial.rand.choice([7, 30.4375, 365.25])
    trial.base[name] = [x and x / divisor for x in trial.base[name]]
    places = trial.rand.randint(1, 8)
    trial.put(name, "rounding", [x and round_away(x, places) for x in trial.base[name]])


def other_calendar(trial: Trial) -> None:
    shift = trial.rand.choice([21916, -21916, 366, -14, 2, 1461])
    trial.change(trial.pick(is_date), "offset", trial.rows(), lambda day: day + shift)


def other_unit(trial: Trial) -> None:
    factor = trial.rand.choice([1 / 7, 24, 60, 0.3048, 1 / 17.1, 0.1333, 59.48, 1e6, 0.5])
    trial.change(trial.pick(is_measure), "scale", trial.rows(), lambda x: x * factor)


def flag_at_limit(trial: Trial) -> None:
    number = trial.pick(is_measure)
    cells = trial.base[number]
    limit = trial.rand.choice(sorted({x for x in cells if x is not None})[3:-3])
    trial.base["CRIT9FL"] = [None if x is None else "NY"[x > limit] for x in cells]
    trial.put("CRIT9FL", "boundary", [None if x is None else "NY"[x >= limit] for x in cells])


def band_follows(trial: Trial) -> None:
    number, shift = trial.pick(is_measure), trial.rand.choice([1, 5])
    known = sorted(x for x in trial.base[number] if x is not None)
    cuts = known[len(known) // 3], known[2 * len(known) // 3]
    trial.change(number, "offset", trial.rows(), lambda x: x + shift)
    ours, theirs = (
        [None if x is None else f"T{sum(x > cut for cut in cuts)}" for x in side[number]]
        for side in (trial.base, trial.other)
    )
    trial.base[f"{number}GR8"] = ours
    trial.put(f"{number}GR8", "knock_on", theirs)


def prefixed_name(trial: Trial) -> None:
    name = trial.pick(lambda _, values: len(values) > 1)
    trial.other[f"Q{name[::-1]}"] = trial.other.pop(name)
    trial.expected[name] = "rename"


def key_in_one_group(trial: Trial) -> None:
    name = trial.rand.choice(trial.keys)
    trial.claim(name)
    rows = trial.rows(0, 0)
    trial.change(name, "key_changed", rows, lambda x: f"Z{x}" if isinstance(x, str) else x + 0.5)


def other_formula(trial: Trial) -> None:
    """No cause of those on offer is right."""
    how = trial.rand.choice([lambda x: math.log1p(abs(x)), lambda x: x * x, lambda x: 3 * x - 7.7])
    trial.change(trial.pick(is_measure), "unexplained", trial.rows(), how)


def scrambled(trial: Trial) -> None:
    name = trial.pick(lambda _, xs: len(xs) > 2)
    rows = [row for row in trial.rows(0.2, 0.8) if trial.base[name][row] is not None]
    values = [trial.base[name][row] for row in rows]
    trial.rand.shuffle(values)
    trial.change(name, "unexplained", rows, lambda _: values.pop())


HELD_OUT = (
    *(abbreviated, pooled, special_missing, lost_above, sentence_case, aligned, shortened),
    *(reported, other_calendar, other_unit, flag_at_limit, band_follows, prefixed_name),
    *(key_in_one_group, other_formula, scrambled),
)
