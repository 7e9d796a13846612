"""Counts: of subjects or records, of the values of a variable, and of the commonest."""

import re
from dataclasses import replace

from clinic.agent.actions import Call
from clinic.toolbox.mock.errands.arguments import given, selection
from clinic.toolbox.mock.errands.errand import Errand
from clinic.toolbox.mock.errands.units import RECORDS, SUBJECTS, counted_unit, unit_of
from clinic.toolbox.mock.parse.reading import Reading
from clinic.toolbox.mock.words.terms import (
    TOPICS,
    Field,
    NotUnderstood,
    Role,
    is_word,
    neighbour,
    text_of,
)

#: A variable with no more values than this is taken for a category.
MANY_LEVELS = 12


def count(reading: Reading, unit: str | None, variable: str = "", **more: object) -> Errand:
    """With no unit, both records and subjects are shown."""
    unit = counted_unit(reading, None if "duplicates" in reading.asks else unit)
    args = selection(reading, unit) | given(variable=variable, by=reading.groups, count=unit)
    return Errand(Call("frequencies", args | given(**more)), (unit or "counts",))


def how_many(reading: Reading) -> list[Errand]:
    fields, topic = reading.fields, reading.vocabulary.first(*TOPICS)
    if not fields:
        if "levels" in reading.asks and topic and reading.kinds(Role.DOMAIN):
            fields = [topic] if unit_of(reading) != SUBJECTS else []
        return [levels(reading, field) for field in fields] or [count(reading, unit_of(reading))]
    at = reading.place(Role.ASK, "count") or 0
    head = [
        term
        for term in reading.terms[at + 1 :]
        if not (is_word(term, Role.ASK) or is_word(term, Role.NOUN, RECORDS))
        and not is_word(term, Role.VERB, "do")
    ]
    is_counted = all(isinstance(term, Field) for term in head[:1])
    numeric = any(field.is_number for field in fields) and "levels" not in reading.asks
    if not is_counted or is_word(neighbour(head, 1), Role.NOUN) or numeric:
        raise NotUnderstood("placed", text_of(fields[0]))
    return [levels(reading, field) for field in fields]


def levels(reading: Reading, field: Field) -> Errand:
    """How many values a variable has and, unless they are many, which."""
    asks_how_many = "levels" in reading.asks or not re.search("(?i)counts? of", reading.text)
    if reading.groups and "count" in reading.asks and asks_how_many:
        raise NotUnderstood("placed", text_of(field))
    errand = count(reading, None, field.name)
    few = len(reading.vocabulary.distinct(field)) <= 2 * MANY_LEVELS and field.name != "USUBJID"
    listed = errand.statistics if few or "count" not in reading.asks else ()
    return replace(errand, statistics=("levels", *listed))


def commonest(reading: Reading) -> Errand:
    """`top 5 terms`, `which site has the fewest subjects`."""
    reading.allow_asks("top bottom list count frequency")
    field, nouns = _ranked_field(reading), reading.kinds(Role.NOUN)
    unit = next((unit for unit in (SUBJECTS, RECORDS) if unit in nouns), None)
    if reading.fields and reading.kinds(Role.DOMAIN):
        unit = unit or (RECORDS if field.twin or reading.kinds(Role.VERB) else None)
    unit = RECORDS if field.name == "USUBJID" else unit
    # Only values that some record has are counted, so the one with none would be passed over.
    if "bottom" in reading.asks and field.twin and (reading.conditions or unit == RECORDS):
        if reading.groups or len(reading.vocabulary.distinct(field)) > MANY_LEVELS:
            raise NotUnderstood("ranking")
        return replace(count(replace(reading, by=[field]), unit), order="lowest")
    end = "bottom" if "bottom" in reading.asks else "top"
    return count(reading, unit, field.name, **{end: int((reading.kinds(Role.LIMIT) or ["5"])[0])})


def past_threshold(reading: Reading) -> Errand:
    """`sites with fewer than 5 subjects`, `AEs in more than 5% of subjects`."""
    reading.allow_asks("list count percent incidence top")
    reading.refuse(Role.STATISTIC, Role.LIMIT)
    field, (test, *others) = _ranked_field(reading), reading.kinds(Role.THRESHOLD)
    at, is_share = reading.place(Role.THRESHOLD) or 0, "percent" in reading.asks
    is_said = test[0] != "=" or is_word(neighbour(reading.terms, at - 1), Role.VERB)
    if others or reading.groups or not is_said or (is_share and field.twin):
        raise NotUnderstood("ranking")
    # Only values that some record has are counted, so none can be said to have no subject.
    if test[0] == "<" and reading.conditions:
        raise NotUnderstood("ranking")
    rest = replace(reading, terms=[t for t in reading.terms if not is_word(t, Role.THRESHOLD)])
    whole = [condition for condition in reading.conditions if is_share and condition.of_subject]
    part = [condition for condition in reading.conditions if condition not in whole]
    args = selection(rest, SUBJECTS, part, whole) | given(variable=field.name, percent=is_share)
    call = Call("frequencies", args | {"count": SUBJECTS, "having": test})
    return Errand(call, ("levels", "percent" if is_share else SUBJECTS))


def _ranked_field(reading: Reading) -> Field:
    fields = reading.fields or list(filter(None, [reading.vocabulary.first(*TOPICS)]))
    if not reading.fields and _asks_who(reading):
        fields = list(filter(None, [reading.vocabulary.field("USUBJID")]))
    # `top 5 ages` may be the highest or the commonest.
    if len(fields) != 1 or (fields[0].is_number and "most common" not in reading.text.lower()):
        raise NotUnderstood("ranking")
    return fields[0]


def _asks_who(reading: Reading) -> bool:
    """`which subject has the most events`, 不良事件最多的受试者."""
    at = reading.place(Role.ASK, "top", "bottom")
    if at is None or reading.kinds(Role.SCOPE_END) or "count" in reading.asks:
        return False
    before, after = reading.terms[:at], reading.terms[at + 1 :]
    if any(is_word(term, Role.SCOPE) for term in before):
        return False
    named = any(is_word(t, Role.NOUN, SUBJECTS) or is_word(t, Role.VERB, "who") for t in before)
    following = next((term for term in after if not is_word(term, Role.LIMIT)), None)
    return named or is_word(following, Role.NOUN, SUBJECTS)
