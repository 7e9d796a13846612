"""Statistics of numbers."""

import re
from dataclasses import replace

from clinic.agent.actions import Call
from clinic.toolbox.mock.errands.arguments import given, selection
from clinic.toolbox.mock.errands.cohorts import in_adsl, tally
from clinic.toolbox.mock.errands.counts import count
from clinic.toolbox.mock.errands.errand import Errand
from clinic.toolbox.mock.errands.units import RECORDS, SUBJECTS
from clinic.toolbox.mock.parse.reading import Reading
from clinic.toolbox.mock.words.terms import (
    PARAMETERS,
    Field,
    NotUnderstood,
    Role,
    Term,
    is_word,
    names_parameter,
    text_of,
)

_WITH_TOTAL = (
    r"(?i)\b(overall|(and|with|plus) (an? |the |in )?total|total and)\b|总体(?![重温])|合计|整体"
)


def measured(reading: Reading) -> list[Field]:
    """The numbers that are asked about. A parameter by itself means its analysis value."""
    by_parameter = any(field.name in PARAMETERS for field in reading.by)
    # `mean vital signs`, which the tool gives for each parameter.
    by_parameter |= "mean" in reading.kinds(Role.STATISTIC) and bool(reading.kinds(Role.DOMAIN))
    if not reading.fields and (reading.condition_on(*PARAMETERS) or by_parameter):
        return list(filter(None, [reading.vocabulary.field("AVAL")]))
    return [field for field in reading.fields if field.is_number]


def statistics_of(reading: Reading, statistics: list[str]) -> list[Errand]:
    reading.allow_asks("count summary compare describe differences")
    reading.refuse(Role.LIMIT)
    fields = measured(reading)
    if not reading.fields and _is_per_subject(reading):
        return _records_per_subject(reading, tuple(statistics))
    if not fields or len(fields) < len(reading.fields):
        texts = [text_of(field) for field in reading.fields if not field.is_number]
        raise NotUnderstood("not_number", *texts) if texts else NotUnderstood("of_what")
    _require_side_by_side(reading, statistics)
    errands = [count(reading, None)] if "count" in reading.asks else []
    if "summary" in reading.asks and statistics == ["n"]:
        statistics = ["summary"]
    if "differences" in reading.asks:
        _require_two_groups(reading, statistics)
        statistics = [*statistics, "difference"]
    return errands + [e for field in fields for e in summaries(reading, field, tuple(statistics))]


def summaries(reading: Reading, field: Field, statistics: tuple[str, ...]) -> list[Errand]:
    """By group, and of all groups together where that is asked too."""
    censored = "CNSR" in reading.vocabulary.dataset and not reading.condition_on("CNSR")
    if censored and field.name == "AVAL" and field not in reading.fields:
        if not {*statistics} <= {"n", "median", "km_median", "summary"}:
            raise NotUnderstood("censored")
        statistics = ("n", "km_median")
    if field.twin and any(map(names_parameter, reading.terms)) and not reading.kinds(Role.VERB):
        raise NotUnderstood("several")
    per_record = field.twin is None or RECORDS in reading.kinds(Role.NOUN)
    args = selection(reading, RECORDS if per_record else SUBJECTS) | given(
        variable=field.name,
        count=RECORDS if field.twin and per_record and reading.vocabulary.name != "adsl" else None,
        percentiles=[int(name[1:]) for name in statistics if re.fullmatch(r"p\d+", name)],
    )
    has_total = re.search(_WITH_TOTAL, reading.text) and reading.groups
    groupings = [reading.groups, *([[]] if has_total else [])]
    return [Errand(Call("summary_statistics", args | given(by=by)), statistics) for by in groupings]


def _require_side_by_side(reading: Reading, statistics: list[str]) -> None:
    """`highest mean` and `mean number` are statistics of statistics."""
    terms = reading.terms
    places = [at for at, term in enumerate(terms) if is_word(term, Role.STATISTIC)]
    extremes = {name in ("min", "max", "sum") for name in statistics}
    pairs = [places] if len(places) == len(extremes) == 2 and "n" not in statistics else []
    if (at := reading.place(Role.ASK, "count")) is not None:
        pairs.append(sorted((at, places[0])))
    for low, high in pairs:
        if not any(is_word(term, Role.JOIN) for term in terms[low:high]):
            raise NotUnderstood("placed", text_of(terms[low]))


def _require_two_groups(reading: Reading, statistics: list[str]) -> None:
    sizes = [len(condition.values) for condition in reading.conditions if condition.split]
    sizes += [len(reading.vocabulary.distinct(field)) for field in reading.by]
    if sizes != [2] or statistics != ["mean"] or {*reading.groups} & {*PARAMETERS}:
        raise NotUnderstood("difference")


def _is_per_subject(reading: Reading) -> bool:
    has_records = any(
        is_word(t, Role.DOMAIN) or is_word(t, Role.NOUN, RECORDS) for t in reading.terms
    )
    per_subject = any(field.name == "USUBJID" for field in reading.by)
    is_counted = "count" in reading.asks or not measured(reading)
    return reading.vocabulary.name != "adsl" and has_records and per_subject and is_counted


def _records_per_subject(reading: Reading, statistics: tuple[str, ...]) -> list[Errand]:
    """`mean number of AEs per subject`: of all subjects, and of those who have one."""
    reading.refuse(Role.WITHOUT, Role.TIMES, Role.THRESHOLD)
    own = [condition for condition in reading.conditions if not condition.of_subject]
    by = [field for field in reading.by if field.name != "USUBJID"]
    if any(field.twin is None for field in by) or any(condition.split for condition in own):
        raise NotUnderstood("events")
    variable = tally(reading.vocabulary.name, own)
    subjects: list[Term] = [condition for condition in reading.conditions if condition.of_subject]
    people = in_adsl(replace(reading, terms=subjects, by=by))
    args = selection(people, SUBJECTS) | given(variable=variable, by=people.groups)
    with_one = " and ".join(filter(None, [args.get("where"), f"{variable} >= 1"]))
    calls = [Call("summary_statistics", args | more) for more in ({}, {"where": with_one})]
    return [Errand(call, statistics) for call in calls]
