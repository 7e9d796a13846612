"""Faults as programs make them: in a few rows, in codes, and carried through later derivations."""

import math
from typing import Any

from clinic.datasets.values import VarType, round_away
from evals.benchmarks.faults import NoPlaceError, Trial, is_date, is_measure, is_text


def few_dates(trial: Trial) -> None:
    shift = trial.rand.choice([1, -1, 3653])
    rows = trial.some(trial.rand.randint(2, 6))
    trial.change(trial.pick(is_date), "offset", rows, lambda day: day + shift)


def few_units(trial: Trial) -> None:
    factor = trial.rand.choice([10, 100, 1000, 2.54, 2.2046, 0.01])
    rows = trial.some(trial.rand.randint(4, 8))
    trial.change(trial.pick(is_measure), "scale", rows, lambda x: x * factor)


def zero_for_missing(trial: Trial) -> None:
    name = trial.pick(lambda v, _: None in trial.base[v.key] and v.kind is None)
    filler = "N" if trial.dataset.variable(name).type is VarType.CHAR else 0.0
    trial.put(name, "missing", [filler if x is None else x for x in trial.base[name]])


def other_numbers(trial: Trial) -> None:
    """A numeric code list in another order."""
    name = trial.pick(lambda v, xs: v.type is VarType.NUM and v.kind is None and 2 < len(xs) < 9)
    old = [x for x in trial.dataset.column(name).values if x is not None]
    new = dict(zip(old, trial.rand.sample(range(100, 999), len(old)), strict=True))
    trial.change(name, "recode", trial.rows(1), new.get)


def swapped_codes(trial: Trial) -> None:
    name = trial.pick(lambda v, xs: is_text(v, xs) and 2 <= len(xs) <= 5)
    a, b = trial.rand.sample([x for x in trial.dataset.column(name).values if x], 2)
    trial.change(name, "recode", trial.rows(1), lambda x: {a: b, b: a}.get(x, x))


def initials(trial: Trial) -> None:
    """A variable of length 1 or 2 by mistake, since SAS takes that of its first value."""
    length = trial.rand.choice([2, 3, 5])
    name = trial.pick(lambda v, xs: is_text(v, xs) and sum(len(x) > length + 1 for x in xs) > 1)
    trial.change(name, "truncation", trial.rows(1), lambda text: text[:length])


def floored(trial: Trial) -> None:
    name = trial.pick(lambda v, xs: is_measure(v, xs) and sum(x % 1 > 0 for x in xs) > 20)
    how = trial.rand.choice([math.floor, math.ceil, math.trunc, lambda x: float(f"{x:.3g}")])
    trial.change(name, "rounding", trial.rows(1), how)


def moved_cut(trial: Trial) -> None:
    number = trial.pick(is_measure)
    cells = trial.base[number]
    values = sorted({x for x in cells if x is not None})
    at = trial.rand.randrange(5, len(values) - 10)
    ours, theirs = (
        [None if x is None else "LOW" if x < cut else "HIGH" for x in cells]
        for cut in (values[at], values[at + trial.rand.randint(1, 5)])
    )
    trial.base[f"{number}CAT9"] = ours
    trial.put(f"{number}CAT9", "boundary", theirs)


def carried_through(trial: Trial) -> None:
    """One parameter's AVAL is converted or rounded, and each side derives the rest from its own."""
    if "PARAMCD" not in trial.base or "ABLFL" not in trial.base:
        raise NoPlaceError
    trial.claim("AVAL", "BASE", "CHG", "ABLFL")
    trial.used.add("PCHG")
    rows = trial.rand.choice(trial.dataset.column("PARAMCD").groups())
    if trial.rand.random() < 0.5:
        factor = trial.rand.choice([10, 2.54, 0.0555, 1000])
        trial.change("AVAL", "scale", rows, lambda x: x * factor)
    else:
        trial.change("AVAL", "rounding", rows, round_away)
    ours, theirs = _from_baseline(trial.base), _from_baseline(trial.other)
    for name in ours:
        trial.base[name] = ours[name]
        trial.put(name, "knock_on", theirs[name])


def _from_baseline(side: dict[str, list[Any]]) -> dict[str, list[Any]]:
    groups, values = list(zip(side["USUBJID"], side["PARAMCD"], strict=True)), side["AVAL"]
    first = {g: x for g, x, flag in zip(groups, values, side["ABLFL"], strict=True) if flag}
    pairs = [(x, first.get(group)) for group, x in zip(groups, values, strict=True)]
    return {
        "BASE": [base for _, base in pairs],
        "CHG": [None if None in pair else pair[0] - pair[1] for pair in pairs],
        "PCHG": [100 * (x - base) / base if base and x is not None else None for x, base in pairs],
    }


def neighbours(trial: Trial) -> None:
    """A bad merge, which gives some rows the value of the row before. No cause is right."""
    name = trial.pick(lambda v, xs: len(xs) > 20 and None not in trial.base[v.key])
    cells, chosen = trial.base[name], set(trial.rows(0.3, 0.7))
    shifted = [cells[row - 7] if row in chosen else x for row, x in enumerate(cells)]
    trial.put(name, "unexplained", shifted)


SLIPS = (
    *(few_dates, few_units, zero_for_missing, other_numbers, swapped_codes, initials, floored),
    *(moved_cut, carried_through, neighbours),
)
