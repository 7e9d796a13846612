"""Readings that would give a true figure for another question than the one that was asked."""

import re
from collections.abc import Iterator

from clinic.toolbox.mock.parse.reading import Reading
from clinic.toolbox.mock.words.terms import (
    CHANGES,
    DEATHS,
    PARAMETERS,
    POPULATIONS,
    REASONS,
    TOPICS,
    VISITS,
    Condition,
    Field,
    NotUnderstood,
    Role,
    Term,
    is_word,
    names_parameter,
    neighbour,
    of_record,
    text_of,
)


def doubts(reading: Reading) -> Iterator[NotUnderstood]:
    for find in (_stray_words, _second_questions, _reasons, _causes, _stand_ins):
        yield from find(reading)


def _stray_words(reading: Reading) -> Iterator[NotUnderstood]:
    terms = reading.terms
    for at, term in enumerate(terms):
        beside = (neighbour(terms, at - 1), neighbour(terms, at + 1))
        if is_word(term, Role.ONLY):
            # `only mild events` could mean subjects who had no others.
            of_events = reading.kinds(Role.DOMAIN) and not reading.kinds(Role.NOUN)
            of_events = of_events and not reading.kinds(Role.VERB)
            fits = any(isinstance(t, Condition) and (t.of_subject or of_events) for t in beside)
        elif is_word(term, Role.JOIN, "versus"):
            fits = all(isinstance(t, Field) for t in beside)
        elif is_word(term, Role.COMPARE, "between"):
            fits = "sides" in reading.asks or (isinstance(beside[1], Condition) and beside[1].split)
        else:
            fits = not any(is_word(term, role) for role in (Role.COMPARE, Role.BOUND, Role.SINCE))
        if not fits:
            yield NotUnderstood("placed", text_of(term))


def _second_questions(reading: Reading) -> Iterator[NotUnderstood]:
    """The `and` of `how many women and deaths` does not narrow one count: it asks for another."""
    terms = reading.terms
    for at, term in enumerate(terms):
        if not is_word(term, Role.JOIN, "and", "comma"):
            continue
        before, left, right = terms[:at], neighbour(terms, at - 1), neighbour(terms, at + 1)
        asked = next((i for i, t in enumerate(before) if _asks(t)), at)
        if _asks(right) or isinstance(right, Field):
            fits = not any(isinstance(t, Condition) for t in before[asked:])
            fits |= isinstance(left, Field) and isinstance(right, Field) and "list" in reading.asks
            fits &= not (names_parameter(left) and isinstance(right, Field))
        elif isinstance(right, Condition):
            asks_again = asked < at and any(map(_asks, terms[at:]))
            fits = not asks_again and _narrows(before, term, right)
        else:
            fits = True
        if not fits:
            yield NotUnderstood("several")


def _asks(term: Term | None) -> bool:
    return is_word(term, Role.STATISTIC) or is_word(term, Role.ASK, "count", "percent", "list")


def _narrows(before: list[Term], join: Term, right: Condition) -> bool:
    left = neighbour(before, len(before) - 1)
    both = re.search("(?i)but|both|[且但却]", text_of(join))
    if both:
        return any(
            isinstance(t, Condition) or of_record(t) or is_word(t, Role.DATASET) for t in before
        )
    if isinstance(left, Condition) and right.explicit:
        return True
    if isinstance(left, Condition):
        sets = [
            re.fullmatch(POPULATIONS, c.name) or c.is_outcome or c.name in REASONS
            for c in (left, right)
        ]
        if all(sets):
            return False
    if not isinstance(left, Condition) and is_word(join, Role.JOIN, "comma"):
        return not names_parameter(right) or not isinstance(left, Field)
    return any(is_word(t, Role.VERB) or is_word(t, Role.WITHOUT) for t in before) and (
        isinstance(left, Condition) or of_record(left)
    )


def require_one_record(conditions: list[Condition]) -> None:
    """Conditions that no one record can meet were not meant of one record."""
    picks = [condition for condition in conditions if condition.values]
    for family in (PARAMETERS, (*VISITS, "ABLFL"), *((c.name,) for c in picks)):
        same = [condition for condition in picks if condition.name in family]
        repeated = len({condition.name for condition in same}) < len(same)
        if repeated or (len(same) > 1 and not any(condition.explicit for condition in same)):
            raise NotUnderstood("twice", same[0].fields[0].label or same[0].name)


def _stand_ins(reading: Reading) -> Iterator[NotUnderstood]:
    """A value that the data has must not stand in for one that it lacks."""
    bare = {condition.name for condition in reading.conditions if not condition.explicit}
    used = [*reading.fields, *(f for condition in reading.conditions for f in condition.fields)]
    changes = any(field.name in CHANGES for field in used)
    # `high` says nothing without its parameter.
    is_placed = reading.kinds(Role.DOMAIN) or reading.kinds(Role.DATASET)
    is_placed = is_placed or [f.name for f in (*used, *reading.by) if f.name in PARAMETERS]
    if any(name.endswith("RIND") for name in bare) and not is_placed:
        yield NotUnderstood("which_dataset", weight=0)
    # Where weight is measured only at baseline, there is none at week 24 and no change in it.
    is_timed = changes or {*VISITS} & (bare | {field.name for field in reading.by})
    for field in used if is_timed else ():
        is_own = field in reading.fields or not reading.condition_on(*PARAMETERS)
        if is_own and field.name.endswith("BL") and field.said.upper() != field.name:
            yield NotUnderstood("absent", text_of(field), weight=1)
    for field in reading.by:
        if field.name in ("AVAL", "BASE", *CHANGES) and field.said.upper() != field.name:
            yield NotUnderstood("placed", text_of(field))
    # Of subjects, `how long` is not how long their events lasted.
    own = [field for field in (*used, *reading.by) if field.twin is None]
    is_vague = [field.said.lower() for field in own] == ["duration"]
    if is_vague and not (reading.kinds(Role.DOMAIN) or reading.kinds(Role.DATASET)):
        yield NotUnderstood("duration")
    # An LOCF analysis has the observed records too.
    if "DTYPE" in bare and reading.kinds(Role.STATISTIC) and not reading.kinds(Role.NOUN):
        derived = reading.condition_on("DTYPE")
        if derived and derived.values:
            yield NotUnderstood("derived", str(derived.values[0]))


def _reasons(reading: Reading) -> Iterator[NotUnderstood]:
    """Those who left for a protocol violation are not all who had one."""
    left = any(c.is_outcome and c.name not in DEATHS for c in reading.conditions)
    for condition in reading.conditions:
        is_plain = re.search("LACK OF|LOST TO|WITHDR|COMPLETED", condition.text.upper())
        if condition.name in REASONS and not (condition.explicit or left or is_plain):
            yield NotUnderstood(
                "cause", str(condition.values[0] if condition.values else "").lower()
            )


def _causes(reading: Reading) -> Iterator[NotUnderstood]:
    """Why or when a subject left or died is not the same as an event or a visit of theirs."""
    terms = reading.terms
    for at, term in enumerate(terms):
        if not (isinstance(term, Condition) and term.is_outcome and not term.explicit):
            continue
        before, after = neighbour(terms, at - 1), neighbour(terms, at + 1)
        after = neighbour(terms, at + 2) if is_word(after, Role.SCOPE) else after
        had = any(is_word(t, Role.VERB, "with", "have") for t in terms[:at])
        is_event = is_word(after, Role.DOMAIN) or (
            isinstance(after, Condition) and after.name in (*TOPICS, *VISITS, "AESER", "TRTEMFL")
        )
        timed = reading.condition_on(*VISITS) and not reading.condition_on(*PARAMETERS)
        if is_event or timed or (of_record(before) and not had and not isinstance(before, Field)):
            yield NotUnderstood("cause", term.fields[0].label)
