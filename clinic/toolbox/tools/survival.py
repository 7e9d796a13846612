"""The median of times of which some are censored."""

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction

from clinic.datasets.values import Value

_HALF = Fraction(1, 2)


def kaplan_meier_median(times: Iterable[Value], censoring: Iterable[Value]) -> float | None:
    """As PROC LIFETEST gives it: where the curve is level at one half, the middle of that stretch.

    None if the curve never falls below one half.
    """
    pairs = zip(times, censoring, strict=True)
    known = [(t, c) for t, c in pairs if isinstance(t, float) and isinstance(c, float)]
    leaving, events = Counter(t for t, _ in known), Counter(t for t, c in known if c == 0)
    at_risk, surviving, reached = len(known), Fraction(1), None
    for time in sorted(leaving):
        surviving *= 1 - Fraction(events[time], at_risk)
        at_risk -= leaving[time]
        if surviving <= _HALF and reached is None:
            reached = time
        if surviving < _HALF and reached is not None:
            return (reached + time) / 2
    return None
