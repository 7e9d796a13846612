"""Jobs on a whole dataset or the whole study: list, describe, check and compare."""

import re
from dataclasses import replace

from clinic.agent.actions import Call
from clinic.toolbox.mock.errands.errand import Errand
from clinic.toolbox.mock.parse.reading import Reading
from clinic.toolbox.mock.words.terms import NotUnderstood, Role, Word, is_word, text_of
from clinic.toolbox.plans import check_dataset, check_study

_OF_ROWS = (Role.STATISTIC, Role.WITHOUT, Role.LIMIT, Role.TIMES, Role.THRESHOLD, Role.PRESENCE)
_TOLD = {"describe_dataset": ("records", "subjects"), "run_qc_checks": ("all",)}


def job_errands(reading: Reading, names_dataset: bool) -> list[Errand]:
    """None, if the reading asks for no such job."""
    asks, name = reading.asks, reading.vocabulary.name
    if "datasets" in asks:
        return [_datasets(reading, names_dataset)]
    compares = asks & {"compare", "differences"} and not (reading.by or reading.conditions)
    if compares or "sides" in asks:
        # The comparison names each variable that differs, so it answers for any of them.
        is_sided = "sides" in asks or "why" in asks
        is_figure = asks & {"count", "list"} or reading.kinds(Role.STATISTIC)
        if is_figure and not asks & {"compare", "differences", "levels"}:
            raise NotUnderstood("one_side")
        kinds = "compare differences sides count list check variables why levels"
        _require_plain(reading, kinds, fields=is_sided)
        args = {"dataset": name} if names_dataset or reading.fields else {}
        return [Errand(Call("compare_datasets", args), ("all",))]
    if "check" in asks and not reading.kinds(Role.PRESENCE):
        _require_plain(reading, "check count list describe summary why")
        plan = check_dataset(name) if names_dataset else check_study()
        return [Errand(Call(t.tool, dict(t.args)), _TOLD.get(t.tool, ())) for t in plan.tasks]
    shown = _structure(reading)
    if not shown:
        return []
    if not (names_dataset or reading.fields):
        raise NotUnderstood("which_dataset")
    for field in reading.fields:
        if field.name not in reading.vocabulary.dataset:
            raise NotUnderstood("absent", text_of(field), weight=1)
    variables = tuple(field.name for field in reading.fields)
    return [Errand(Call("describe_dataset", {"dataset": name}), shown, variables)]


def as_count(reading: Reading) -> Reading:
    """`check for missing BMI` and `check whether AGE < 18` ask how many there are."""
    is_pointed = "duplicates" in reading.asks or any(c.explicit for c in reading.conditions)
    if "check" not in reading.asks or not is_pointed or _says_quality(reading):
        return reading
    others = [term for term in reading.terms if not is_word(term, Role.ASK, "check")]
    return replace(reading, terms=[Word(Role.ASK, "count"), *others])


def _says_quality(reading: Reading) -> bool:
    """`problems where AGE > 80` asks for the checks of a subset, which there are not."""
    words = [text_of(term).lower() for term in reading.terms if is_word(term, Role.ASK, "check")]
    is_filtered = "with" in reading.kinds(Role.VERB) and not reading.kinds(Role.NOUN)
    return is_filtered or bool({*words} - {"check", "检查", "核查"})


def _datasets(reading: Reading, names_dataset: bool) -> Errand:
    rest = [term for term in reading.terms if not is_word(term, Role.STATISTIC, "min", "max")]
    _require_plain(
        replace(reading, terms=rest),
        "datasets count list variables describe summary top",
        fields=True,
    )
    if names_dataset or len(reading.fields) > 1:
        raise NotUnderstood("placed", "datasets")
    args = {"variable": reading.fields[0].name} if reading.fields else {}
    shown = ("subjects",) if "subjects" in reading.kinds(Role.NOUN) else ("datasets", "size")
    return Errand(Call("list_datasets", args), shown)


def _structure(reading: Reading) -> tuple[str, ...]:
    """Which facts of a dataset's description are asked for."""
    asks, fields, nouns = reading.asks, reading.fields, reading.kinds(Role.NOUN)
    if reading.kinds(Role.PRESENCE) == ["missing"]:
        rest = [term for term in reading.terms if not is_word(term, Role.PRESENCE)]
        kinds = "check count list variables summary describe percent top"
        _require_plain(replace(reading, terms=rest), kinds, fields=True)
        if "subjects" in nouns or (nouns and "count" in asks):
            raise NotUnderstood("placed", "missing")
        return ("missing",) if fields else ("records", "gaps", "missing")
    if "keys" in asks:
        _require_plain(reading, "keys variables list")
        return ("keys",)
    # `what is TRTEMFL` asks what the variable is, and `what is the age` for its values.
    is_named = fields and all(field.said == field.name for field in fields)
    if (
        "attributes" in asks
        or (fields and asks == {"describe", "variables"})
        or (is_named and _is_bare(reading) and asks <= {"variables"})
    ):
        _require_plain(reading, "attributes variables list describe count", fields=True)
        if "count" in asks and not fields:
            raise NotUnderstood("whole_only")
        return ("attributes",) if fields or "variables" in asks else ("label", "attributes")
    if "variables" in asks and not fields:
        _require_plain(reading, "variables count list describe")
        return (*nouns, "variables", *(() if "count" in asks else ("attributes",)))
    # `adverse events` are the events, and `the adverse events dataset` is ADAE.
    is_file = reading.kinds(Role.DATASET) or re.search(
        "(?i)data ?set|structure|数据集", reading.text
    )
    is_whole = is_file and not (fields or nouns) and _is_bare(reading)
    if is_whole and asks != {"show"} and asks <= {"describe", "summary", "show"}:
        return ("label", "records", "subjects", "variables", "keys", "attributes")
    return ()


def _is_bare(reading: Reading) -> bool:
    return not (reading.conditions or reading.by or any(map(reading.kinds, _OF_ROWS)))


def _require_plain(reading: Reading, asks: str, fields: bool = False) -> None:
    """These jobs take no filter and no grouping, so one must not be dropped in silence."""
    if reading.by or reading.conditions or (reading.fields and not fields):
        raise NotUnderstood("whole_only")
    reading.refuse(*_OF_ROWS)
    reading.allow_asks(asks)
