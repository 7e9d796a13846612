"""Causes in numbers: rounding, a constant offset, another unit.

A few pairs of values propose laws, and a law is named only if it covers more than chance would.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from clinic.datasets.dataset import Variable
from clinic.datasets.values import Kind, VarType, show
from clinic.qc.compare.cells import Cells, Diagnosis, Pair
from clinic.qc.compare.result import CauseKind
from clinic.qc.compare.rows import Paired, spread
from clinic.qc.compare.spelling import Outcome
from clinic.results import counted

Numbers = tuple[float, float]

_EPOCH_DAYS = 3653
_EPOCH = "the gap between the 1960 and 1970 epochs"
_KNOWN_SHIFTS = {_EPOCH_DAYS: _EPOCH, 21916: "the gap between the 1960 and Excel epochs"}
_UNITS = {
    2.54: "inches and cm",
    2.20462: "kg and pounds",
    18.016: "glucose in mmol/L and mg/dL",
    88.4: "creatinine in mg/dL and umol/L",
    17.1: "bilirubin in mg/dL and umol/L",
    38.67: "cholesterol in mmol/L and mg/dL",
    30.4375: "months and days",
    365.25: "years and days",
    86400: "days and seconds",
}
_PROPOSERS = 8
_JURY = 96
_MAX_LAWS = 4
#: The decimals of a number that was not rounded.
_EXACT = 15
#: The distinct pairs that a law needs where it leaves others unexplained.
_PARTIAL_SUPPORT = 5


@dataclass(frozen=True)
class _Law:
    kind: CauseKind
    text: str
    holds: Callable[[float, float], bool]
    #: The distinct pairs that it needs where it explains all.
    support: int
    #: The least share of the pairs that it may explain.
    share: float
    #: Of two laws that explain the same, the lower wins.
    rank: int

    def covers(self, pair: Pair) -> bool:
        base, other = pair
        return isinstance(base, float) and isinstance(other, float) and self.holds(base, other)


def arithmetic(cells: Cells, paired: Paired) -> Outcome:
    """Laws for the whole variable, then for each parameter, which has a unit of its own."""
    if cells.variable.type is not VarType.NUM:
        return [], cells
    laws = _laws_for(cells.pairs.values, cells.variable, paired.sides, len(cells) == len(paired))
    texts = cells.pairs.map(lambda pair: next((law.text for law in laws if law.covers(pair)), ""))
    chosen = list(texts)
    if "" in texts.values and "PARAMCD" in paired.variables:
        parameters = next(paired.base.at(cells.rows).keys(["PARAMCD"]))
        for group in parameters.groups() if len(parameters.values) > 1 else ():
            left = {index: cells.pairs[index] for index in group if not chosen[index]}
            own = _laws_for(list(dict.fromkeys(left.values())), cells.variable, paired.sides, None)
            laws += own
            for index, pair in left.items() if own else ():
                chosen[index] = next((law.text for law in own if law.covers(pair)), "")
    found = [
        Diagnosis(kind, text, cells.split(bytes(map(text.__eq__, chosen)))[0])
        for text, kind in {law.text: law.kind for law in laws}.items()
    ]
    return found, cells.split(bytes(map(bool, chosen)))[1]


@lru_cache(maxsize=1024)
def places(number: float) -> int:
    """The decimals that a number shows, less binary error."""
    digits, _, exponent = f"{number:.13e}".partition("e")
    return max(0, len(digits.rstrip("0").partition(".")[2]) - int(exponent))


def _laws_for(
    pairs: Sequence[Pair], variable: Variable, sides: tuple[str, str], all_rows: bool | None
) -> list[_Law]:
    """`all_rows` is None for one of several groups, where chance has more tries."""
    # Sorted, so that the order of the rows cannot change the outcome.
    numbers = sorted((a, b) for a, b in pairs if isinstance(a, float) and isinstance(b, float))
    jury = list(spread(numbers, _JURY))
    laws: list[_Law] = []
    while jury and len(laws) < _MAX_LAWS:
        proposed = {law.text: law for law in _proposals(jury, variable, sides)}
        fair = []
        for law in proposed.values():
            covered = [pair for pair in jury if law.holds(*pair)]
            n = len(covered)
            # Many numbers that all became one were overwritten, and not converted.
            if (
                law.kind is CauseKind.SCALE
                and n > 2
                and min(map(len, map(set, zip(*covered, strict=True)))) < 3
            ):
                continue
            needed = min(law.support, 2) if all_rows and law.support <= 3 else law.support
            if laws or all_rows is None:
                needed = max(needed, 4 if law.kind is CauseKind.OFFSET and needed > 1 else 3)
            if n >= (
                needed if n == len(jury) else max(needed, _PARTIAL_SUPPORT, law.share * len(jury))
            ):
                fair.append((-n, law.rank, len(law.text), law.text))
        if not fair:
            break
        laws.append(proposed[min(fair)[-1]])
        jury = [pair for pair in jury if not laws[-1].holds(*pair)]
    return laws


def _proposals(
    jury: Sequence[Numbers], variable: Variable, sides: tuple[str, str]
) -> Iterator[_Law]:
    grids = [max(places(pair[side]) for pair in jury) for side in (0, 1)]
    rounded = not _on_one_line(jury)
    largest = max(jury, key=lambda pair: min(map(abs, pair)))
    for pair in dict.fromkeys([largest, *spread(jury, _PROPOSERS)]):
        if not all(number == 0 or 1e-100 < abs(number) < 1e100 for number in pair):
            continue
        yield _offset(pair, variable, sides[1])
        if variable.kind is not Kind.DATE:
            yield from _roundings(pair, sides)
        if all(pair):
            yield from _scales(pair, grids if rounded else (_EXACT, _EXACT), variable, sides[1])
    if variable.kind is None:
        yield from _temperatures(grids, sides)


def _on_one_line(jury: Sequence[Numbers]) -> bool:
    """Rounding scatters numbers about a line. Those that lie just on one were not rounded."""
    (x0, y0), (x1, y1) = jury[0], jury[-1]
    return len(jury) > 4 and all(
        math.isclose((x - x0) * (y1 - y0), (y - y0) * (x1 - x0), rel_tol=1e-9) for x, y in jury
    )


def _offset(pair: Numbers, variable: Variable, side: str) -> _Law:
    decimals = max(map(places, pair))
    shift = float(f"{round(pair[1] - pair[0], decimals):.10g}")
    size = abs(shift)
    in_seconds = variable.kind in (Kind.DATETIME, Kind.TIME)
    days = size / 86400 if in_seconds else size
    dated = variable.kind is not None or variable.key.endswith(("DT", "DY"))
    if dated or days in _KNOWN_SHIFTS:
        amount, unit = (days, "day")
        if in_seconds and not days.is_integer():
            amount, unit = (size / 3600, "hour") if size % 3600 == 0 else (size, "second")
        span = counted(int(amount), unit) if amount.is_integer() else f"{show(amount)} {unit}s"
        text = f"{span} {'later' if shift > 0 else 'earlier'} in {side}"
    else:
        text = f"{show(size)} {'more' if shift > 0 else 'less'} in {side}"
    if reason := _KNOWN_SHIFTS.get(int(days) if days.is_integer() else 0):
        text += f": {reason}"

    def holds(base: float, other: float) -> bool:
        return abs(other - base - shift) <= 1e-9 * size + 1e-14 * abs(base)

    # Small slips land on the same few steps by chance; a wide or a well-known one does not.
    wide = size * 10.0**decimals > 20
    support = 1 if reason or (dated and days == 1) else 2 if wide or size == 1 else 3
    # Exactly half a step is what rounding does to a tie.
    rank = 3 if math.isclose(size * 10.0**decimals, 5) and decimals else 1
    return _Law(CauseKind.OFFSET, text, holds, support, 0.2 if wide else 0.6, rank)


def _roundings(pair: Numbers, sides: tuple[str, str]) -> Iterator[_Law]:
    decimals = [places(number) for number in pair]
    for n in {max(decimals), max(decimals) + 1} if max(decimals) < 9 else ():
        yield from _ties(n, sides)
    if decimals[0] == decimals[1] or min(decimals) > 15:
        return
    side = decimals.index(min(decimals))
    n, name = decimals[side], sides[side]
    step = 10.0**-n
    to = f"{counted(n, 'decimal place')} in {name}" if n else f"a whole number in {name}"

    def law(text: str, test: Callable[[float, float], bool], support: int, rank: int) -> _Law:
        holds = (lambda base, other: test(other, base)) if side else test
        return _Law(CauseKind.ROUNDING, text, holds, support, 0.9, rank)

    def rounded(short: float, long: float) -> bool:
        gap = abs(short - long) / step
        if gap > 0.500001 or not _on_grid(short, step):
            return False
        return gap < 0.499999 or abs(short) > abs(long) or short == round(long, n)

    def chopped(short: float, long: float) -> bool:
        return 0 < abs(long) - abs(short) < step * 0.999999 and _on_grid(short, step)

    def toward(sign: int, short: float, long: float) -> bool:
        return 0 < sign * (short - long) < step * 0.999999 and _on_grid(short, step)

    lost = max(decimals) - n
    yield law(f"rounded to {to}", rounded, 3 if not n else 1 if lost > 1 else 2, 2)
    yield law(f"cut, not rounded, to {to}", chopped, 5, 4)
    yield law(f"rounded down to {to}", partial(toward, -1), 5, 5)
    yield law(f"rounded up to {to}", partial(toward, 1), 5, 5)
    digits = len(f"{abs(pair[side]):.13e}".partition("e")[0].rstrip("0")) - 1
    if digits > 1:
        yield law(
            f"rounded to {digits} significant digits in {name}",
            lambda short, long: math.isclose(short, float(f"{long:.{digits}g}"), rel_tol=1e-13),
            5,
            5,
        )


def _ties(n: int, sides: tuple[str, str]) -> Iterator[_Law]:
    """SAS rounds a tie away from zero and R to even, so R's is one step nearer zero, and even."""
    step = 10.0**-n
    to = counted(n, "decimal place") if n else "whole numbers"
    for side in (0, 1):

        def holds(*pair: float, side: int = side) -> bool:
            even, away = pair[side], pair[1 - side]
            return abs((abs(away) - abs(even)) / step - 1) < 1e-6 and _on_grid(even, 2 * step)

        text = f"ties at {to} go to even in {sides[side]}, and away from zero in {sides[1 - side]}"
        yield _Law(CauseKind.ROUNDING, text, holds, 3 if n else 5, 0.95, 0)


def _on_grid(number: float, step: float) -> bool:
    return abs(math.remainder(number, step)) <= 1e-6 * step + 1e-15 * abs(number)


def _scales(pair: Numbers, grids: Sequence[int], variable: Variable, side: str) -> Iterator[_Law]:
    """The shortest factor that fits exactly, and those that fit if one side was then rounded."""
    ratio = pair[1] / pair[0]
    inverse = abs(ratio) < 1
    size = 1 / ratio if inverse else ratio
    known = [unit for unit in _UNITS if math.isclose(size, unit, rel_tol=0.01)]
    factors = [*known, *(float(f"{size:.{digits}g}") for digits in (1, 2, 3, 4, 5, 6, 12))]
    for factor in dict.fromkeys(factors):
        k = 1 / factor if inverse else factor
        slack = max(10.0 ** -grids[1], abs(k) * 10.0 ** -grids[0]) * 0.51
        exact = math.isclose(k, ratio, rel_tol=1e-9)
        # Rounding has to be small beside the change, or any two numbers would fit.
        coarse = slack * 20 > abs(pair[1] - pair[0]) or slack * 5 > abs(pair[1])
        if not exact and (coarse or abs(pair[1] - k * pair[0]) > slack):
            continue
        if variable.kind and factor not in (60, 1000, 3600, 86400):
            continue
        if coarse:
            slack = 0.0
        text = f"{'divided' if inverse else 'multiplied'} by {factor:,.6g} in {side}"
        if factor == -1:
            text = f"has the opposite sign in {side}"
        elif factor in known:
            text += f", as between {_UNITS[factor]}"

        def holds(base: float, other: float, k: float = k, slack: float = slack) -> bool:
            return abs(other - k * base) <= slack + 1e-9 * abs(other)

        familiar = factor in known or factor in (100, 1000)
        if exact:
            support, share = 1 if familiar else 2 if factor.is_integer() or not coarse else 3, 0.2
        else:
            support, share = (3, 0.6) if familiar else (5, 0.9)
        yield _Law(CauseKind.SCALE, text, holds, support, share, 6 - familiar)


def _temperatures(grids: Sequence[int], sides: tuple[str, str]) -> Iterator[_Law]:
    for side in (0, 1):
        slack = max(10.0 ** -grids[side], 1.8 * 10.0 ** -grids[1 - side]) * 0.51 + 1e-9

        def holds(*pair: float, side: int = side, slack: float = slack) -> bool:
            return abs(pair[side] - 32 - 1.8 * pair[1 - side]) <= slack

        text = f"in degrees Fahrenheit in {sides[side]} and Celsius in {sides[1 - side]}"
        yield _Law(CauseKind.SCALE, text, holds, 3, 0.6, 5)
