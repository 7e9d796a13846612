"""Percentages, and what each is a share of."""

import re
from itertools import takewhile

from clinic.agent.actions import Call
from clinic.toolbox.mock.errands.arguments import given, selection
from clinic.toolbox.mock.errands.cohorts import with_cohorts
from clinic.toolbox.mock.errands.errand import Errand
from clinic.toolbox.mock.errands.units import RECORDS, SUBJECTS, counted_unit, unit_of
from clinic.toolbox.mock.parse.grammar import is_scoped
from clinic.toolbox.mock.parse.reading import Reading
from clinic.toolbox.mock.words.terms import (
    POPULATIONS,
    TREATMENTS,
    Condition,
    NotUnderstood,
    Role,
    Term,
    is_word,
    neighbour,
    of_record,
    text_of,
)


def shares(reading: Reading) -> list[Errand]:
    reading.allow_asks("percent incidence count frequency summary compare cross")
    reading.refuse(Role.LIMIT)
    if _picks_by_records(reading):
        reading = with_cohorts(reading, always=True)
    lacking = any(c.text.startswith(("missing", "not missing")) for c in reading.conditions)
    unit = counted_unit(reading, unit_of(reading))
    if unit is None and not (lacking or reading.fields):
        raise NotUnderstood("unit_of_count")
    unit = unit or RECORDS
    part, whole = _split(reading, unit)
    groups, fields = reading.groups, reading.fields
    had = unit == SUBJECTS and reading.vocabulary.name != "adsl"
    if "USUBJID" in groups and unit == SUBJECTS:
        raise NotUnderstood("share")
    if any(field.is_number for field in fields) or not (part or had or groups or fields):
        raise NotUnderstood("share")
    if fields and part and not had:
        part, whole = [], part + whole
    safety = reading.vocabulary.concept("SAFFL=Y") if "incidence" in reading.asks else None
    if isinstance(safety, Condition) and had and not any(c.name.endswith("FL") for c in whole):
        whole.append(safety)
    args = selection(reading, unit, part, whole) | {"count": unit, "percent": True}
    variables = [field.name for field in fields] or [c.name for c in part if c.split][:1]
    if not (variables or part or had):
        # Percentages are taken within each arm.
        variables = [name for name in groups if not re.fullmatch(TREATMENTS, name)][:1] or groups[
            :1
        ]
    return [
        Errand(
            Call("frequencies", args | given(variable=name, by=[g for g in groups if g != name])),
            ("percent",),
        )
        for name in variables or [""]
    ]


def _picks_by_records(reading: Reading) -> bool:
    """`of the subjects with an AE, what percent are women`: the events are not what is said."""
    terms = reading.terms
    events = [at for at, term in enumerate(terms) if of_record(term)]
    people = [at for at, term in enumerate(terms) if is_word(term, Role.NOUN, SUBJECTS)]
    if not events or not people:
        return False
    marker = _predicate(terms)
    later = terms[events[-1] :]
    is_scene = any(is_word(term, Role.SCOPE_END) for term in later)
    return is_scene or (marker is not None and marker > events[-1])


def _split(reading: Reading, unit: str) -> tuple[list[Condition], list[Condition]]:
    """The conditions of a percentage's numerator alone, and those of its denominator."""
    terms = reading.terms
    places = [at for at, term in enumerate(terms) if isinstance(term, Condition)]
    marker = _predicate(terms)
    had = unit == SUBJECTS and reading.vocabulary.name != "adsl"
    events = [at for at, term in enumerate(terms) if had and of_record(term)]
    said = [at for at in places if at >= marker] if marker is not None else places
    part = [at for at in said if not is_scoped(terms, at)]
    if marker is None:
        part = _unmarked(terms, part, events)
    elif any(at < marker for at in events):
        raise NotUnderstood("share")
    is_alone = len(places) == 1 and not (reading.by or reading.fields)
    if not part and not events and (marker is not None or is_alone):
        part = said[:1]
    if marker is None and any(is_word(t, Role.SCOPE_END) for at in events for t in terms[at:]):
        raise NotUnderstood("share")
    conditions = [(at in part or at in events, terms[at]) for at in places]
    return (
        [c for inside, c in conditions if inside and isinstance(c, Condition)],
        [c for inside, c in conditions if not inside and isinstance(c, Condition)],
    )


def _predicate(terms: list[Term]) -> int | None:
    """Where what is said of them begins: the last verb that something follows, else `with`."""
    verbs, withs = [], []
    for at, term in enumerate(terms):
        last = neighbour(terms, at - 1)
        rest = list(takewhile(lambda t: not is_word(t, Role.ASK, "percent"), terms[at:]))
        said = any(isinstance(t, Condition) or of_record(t) for t in rest)
        first = not any(
            is_word(t, Role.NOUN) or isinstance(t, Condition) or of_record(t) for t in terms[:at]
        )
        if not said or is_word(last, Role.JOIN) or (first and not is_word(last, Role.ASK)):
            continue
        is_verb = isinstance(term, Condition) and (term.is_outcome or term.name.startswith("COMP"))
        is_verb &= not is_scoped(terms, at)
        is_verb &= not (is_word(last, Role.VERB) or is_word(neighbour(terms, at + 1), Role.NOUN))
        if is_verb or is_word(term, Role.VERB, "be", "have", "who"):
            verbs.append(at)
        elif is_word(term, Role.VERB, "with"):
            withs.append(at)
    return verbs[-1] if verbs else withs[-1] if withs else None


def _unmarked(terms: list[Term], places: list[int], events: list[int]) -> list[int]:
    """With no verb: `percent of placebo subjects over 80`, 安慰剂组女性的比例."""
    if events:
        return []
    if len(places) < 2:
        return places
    nouns = [at for at, term in enumerate(terms) if is_word(term, Role.NOUN, SUBJECTS)]
    later = [at for at in places if nouns and at > nouns[0]]
    settings = f"{TREATMENTS}|{POPULATIONS}|TRTEMFL"
    part = later or [at for at in places if not re.fullmatch(settings, text_of(terms[at]))]
    joined = all(is_word(terms[at - 1], Role.JOIN, "and") for at in part[1:])
    if not part or not joined:
        raise NotUnderstood("share")
    return part
