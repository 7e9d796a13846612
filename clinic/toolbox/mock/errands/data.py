"""Tells which kind of question about the data a reading is."""

import re
from dataclasses import replace

from clinic.toolbox.mock.errands.cohorts import with_cohorts
from clinic.toolbox.mock.errands.counts import (
    MANY_LEVELS,
    commonest,
    count,
    how_many,
    levels,
    past_threshold,
)
from clinic.toolbox.mock.errands.errand import Errand
from clinic.toolbox.mock.errands.listings import extreme_rows, rows, wants_rows
from clinic.toolbox.mock.errands.measures import measured, statistics_of, summaries
from clinic.toolbox.mock.errands.shares import shares
from clinic.toolbox.mock.errands.units import SUBJECTS, unit_of
from clinic.toolbox.mock.parse.reading import Reading
from clinic.toolbox.mock.words.terms import (
    TOPICS,
    Field,
    NotUnderstood,
    Role,
    is_topic,
    is_word,
    text_of,
)

_ENDS = {"first": "min", "last": "max"}


def data_errands(reading: Reading) -> list[Errand]:
    named = reading.kinds(Role.NOUN) or reading.kinds(Role.DOMAIN) or reading.kinds(Role.DATASET)
    if not (named or reading.fields or reading.conditions or reading.by):
        raise NotUnderstood("nothing")
    reading.refuse(Role.PRESENCE)
    if "duplicates" in reading.asks:
        return [_duplicates(reading)]
    errands = [errand for one in _senses(reading) for errand in _answering(with_cohorts(one))]
    return [replace(errand, order=errand.order or reading.order) for errand in errands]


def _senses(reading: Reading) -> list[Reading]:
    """`subjects with headache and nausea` may have both, or be counted for each. Both are told."""
    had = SUBJECTS in reading.kinds(Role.NOUN) and {"have", "with"} & {*reading.kinds(Role.VERB)}
    listed = next((c for c in reading.conditions if is_topic(c) and c.split and not c.each), None)
    if not had or listed is None or reading.vocabulary.adsl is None:
        return [reading]
    terms = [replace(listed, each=True) if term is listed else term for term in reading.terms]
    return [replace(reading, terms=terms), reading]


def _answering(reading: Reading) -> list[Errand]:
    asks, statistics = reading.asks, _statistics(reading)
    if reading.kinds(Role.THRESHOLD):
        return [past_threshold(reading)]
    if set(statistics) - {"n"} or (statistics and measured(reading) and "count" not in asks):
        asks_who = asks & {"list", "top"} or reading.place(Role.VERB, "who") == 0
        if asks_who or reading.kinds(Role.LIMIT):
            return [extreme_rows(reading, statistics)]
        return statistics_of(reading, statistics)
    if asks & {"percent", "incidence"}:
        return shares(reading)
    if asks & {"top", "bottom"}:
        return [commonest(reading)]
    if "count" in asks or statistics:
        reading.allow_asks("count levels list frequency summary cross compare")
        reading.refuse(Role.LIMIT)
        if "list" in asks and not (reading.fields or reading.by):
            return [rows(reading)]
        if not (reading.fields and asks & {"frequency", "summary", "cross"}):
            return how_many(reading)
    if kind := _kind_asked(reading):
        return [levels(reading, kind)]
    return [rows(reading)] if wants_rows(reading) else _distributions(reading)


def _kind_asked(reading: Reading) -> Field | None:
    """`what adverse events occurred`, `which vital signs were measured`."""
    others = [t for t in reading.terms if not (is_word(t, Role.VERB) or is_word(t, Role.ASK))]
    is_listing = "show" in reading.asks or re.search("(?i)list|print|列", reading.text)
    if reading.by or is_listing or len(others) != 1 or not is_word(others[0], Role.DOMAIN):
        return None
    reading.allow_asks("list levels describe summary frequency")
    return reading.vocabulary.first(*TOPICS, "PARAMCD")


def _statistics(reading: Reading) -> list[str]:
    """A `total` of numbers is their sum, and of anything else its count."""
    names = [name for kind in reading.kinds(Role.STATISTIC) for name in kind.split()]
    # Only of dates is the first the least.
    if {*names} & _ENDS.keys():
        if not reading.fields or not all(field.variable.kind for field in reading.fields):
            raise NotUnderstood("first")
        names = [_ENDS.get(name, name) for name in names]
    if "total" in names and {*names} - {"total", "n"}:
        # `mean total score`, `mean by arm and total`
        return [name for name in names if name != "total"]
    adds = reading.fields and measured(reading) and "count" not in reading.asks
    return [("sum" if adds else "n") if name == "total" else name for name in names]


def _duplicates(reading: Reading) -> Errand:
    """Records beside subjects show whether a subject is there twice. Other keys are not tried."""
    reading.allow_asks("duplicates count list")
    reading.refuse(Role.STATISTIC, Role.LIMIT)
    names = {field.name for field in (*reading.fields, *reading.by)}
    of_subjects = names or SUBJECTS in reading.kinds(Role.NOUN) or reading.vocabulary.name == "adsl"
    if names - {"USUBJID"} or not of_subjects:
        raise NotUnderstood("duplicates")
    return count(replace(reading, by=[]), None)


def _distributions(reading: Reading) -> list[Errand]:
    """`age by treatment`, `frequency of race`, `ALT at week 24`, `subjects by site`."""
    reading.allow_asks("summary frequency cross levels list describe count compare")
    reading.refuse(Role.LIMIT)
    asks, fields, nouns = reading.asks, reading.fields, reading.kinds(Role.NOUN)
    if "compare" in asks and not reading.groups:
        raise NotUnderstood("compare_what")
    if not (fields or (nouns and "summary" not in asks) or asks & {"frequency", "levels"}):
        fields = _analysis_value(reading)
    if not fields and reading.by and asks & {"summary", "frequency", "cross"}:
        fields, reading = reading.by[-1:], replace(reading, by=reading.by[:-1])
    if not fields and "levels" in asks:
        return how_many(reading)
    unit = unit_of(reading) if nouns else None
    if not fields:
        return [count(reading, unit)]
    if asks & {"levels", "list"}:
        return [levels(reading, field) for field in fields]
    if "cross" in asks or "versus" in reading.kinds(Role.JOIN):
        if any(_is_continuous(reading, field) for field in fields[1:]):
            raise NotUnderstood("placed", text_of(fields[-1]))
        fields, reading = fields[:1], replace(reading, by=[*fields[1:], *reading.by])
    errands = []
    for field in fields:
        if _is_continuous(reading, field) and "frequency" not in asks:
            errands += summaries(reading, field, ("summary",))
        else:
            errands.append(count(reading, unit, field.name))
    return errands


def _analysis_value(reading: Reading) -> list[Field]:
    parameter, text = reading.condition_on("PARAMCD"), reading.vocabulary.field("AVALC")
    if parameter and text and reading.vocabulary.has_categories(parameter.values):
        return [text]
    return measured(reading)


def _is_continuous(reading: Reading, field: Field) -> bool:
    many = len(reading.vocabulary.distinct(field)) > MANY_LEVELS
    return field.is_number and (many or field.name == "AVAL")
