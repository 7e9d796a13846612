"""From a reading to the tool calls that answer it, and to nothing less than all of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from clinic.agent.actions import Call
from clinic.results import Json
from clinic.toolbox.mock.reading import Reading
from clinic.toolbox.mock.terms import (
    PARAMETERS,
    TOPICS,
    Condition,
    Field,
    NotUnderstood,
    Role,
    Term,
    Word,
    is_word,
    names_parameter,
    neighbour,
    text_of,
)
from clinic.toolbox.mock.units import (
    RECORDS,
    SUBJECTS,
    require_one_event,
    require_own_records,
    split_share,
    unit_of,
)

_MANY_LEVELS = 12


@dataclass(frozen=True)
class Errand:
    """A call, and which of its facts answer the question."""

    call: Call
    #: By the `statistic` that a fact is about. None of them leaves just the essential facts.
    statistics: tuple[str, ...] = ()
    #: By its `variable`, where only some are asked about.
    variables: tuple[str, ...] = ()


def data_errands(reading: Reading) -> list[Errand]:
    """Counts, statistics and listings."""
    asks, fields = reading.asks, reading.fields
    statistics = [name for kind in reading.kinds(Role.STATISTIC) for name in kind.split()]
    named = reading.kinds(Role.NOUN) or reading.kinds(Role.DOMAIN) or reading.kinds(Role.DATASET)
    if not (named or fields or reading.conditions or reading.by):
        raise NotUnderstood("nothing")
    if "duplicates" in asks and not (reading.vocabulary.name == "adsl" or SUBJECTS in named):
        raise NotUnderstood("placed", "duplicates")
    _allow(reading, Role.PRESENCE)
    if reading.kinds(Role.LIMIT) and not asks & {"top", "list", "show"} and reading.by:
        raise NotUnderstood("placed", "first")
    measurable = bool(_measured(reading))
    if "total" in statistics:
        adds = measurable and "count" not in asks and bool(fields)
        statistics = [{"total": "sum" if adds else "n"}.get(s, s) for s in statistics]
    if set(statistics) - {"n"} or (statistics and measurable and "count" not in asks):
        return _statistics(reading, statistics)
    if asks & {"percent", "incidence"}:
        return _shares(reading)
    if "top" in asks or ("top" in _limit_words(reading)):
        return [_commonest(reading)]
    if "count" in asks or statistics:
        return _counts(reading)
    if _wants_rows(reading):
        return [_rows(reading)]
    return _distributions(reading)


def _allow(reading: Reading, *roles: Role) -> None:
    """Refuse if a word of these roles is left, since nothing would account for it."""
    for term in reading.terms:
        if isinstance(term, Word) and term.role in roles:
            raise NotUnderstood("placed", term.text)


def _only_asks(reading: Reading, *kinds: str) -> None:
    for term in reading.terms:
        if isinstance(term, Word) and term.role is Role.ASK and term.kind not in ("show", *kinds):
            raise NotUnderstood("placed", term.text)


def _limit_words(reading: Reading) -> list[str]:
    return [t.text for t in reading.terms if isinstance(t, Word) and t.role is Role.LIMIT]


def _measured(reading: Reading) -> list[Field]:
    """The numbers that are asked about. A parameter by itself means its analysis value."""
    numbers = [field for field in reading.fields if field.is_number]
    by_parameter = any(field.name in PARAMETERS for field in reading.by)
    if not reading.fields and (reading.condition_on(*PARAMETERS) or by_parameter):
        return list(filter(None, [reading.vocabulary.field("AVAL")]))
    return numbers


def _statistics(reading: Reading, statistics: list[str]) -> list[Errand]:
    terms = reading.terms
    places = [at for at, term in enumerate(terms) if is_word(term, Role.STATISTIC)]
    if "list" in reading.asks or is_word(neighbour(terms, 0), Role.VERB, "who"):
        return [_extreme(reading, statistics)]
    _only_asks(reading, "count", "summary", "compare", "describe")
    _allow(reading, Role.LIMIT)
    measured = _measured(reading)
    if not measured or len(measured) < len(reading.fields):
        texts = [field.label or field.name for field in reading.fields if not field.is_number]
        raise NotUnderstood("not_number", *texts) if texts else NotUnderstood("of_what")
    # `highest mean` and `mean of the maximum` are statistics of statistics.
    extremes = [name in ("min", "max", "sum") for name in statistics]
    joined = any(is_word(t, Role.JOIN) for t in terms[places[0] : places[-1]])
    if (
        len(places) == 2
        and not joined
        and any(extremes)
        and not all(extremes)
        and "n" not in statistics
    ):
        raise NotUnderstood("placed", text_of(terms[places[0]]))
    errands = []
    if (at := reading.place(Role.ASK, "count")) is not None:
        low, high = sorted((at, places[0]))
        if not any(is_word(term, Role.JOIN) for term in terms[low:high]):
            raise NotUnderstood("placed", text_of(terms[at]))
        errands = [_count(reading, None)]
    if "summary" in reading.asks and len(places) == 1 and statistics == ["n"]:
        statistics = ["summary"]
    return errands + [_summary(reading, field, tuple(statistics)) for field in measured]


def _summary(reading: Reading, field: Field, statistics: tuple[str, ...]) -> Errand:
    censored = "CNSR" in reading.vocabulary.dataset and not reading.condition_on("CNSR")
    if censored and field.name == "AVAL" and field not in reading.fields:
        raise NotUnderstood("censored")
    if (
        field.twin
        and any(names_parameter(term) for term in reading.terms)
        and not reading.kinds(Role.VERB)
    ):
        raise NotUnderstood("several")
    per_record = field.twin is None or RECORDS in reading.kinds(Role.NOUN)
    args = _selection(reading, RECORDS if per_record else SUBJECTS)
    if field.twin and per_record and reading.vocabulary.name != "adsl":
        args["count"] = RECORDS
    if percentiles := [
        int(name[1:]) for name in statistics if name[1:].isdigit() and name[0] == "p"
    ]:
        args["percentiles"] = percentiles
    call = Call("summary_statistics", args | {"variable": field.name} | _by(reading))
    return Errand(call, statistics)


def _extreme(reading: Reading, statistics: list[str]) -> Errand:
    """`who is the oldest`, `which subject has the highest ALT`."""
    measured = _measured(reading)
    if statistics not in (["min"], ["max"]) or len(measured) != 1 or reading.by:
        raise NotUnderstood("ranking")
    if len(reading.fields) > 1:
        raise NotUnderstood("ranking")
    _only_asks(reading, "list")
    order = {"lowest" if statistics == ["min"] else "highest": measured[0].name}
    limit = int((reading.kinds(Role.LIMIT) or ["1"])[0])
    args = _selection(
        reading, RECORDS if measured[0].twin is None else SUBJECTS, listing=True, ranking=True
    )
    return Errand(Call("look_up_rows", args | order | {"limit": limit}), ("row",))


def _counts(reading: Reading) -> list[Errand]:
    _only_asks(
        reading, "count", "levels", "list", "frequency", "summary", "cross", "duplicates", "compare"
    )
    _allow(reading, Role.LIMIT)
    fields = reading.fields
    if not fields:
        if "list" in reading.asks and not reading.by:
            return [_rows(reading)]
        if "levels" in reading.asks and unit_of(reading) == RECORDS and (topic := _topic(reading)):
            return [_levels(reading, topic)]
        return [_count(reading, None if "duplicates" in reading.asks else unit_of(reading))]
    if reading.asks & {"frequency", "summary", "cross"}:
        return _distributions(reading)
    at = reading.place(Role.ASK, "count") or 0
    head = [
        t
        for t in reading.terms[at + 1 :]
        if not is_word(t, Role.ASK) and not is_word(t, Role.NOUN, RECORDS)
    ]
    is_counted = all(isinstance(t, Field) for t in head[:1]) and not is_word(
        neighbour(head, 1), Role.NOUN
    )
    numeric = any(field.is_number for field in fields) and "levels" not in reading.asks
    if not is_counted or numeric or "duplicates" in reading.asks:
        raise NotUnderstood("placed", fields[0].label or fields[0].name)
    return [_levels(reading, field) for field in fields]


def _count(reading: Reading, unit: str | None) -> Errand:
    unit = _unit(reading, unit)
    args = _selection(reading, unit) | _by(reading) | ({"count": unit} if unit else {})
    return Errand(Call("frequencies", args), (unit or "counts",))


def _unit(reading: Reading, unit: str | None) -> str | None:
    if "USUBJID" not in reading.vocabulary.dataset and unit is None:
        return RECORDS
    return unit or (
        SUBJECTS if reading.vocabulary.name == "adsl" and "duplicates" not in reading.asks else None
    )


def _levels(reading: Reading, field: Field) -> Errand:
    args = _selection(reading, None) | {"variable": field.name} | _by(reading)
    unit = _unit(reading, None)
    few = len(reading.vocabulary.distinct(field)) <= 2 * _MANY_LEVELS and field.name != "USUBJID"
    listed = few or "count" not in reading.asks
    shown = ("levels", *((unit or "counts",) if listed else ()))
    return Errand(Call("frequencies", args | ({"count": unit} if unit else {})), shown)


def _topic(reading: Reading) -> Field | None:
    return reading.vocabulary.first(*TOPICS)


def _commonest(reading: Reading) -> Errand:
    _only_asks(reading, "top", "list", "count", "frequency")
    fields = reading.fields or list(filter(None, [_topic(reading)]))
    if len(fields) != 1 or (fields[0].is_number and "most" not in str(reading.terms).lower()):
        raise NotUnderstood("ranking")
    nouns = reading.kinds(Role.NOUN)
    unit = next((unit for unit in (SUBJECTS, RECORDS) if unit in nouns), None)
    if reading.fields and reading.kinds(Role.DOMAIN) and fields[0].twin:
        unit = unit or RECORDS
    at = reading.place(Role.ASK, "top")
    if not reading.fields and at is not None and SUBJECTS in _nouns_before(reading, at):
        # `which subject has the most events`
        fields, unit = list(filter(None, [reading.vocabulary.field("USUBJID")])), RECORDS
    unit = _unit(reading, unit)
    args = _selection(reading, unit) | {"variable": fields[0].name} | _by(reading)
    args |= {"top": int((reading.kinds(Role.LIMIT) or ["5"])[0])} | (
        {"count": unit} if unit else {}
    )
    return Errand(Call("frequencies", args), (unit or "counts",))


def _nouns_before(reading: Reading, at: int) -> list[str]:
    before = reading.terms[:at]
    if any(is_word(term, Role.SCOPE_END) or is_word(term, Role.SCOPE) for term in before):
        return []
    asked = any(is_word(t, Role.ASK, "list") or is_word(t, Role.VERB, "who") for t in before)
    had = any(is_word(t, Role.NOUN, SUBJECTS) or is_word(t, Role.VERB, "who") for t in before)
    return [SUBJECTS] if asked and had else []


def _shares(reading: Reading) -> list[Errand]:
    _only_asks(reading, "percent", "incidence", "count", "frequency", "summary", "compare", "cross")
    _allow(reading, Role.LIMIT)
    lacking = any(c.text.startswith(("missing", "not missing")) for c in reading.conditions)
    unit = _unit(reading, unit_of(reading)) or (RECORDS if lacking or reading.fields else None)
    if unit is None:
        raise NotUnderstood("unit_of_count")
    part, whole = split_share(reading, unit)
    groups = _groups(reading)
    had = unit == SUBJECTS and reading.vocabulary.name != "adsl"
    is_spread = not part and not had
    if any(field.is_number for field in reading.fields) or (
        is_spread and not (groups or reading.fields)
    ):
        raise NotUnderstood("share")
    if reading.fields and part and not had:
        part, whole = [], part + whole
    safety = reading.vocabulary.concept("SAFFL=Y") if "incidence" in reading.asks else None
    if isinstance(safety, Condition) and had and not any(c.name.endswith("FL") for c in whole):
        whole.append(safety)
    listed = [c for c in part if c.split]
    if reading.fields or listed or (not part and not had):
        variables = [f.name for f in reading.fields] or [c.name for c in listed[:1]] or groups[:1]
    else:
        variables = [""]
    errands = []
    for variable in variables:
        args = _selection(reading, unit, part, whole) | {"count": unit, "percent": True}
        by = [name for name in groups if name != variable]
        args |= ({"variable": variable} if variable else {}) | ({"by": by} if by else {})
        errands.append(Errand(Call("frequencies", args), ("percent",)))
    return errands


def _wants_rows(reading: Reading) -> bool:
    asks = reading.asks
    if (
        asks - {"list", "show", "describe"}
        or reading.by
        or (any(c.split for c in reading.conditions if c.name != "USUBJID") and "list" not in asks)
    ):
        return False
    if reading.condition_on("USUBJID", "SUBJID") or reading.kinds(Role.LIMIT):
        return True
    nouns = reading.kinds(Role.NOUN) or reading.place(Role.VERB, "who") == 0
    if reading.fields:
        numbers = any(field.is_number for field in reading.fields)
        return "list" in asks and (
            numbers
            or len(reading.fields) > 1
            or (bool(nouns) and is_word(_first_thing(reading), Role.NOUN))
        )
    if _measured(reading) and not nouns:
        return "list" in asks
    return bool(asks & {"list", "show"} or reading.conditions or reading.place(Role.WITHOUT))


def _first_thing(reading: Reading) -> Term:
    return next(t for t in reading.terms if isinstance(t, Field) or is_word(t, Role.NOUN))


def _rows(reading: Reading) -> Errand:
    one = reading.condition_on("USUBJID", "SUBJID")
    unit = unit_of(reading)
    if reading.place(Role.VERB, "who") == 0 or reading.place(Role.WITHOUT) is not None:
        unit = unit or SUBJECTS
    if one or any(field.twin is None for field in reading.fields):
        unit = RECORDS
    args = _selection(reading, unit or RECORDS, listing=True)
    if reading.fields:
        args["variables"] = [field.name for field in reading.fields]
    if limits := reading.kinds(Role.LIMIT):
        args["limit"] = int(limits[0])
    return Errand(Call("look_up_rows", args), ("matches", "row"))


def _distributions(reading: Reading) -> list[Errand]:
    """`age by treatment`, `frequency of race`, `ALT at week 24`."""
    asks, fields = reading.asks, reading.fields
    _only_asks(
        reading,
        "summary",
        "frequency",
        "cross",
        "levels",
        "list",
        "describe",
        "count",
        "compare",
        "duplicates",
    )
    _allow(reading, Role.LIMIT)
    if "compare" in asks and not _groups(reading):
        raise NotUnderstood("compare_what")
    is_counted = (
        reading.kinds(Role.NOUN) and not reading.kinds(Role.STATISTIC) and "summary" not in asks
    )
    if not fields and _measured(reading) and not is_counted and not asks & {"frequency", "levels"}:
        fields = _measured(reading)
    if not fields and reading.by and asks & {"summary", "frequency", "cross"}:
        fields = [reading.by.pop()]
    if not fields:
        return _counts_without_asking(reading)
    if "duplicates" in asks:
        raise NotUnderstood("placed", "duplicates")
    if "levels" in asks or "list" in asks:
        return [_levels(reading, field) for field in fields]
    crossed = "cross" in asks or "versus" in reading.kinds(Role.JOIN)
    errands = []
    for field in fields[:1] if crossed else fields:
        many = len(reading.vocabulary.distinct(field)) > _MANY_LEVELS or field.name == "AVAL"
        if field.is_number and many and "frequency" not in asks:
            if crossed and len(fields) > 1:
                raise NotUnderstood("placed", field.label or field.name)
            errands.append(_summary(reading, field, ("summary",)))
            continue
        unit = _unit(reading, unit_of(reading) if reading.kinds(Role.NOUN) else None)
        by = [*(f.name for f in fields[1:] if crossed), *_groups(reading)]
        args = _selection(reading, unit) | {"variable": field.name}
        args |= ({"by": by} if by else {}) | ({"count": unit} if unit else {})
        errands.append(Errand(Call("frequencies", args), (unit or "counts",)))
    return errands


def _counts_without_asking(reading: Reading) -> list[Errand]:
    """`subjects by treatment`, `frequency of headache`."""
    unit = unit_of(reading) if reading.kinds(Role.NOUN) else None
    if "levels" in reading.asks and not reading.kinds(Role.NOUN) and (topic := _topic(reading)):
        return [_levels(reading, topic)]
    return [_count(reading, None if "duplicates" in reading.asks else unit)]


def _groups(reading: Reading) -> list[str]:
    listed = [condition.name for condition in reading.conditions if condition.split]
    return list(dict.fromkeys([*listed, *(field.name for field in reading.by)]))


def _by(reading: Reading) -> Json:
    return {"by": _groups(reading)} if _groups(reading) else {}


def _selection(
    reading: Reading,
    unit: str | None,
    part: Sequence[Condition] | None = None,
    whole: Sequence[Condition] = (),
    listing: bool = False,
    ranking: bool = False,
) -> Json:
    """The arguments that pick rows. `whole` is what a percentage is taken of."""
    part = reading.conditions if part is None else part
    name, times = reading.vocabulary.name, reading.kinds(Role.TIMES)
    having = "= 0" if reading.place(Role.WITHOUT) is not None else ""
    if having and times:
        raise NotUnderstood("events")
    having = having or (times[0] if times else "")
    if unit == SUBJECTS or (having and unit is None):
        require_one_event(reading)
        having = having or (">= 1" if listing and name != "adsl" else "")
    else:
        _allow(reading, Role.TIMES)
        if not ranking:
            require_own_records(reading)
    if having:
        if name == "adsl" or (whole and any(condition.of_subject for condition in part)):
            raise NotUnderstood("events")
        whole = [*whole, *(condition for condition in part if condition.of_subject)]
        part = [condition for condition in part if not condition.of_subject]
    among = [c.in_adsl() if unit == SUBJECTS or having else c.text for c in whole]
    args = {"dataset": name, "where": _all(c.text for c in part), "among": _all(among)}
    return {key: value for key, value in (args | {"having": having}).items() if value}


def _all(conditions: Iterable[str]) -> str:
    return " and ".join(dict.fromkeys(conditions))
