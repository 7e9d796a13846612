"""What ADaM's variable names imply: how much each matters, and what it is derived from."""

import re
from collections.abc import Callable, Collection
from functools import cache

from clinic.datasets.dataset import Variable
from clinic.results import Grade

# Who or what is analysed: subjects, parameters, treatment, and population and record flags.
_CRITICAL = (
    r"(STUDY|U?SUBJ)ID|PARAM(CD|N)?|DTYPE|BASETYPE|(ACT)?ARM(CD)?|TRT(\d\d|SEQ)?[PA]N?"
    r"|(TRT|TR\d\d|TSEQ)[PA]G\d+N?|DOSE(\d\d)?[PA]|(?!M?CRIT\d|DTH).+F[LN]"
)
# Analysis values, dates and groupings.
_MAJOR = (
    r"(AVAL|BASE)C?|P?B?CHG|B?R2.+|CNSR|.+BL|A?AGE|.*DUR[NDMY]?|.*DY|.*(DT|DTM|DTC|TM)|.+F[LN]"
    r"|.+(GR|CAT?)\d+N?|A?VISIT(N|NUM)?|ATPTN?|APERIODC?|APHASEN?|SHIFT\d+N?|M?CRIT\d+(MLN?|MN)?"
    r"|[AB]NRIND|[AB]TOXGR[LHN]*|ANR(LO|HI)|A\d+(LO|HI)|SEXN?|RACEN?|ETHNICN?|SITEID|COUNTRY"
    r"|REGION\d+N?|STRAT.*|..(DECOD|BODSYS|SOC|TOXGRN?|STRESN)|AE?(SEV|REL)N?|AESER|EO[ST]STT"
    r"|DC[ST]REAS"
)

# A variable, and those that it is derived from in the same row. The first is the main one.
_SOURCES = (
    (r"B?CHG|R2BASE", r"AVAL BASE"),
    (r"PB?CHG", r"AVAL BASE CHG"),
    (r"R2(.+)", r"AVAL \1"),
    (r"BR2(.+)", r"BASE \1"),
    (r"(.+)DY", r"\1DT TRTSDT"),
    (r"(.+)(?:DT|(?<!D)TM)", r"\1DTM"),
    (r"ADURN", r"AENDT ASTDT"),
    (r"TRTDUR[DMY]?", r"TRTEDT TRTSDT"),
    (r"TRTEMFL|ONTRTFL", r"ASTDT ADT TRTSDT TRTEDT"),
    (r"AOCC.*FL", r"TRTEMFL"),
    (r"BMI(.*)", r"WEIGHT\1 HEIGHT\1"),
    (r"(AVAL|BASE)C", r"\1"),
    (r"ANRIND|ATOXGR[LH]?", r"AVAL ANRLO ANRHI A1LO A1HI"),
    (r"M?CRIT\d+(?:FL|ML)", r"AVAL CHG PCHG"),
    (r"SHIFT\d+", r"ANRIND BNRIND ATOXGR BTOXGR"),
    (r"AVISIT", r"ADY"),
    (r"(.+?)(?:GRP?|CAT)\d*", r"\1 A\1 \1BL"),
    (r"(.+)CA(\d+)N", r"\1CAT\2"),
    (r"(.+)FN", r"\1FL"),
    (r"(.+)N", r"\1 \1CD"),
    (r"(.+)U", r"\1 \1N"),
)

#: A baseline variable repeats what its source holds on the subject's baseline row.
BASELINES = {"BASE": "AVAL", "BASEC": "AVALC", "BNRIND": "ANRIND", "BTOXGR": "ATOXGR"}

Formula = Callable[[float, float], float]

# Of the first two sources.
_FORMULAS: tuple[tuple[str, Formula], ...] = (
    (r"CHG", lambda value, base: value - base),
    (r"PCHG", lambda value, base: 100 * (value - base) / base),
    (r"B?R2.+", lambda value, base: value / base),
    (r".+DY", lambda date, start: date - start + (date >= start)),
    (r"ADURN|TRTDURD?", lambda end, start: end - start + 1),
    (r"BMI.*", lambda weight, height: weight / (height / 100) ** 2),
)


def grade_of(variable: Variable, keys: Collection[str]) -> Grade:
    """What a difference in this variable's values does to the analysis."""
    if variable.key in keys or re.fullmatch(_CRITICAL, variable.key):
        return Grade.CRITICAL
    return Grade.MAJOR if variable.kind or re.fullmatch(_MAJOR, variable.key) else Grade.MINOR


def sources_of(name: str, present: Collection[str]) -> list[str]:
    found = [source for source in _sources(name) if source in present]
    if name == "AVAL" and "CNSR" in present:
        return [source for source in ("ADT", "STARTDT") if source in present]
    return found


def formula_of(name: str, present: Collection[str]) -> tuple[Formula, tuple[str, ...]] | None:
    """The usual derivation of a variable, and its two inputs, where the dataset has them."""
    inputs = _sources(name)[:2]
    formula = next((f for pattern, f in _FORMULAS if re.fullmatch(pattern, name)), None)
    if name == "AVAL" and "CNSR" in present:
        formula, inputs = (lambda end, start: end - start + 1), ("ADT", "STARTDT")
    complete = len(inputs) == 2 and all(source in present for source in inputs)
    return (formula, inputs) if formula and complete else None


@cache
def _sources(name: str) -> tuple[str, ...]:
    for pattern, template in _SOURCES:
        if found := re.fullmatch(pattern, name):
            return tuple(re.sub(r"\\(\d)", lambda ref: found[int(ref[1])], template).split())
    return ()
