"""Questions that are answered with rows."""

from clinic.agent.actions import Call
from clinic.toolbox.mock.errands.arguments import given, selection
from clinic.toolbox.mock.errands.cohorts import of_subjects
from clinic.toolbox.mock.errands.errand import Errand
from clinic.toolbox.mock.errands.measures import measured
from clinic.toolbox.mock.errands.units import RECORDS, SUBJECTS, unit_of
from clinic.toolbox.mock.parse.reading import Reading
from clinic.toolbox.mock.words.terms import Field, NotUnderstood, Role, is_word


def wants_rows(reading: Reading) -> bool:
    asks, fields = reading.asks, reading.fields
    is_split = any(c.split and c.name != "USUBJID" for c in reading.conditions)
    if asks - {"list", "show", "describe"} or reading.by or (is_split and "list" not in asks):
        return False
    if reading.condition_on("USUBJID", "SUBJID") or reading.kinds(Role.LIMIT):
        return True
    nouns = reading.kinds(Role.NOUN) or reading.place(Role.VERB, "who") == 0
    if fields:
        things = [t for t in reading.terms if isinstance(t, Field) or is_word(t, Role.NOUN)]
        is_wide = len(fields) > 1 or fields[0].is_number or is_word(things[0], Role.NOUN)
        return "list" in asks and is_wide
    if measured(reading) and not nouns:
        return "list" in asks
    return bool(asks & {"list", "show"} or reading.conditions)


def rows(reading: Reading) -> Errand:
    unit = unit_of(reading) or (SUBJECTS if reading.place(Role.VERB, "who") == 0 else RECORDS)
    if reading.condition_on("USUBJID", "SUBJID") or any(f.twin is None for f in reading.fields):
        unit = RECORDS
    if unit == SUBJECTS:
        reading = of_subjects(reading)
    limit = next(map(int, reading.kinds(Role.LIMIT)), None)
    args = given(variables=[field.name for field in reading.fields], limit=limit)
    return Errand(Call("look_up_rows", selection(reading, unit) | args), ("matches", "row"))


def extreme_rows(reading: Reading, statistics: list[str]) -> Errand:
    """`who is the oldest`, `which subject has the highest ALT`."""
    fields = measured(reading)
    if statistics not in (["min"], ["max"]) or reading.groups:
        raise NotUnderstood("ranking")
    if len(fields) != 1 or len(reading.fields) > 1:
        raise NotUnderstood("ranking")
    reading.allow_asks("list top")
    order = {"lowest" if statistics == ["min"] else "highest": fields[0].name}
    limit = int((reading.kinds(Role.LIMIT) or ["1"])[0])
    args = selection(reading, SUBJECTS) | order | {"limit": limit}
    return Errand(Call("look_up_rows", args), ("row",))
