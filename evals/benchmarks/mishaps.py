"""Further faults that the causes were tuned on: of merges, imputation and wrong sources."""

import math

from clinic.datasets.values import VarType, round_away
from evals.benchmarks.faults import NoPlaceError, Trial, is_date, is_measure, is_text


def spelt_out(trial: Trial) -> None:
    name = trial.pick(lambda v, xs: is_text(v, xs) and len(xs) <= 6)
    trial.change(name, "recode", trial.rows(1), lambda text: f"{len(text)} = {text}")


def tens(trial: Trial) -> None:
    name = trial.pick(lambda v, xs: v.type is VarType.NUM and v.kind is None and 1 < len(xs) < 6)
    trial.change(name, "recode", trial.rows(1), lambda x: 90 + round(abs(x)) ** 2 % 83)


def lost_subjects(trial: Trial) -> None:
    """A merge that misses a few subjects."""
    subjects = trial.dataset.column("USUBJID").groups()
    rows = [row for group in trial.rand.sample(subjects, 3) for row in group]
    trial.change(trial.pick(lambda *_: True), "missing", rows, lambda _: None)


def last_word_lower(trial: Trial) -> None:
    trial.change(trial.pick(is_text), "case", trial.rows(), lambda t: t[:-3] + t[-3:].lower())


def compressed(trial: Trial) -> None:
    trial.change(trial.pick(is_text), "whitespace", trial.rows(), lambda t: t.replace(" ", ""))


def halved(trial: Trial) -> None:
    name = trial.pick(lambda v, xs: is_text(v, xs) and max(map(len, xs)) > 9)
    length = max(len(x) for x in trial.base[name] if x) // 2
    trial.change(name, "truncation", trial.rows(1), lambda text: text[:length])


def logarithm_rounded(trial: Trial) -> None:
    name, places = trial.pick(is_measure), trial.rand.randint(0, 4)
    trial.base[name] = [x and 10 * math.log(abs(x) + 2) for x in trial.base[name]]
    rows = set(trial.rows(0.6, 0.2))
    cells = enumerate(trial.base[name])
    trial.put(name, "rounding", [round_away(x, places) if x and r in rows else x for r, x in cells])


def imputed_later(trial: Trial) -> None:
    shift = trial.rand.choice([14, 30, -28, 182, -1])
    trial.change(trial.pick(is_date), "offset", trial.rows(0.2, 0.5), lambda day: day + shift)


def converted_and_rounded(trial: Trial) -> None:
    factor = trial.rand.choice([2.2, 3.6, 0.621371, 12, 4.184, 35.274, 0.2586])
    places = trial.rand.choice([2, 3, 5])
    name = trial.pick(is_measure)
    trial.change(name, "scale", trial.rows(), lambda x: round_away(x * factor, places))


def visit_window(trial: Trial) -> None:
    number = trial.pick(lambda v, xs: v.type is VarType.NUM and len(xs) > 30)
    cells = trial.base[number]
    cuts = trial.rand.sample(sorted({x for x in cells if x is not None})[3:-3], 4)
    trial.base["WINDOW"] = [None if x is None else sum(x > cut for cut in cuts) for x in cells]
    moved = [None if x is None else sum(x >= cut for cut in cuts) for x in cells]
    trial.put("WINDOW", "boundary", moved)


def code_follows(trial: Trial) -> None:
    """A category is lost in some rows, and its numeric code with it."""
    name = trial.pick(lambda v, xs: is_text(v, xs) and 1 < len(xs) < 9)
    code = f"{name}N"
    if code in trial.keys:
        raise NoPlaceError
    trial.claim(*[code] * (code in trial.base))
    trial.change(name, "missing", trial.rows(0, 0.7), lambda _: None)
    order = list(trial.dataset.column(name).values)
    trial.base[code] = [x and order.index(x) + 1 for x in trial.base[name]]
    trial.put(code, "knock_on", [x and order.index(x) + 1 for x in trial.other[name]])


def shorter_name(trial: Trial) -> None:
    name = trial.pick(lambda _, values: len(values) > 2)
    trial.other[f"{name[:3]}_{len(trial.used)}"] = trial.other.pop(name)
    trial.expected[name] = "rename"


def one_key_mistyped(trial: Trial) -> None:
    name = trial.rand.choice(trial.keys)
    trial.claim(name)
    rows = trial.some(trial.rand.randint(1, 3))
    trial.change(name, "key_changed", rows, lambda x: f"{x}0" if isinstance(x, str) else -x - 1)


def other_source(trial: Trial) -> None:
    """Values from another variable. No cause is right."""
    name, source = trial.pick(is_measure), trial.pick(is_measure)
    rows = trial.rows()
    values = [trial.base[source][row] or 0.5 for row in rows if trial.base[name][row] is not None]
    values.reverse()
    trial.change(name, "unexplained", rows, lambda _: values.pop())


def other_record(trial: Trial) -> None:
    """The last of several readings for the first. No cause is right."""
    name, rand = trial.pick(is_measure), trial.rand
    trial.change(name, "unexplained", trial.rows(), lambda x: x + round(rand.gauss(0, 6), 1))


MISHAPS = (
    *(spelt_out, tens, lost_subjects, last_word_lower, compressed, halved, logarithm_rounded),
    *(imputed_later, converted_and_rounded, visit_window, code_follows, shorter_name),
    *(one_key_mistyped, other_source, other_record),
)
