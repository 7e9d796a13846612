"""The arguments by which the tools pick and group rows."""

from collections.abc import Iterable, Sequence

from clinic.results import Json
from clinic.toolbox.mock.errands.cohorts import require_one_event, require_own_records
from clinic.toolbox.mock.errands.units import SUBJECTS
from clinic.toolbox.mock.parse.doubts import require_one_record
from clinic.toolbox.mock.parse.reading import Reading
from clinic.toolbox.mock.words.terms import CHANGES, Condition, NotUnderstood, Role


def selection(
    reading: Reading,
    unit: str | None,
    part: Sequence[Condition] | None = None,
    whole: Sequence[Condition] = (),
) -> Json:
    """`part` is all of the conditions, unless some are the `whole` that a percentage is of."""
    reading.refuse(Role.WITHOUT, Role.TIMES, Role.THRESHOLD)
    require_one_record(reading.conditions)
    used = [*reading.fields, *(field for c in reading.conditions for field in c.fields)]
    baseline = reading.condition_on("ABLFL")
    if (
        baseline
        and baseline.values
        and not baseline.explicit
        and {*CHANGES} & {f.name for f in used}
    ):
        raise NotUnderstood("placed", "baseline")
    if unit == SUBJECTS:
        require_one_event(reading)
    else:
        require_own_records(reading)
    where = [condition.text for condition in (reading.conditions if part is None else part)]
    among = [condition.in_adsl() if unit == SUBJECTS else condition.text for condition in whole]
    return given(dataset=reading.vocabulary.name, where=_all(where), among=_all(among))


def given(**arguments: object) -> Json:
    return {name: value for name, value in arguments.items() if value}


def _all(conditions: Iterable[str]) -> str:
    return " and ".join(dict.fromkeys(conditions))
