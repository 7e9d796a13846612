"""Whether a name that ends like one of the standard's suffixes means it.

DISONSDT is no start date, VOLFL no flag and ANTIBODY no study day. A suffix counts only where
something else bears it out: the label, a sister variable, the format or the values.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from clinic.datasets.dataset import Dataset
from clinic.datasets.values import Value, is_missing, show
from clinic.qc.rules.standard import standard_variable

# From 1980 to 2060.
_LIKELY_DAYS = (7305, 36525)
_DATE_TEXT = re.compile(r"\d{4}-\d\d|\d{1,4}([-/.])\w{1,3}\1\d|\d{1,2}[A-Za-z]{3}\d\d")
_TIMINGS = ("DT", "TM", "DTM", "DY", "DTF", "TMF")
_NEVER = {"TM": ("DTM", "ELTM"), "DY": ("STUDY", "BODY")}


def _like_flags(values: Sequence[Value]) -> bool:
    texts = {show(value).strip().upper() for value in values}
    return bool(texts & {"Y", "N", "YES", "NO"}) or all(len(text) <= 1 for text in texts)


def _like_dates(values: Sequence[Value]) -> bool:
    return all(
        _LIKELY_DAYS[0] <= v <= _LIKELY_DAYS[1]
        if isinstance(v, float)
        else _DATE_TEXT.match(show(v))
        for v in values
    )


class _Signs(NamedTuple):
    label: str
    #: Suffixes that another variable with the same root may have.
    sisters: str
    values: Callable[[Sequence[Value]], bool] | None = None


_SIGNS = {
    "FL": _Signs(r"\bfla?g\b", "FN", _like_flags),
    "FN": _Signs(r"\bfla?g\b", "FL", lambda values: set(values) <= {0.0, 1.0}),
    "RFL": _Signs(r"\brec(ord)?\W*level", "FL PFL"),
    "RFN": _Signs(r"\brec(ord)?\W*level", "FL FN PFL PFN"),
    "PFL": _Signs(r"\bparam(eter)?\W*level", "FL RFL"),
    "PFN": _Signs(r"\bparam(eter)?\W*level", "FL FN RFL RFN"),
    "DT": _Signs(r"\bdate", "DTC DTM DTF DY", _like_dates),
    "DTM": _Signs(r"\bdate|\btime\b", "DTC DT TM DTF TMF", _like_dates),
    "TM": _Signs(r"\btime\b", "DT DTM TMF", lambda vs: all(":" in show(v) for v in vs)),
    "DY": _Signs(r"\bday\b|\brelative\b", "DT DTC DTM"),
    "ADY": _Signs(r"\bday\b|\brelative\b", "ADT ADTM DT"),
    "DTF": _Signs(r"imput|\bfla?g\b", "DT DTM", _like_flags),
    "TMF": _Signs(r"imput|\bfla?g\b", "TM DTM", _like_flags),
    # The S of a start and the E of an end are too often the last letter of the root.
    **{f"S{rest}": _Signs("", f"E{rest}") for rest in _TIMINGS},
    **{f"E{rest}": _Signs("", f"S{rest}") for rest in _TIMINGS},
}


def means_suffix(dataset: Dataset, name: str, suffix: str) -> bool:
    signs = _SIGNS.get(suffix)
    if signs is None:
        return True
    if name.endswith(_NEVER.get(suffix, ())):
        return False
    variable, standard = dataset.variable(name), standard_variable(name)
    labels = f"{variable.label or ''} {standard.label if standard else ''}"
    sisters = [name.removesuffix(suffix) + other for other in signs.sisters.split()]
    if any(sister in dataset for sister in sisters):
        return True
    if signs.label and re.search(signs.label, labels, re.IGNORECASE):
        return True
    if suffix[0] in "SERP":  # A narrower meaning of a suffix, which no value can show.
        return any(map(standard_variable, sisters))
    if variable.kind is not None:
        return suffix in ("DT", "TM", "DTM")
    values = [value for value in dataset.column(name).values if not is_missing(value)]
    if signs.values is None:
        return not variable.label and all(isinstance(value, float) for value in values)
    return bool(values) and signs.values(values)
