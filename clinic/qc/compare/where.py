"""Finds a simple condition that picks out given rows."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from clinic.datasets.column import Column
from clinic.datasets.dataset import Variable
from clinic.datasets.values import Value, is_missing, show, sort_key
from clinic.qc.compare.rows import PROBE_ROWS, Rows, mask_of, sample_of, spread
from clinic.qc.compare.wording import quoted
from clinic.results import counted, listed

# What programmers look for first. Of two conditions that pick the same rows, these win.
_FAMILIAR = (
    "PARAMCD", "SITEID", "AVISIT", "TRT01P", "TRTP", "TRT01A", "TRTA", "DTYPE", "ATPT", "VISIT",
    "USUBJID",
)  # fmt: skip
_MAX_VARIABLES = 80
_MAX_VALUES = 3
_MAX_TRIES = 6


@dataclass(frozen=True)
class _Term:
    name: str
    form: str
    text: str
    test: Callable[[Value], bool]
    #: What it takes to write the term down, given its variable.
    bits: float


def where(rows: Rows, chosen: Sequence[int], names: Sequence[str], own: str = "") -> str:
    """A phrase for the rows at the positions `chosen`, in terms of these variables, or nothing.

    `own` is the variable that differs, of which only a range says anything, as ADY >= 1 does.
    """
    if len(chosen) == len(rows):
        return "every row" if len(rows) > 1 else ""
    if len(chosen) < 2 or not (names or own):
        return ""
    familiar = [name for name in _FAMILIAR if name in names]
    names = [*familiar, *(name for name in names if name not in familiar)][:_MAX_VARIABLES]
    names += [own] if own else []
    target = mask_of(chosen, len(rows))
    probe = rows.at(spread(chosen, PROBE_ROWS))
    outside = int.from_bytes(bytes(1 - target[position] for position in sample_of(len(rows))))
    terms = []
    columns = zip(names, probe.columns(names), map(rows.sample.column, names), strict=True)
    for name, ours, sample in columns:
        for term in _terms(rows.dataset.variable(name), ours.values, len(sample.values)):
            wrong = int.from_bytes(sample.mask(term.test)) & outside
            if (wrong != outside or not outside) and (name != own or term.form in ("from", "to")):
                terms.append((term, wrong))
    return _exactly(rows, chosen, target, terms, len(names)) or _within(rows, chosen, terms)


def _exactly(
    rows: Rows,
    chosen: Sequence[int],
    target: bytes,
    terms: Sequence[tuple[_Term, int]],
    n_variables: int,
) -> str:
    def cost(condition: Sequence[_Term]) -> float:
        if len(condition) == 1 and condition[0].name in _FAMILIAR:
            return 1 + condition[0].bits
        return sum(math.log2(n_variables) + term.bits for term in condition)

    # A condition that takes as much to write down as the list of its rows is a coincidence.
    n, k = len(rows), len(chosen)
    worth = (math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)) / math.log(2)
    conditions = [[term] for term, wrong in terms if not wrong]
    room = 0.75 * worth - 2 * math.log2(n_variables)
    loose = [(term, wrong) for term, wrong in terms if wrong and term.bits < room]
    conditions += [[a, b] for (a, x), (b, y) in combinations(loose, 2) if not x & y]
    fair = [c for c in conditions if cost(c) < (worth if len(c) == 1 else 0.75 * worth)]
    for condition in sorted(fair, key=cost)[:_MAX_TRIES]:
        picked, texts = -1, []
        for draft in sorted(condition, key=lambda term: term.form == "present"):
            term = _restated(draft, rows, chosen)
            picked &= int.from_bytes(rows.column(term.name).mask(term.test))
            texts.append(term.text)
        if picked == int.from_bytes(target):
            return f"just the rows with {' and '.join(texts)}"
    return ""


def _within(rows: Rows, chosen: Sequence[int], terms: Sequence[tuple[_Term, int]]) -> str:
    """One parameter, site or visit that holds all the rows, and others too."""
    for term, _ in terms:
        if term.name in _FAMILIAR and term.form == "in":
            column = rows.column(term.name)
            mask = column.mask(term.test)
            n_rows = mask.count(1)
            chance = term.bits + len(chosen) * math.log2(n_rows / len(rows))
            subjects = _n_subjects(rows, chosen)
            if term.name != "USUBJID" and subjects == 1:
                continue
            if chance < -10 and all(map(mask.__getitem__, chosen)):
                return f"all among the {counted(n_rows, 'row')} with {term.text}"
    return ""


def _n_subjects(rows: Rows, chosen: Sequence[int]) -> int | None:
    return len(rows.column("USUBJID").take(chosen).values) if "USUBJID" in rows.dataset else None


def _restated(term: _Term, rows: Rows, chosen: Sequence[int]) -> _Term:
    """The term for all the chosen rows, of which it was drafted from a few."""
    column: Column[Value] = rows.column(term.name)
    terms = _terms(rows.dataset.variable(term.name), column.take(chosen).values, 1)
    return next((fresh for fresh in terms if fresh.form == term.form), term)


def _terms(variable: Variable, values: Sequence[Value], n_distinct: int) -> Iterator[_Term]:
    """What is true of all these values."""
    name, bits = variable.key, math.log2(max(n_distinct, 1))
    if list(values) == [None]:
        yield _Term(name, "missing", f"{name} missing", lambda value: value is None, 1)
    elif len(values) <= _MAX_VALUES:
        shown = [quoted(value, variable.kind) for value in sorted(values, key=sort_key)]
        text = f"{name} = {listed(shown, last='or')}"
        yield _Term(name, "in", text, set(values).__contains__, bits * len(values))
    if not any(map(is_missing, values)):
        yield _Term(name, "present", f"{name} present", lambda value: not is_missing(value), 1.1)
    numbers = [value for value in values if isinstance(value, float)]
    if len(numbers) == len(values) > 1:
        low, high = min(numbers), max(numbers)
        text = f"{name} >= {show(low, variable.kind)}"
        yield _Term(name, "from", text, lambda v: isinstance(v, float) and v >= low, bits + 1)
        text = f"{name} <= {show(high, variable.kind)}"
        yield _Term(name, "to", text, lambda v: isinstance(v, float) and v <= high, bits + 1)
