"""Faults as programs make them: in a few rows, in codes, and carried through later derivations."""

import math
from typing import Any

from clinic.datasets.values import Special, VarType, round_away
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


SLIPS = (
    *(few_dates, few_units, zero_for_missing, other_numbers, swapped_codes, initials, floored),
    *(moved_cut, carried_through, neighbours),
    *(abbreviated, pooled, special_missing, lost_above, sentence_case, aligned, shortened),
    *(reported, other_calendar, other_unit, flag_at_limit, band_follows, prefixed_name),
    *(key_in_one_group, other_formula, scrambled),
)
