"""Whether a question counts subjects or records, and what a percentage is a share of."""

import re
from itertools import takewhile

from clinic.toolbox.mock.grammar import is_scoped
from clinic.toolbox.mock.reading import Reading
from clinic.toolbox.mock.terms import (
    POPULATIONS,
    TOPICS,
    TREATMENTS,
    Condition,
    NotUnderstood,
    Role,
    Term,
    Word,
    is_word,
    neighbour,
    of_record,
    text_of,
)

SUBJECTS, RECORDS = "subjects", "records"

_COUNTING = ("count", "percent", "top", "frequency", "list", "show")


def unit_of(reading: Reading) -> str | None:
    """What is counted: the noun at the head of `how many ...`. None leaves both to be shown."""
    terms = reading.terms
    if "incidence" in reading.asks:
        return SUBJECTS
    asked = [at for at, term in enumerate(terms) if is_word(term, Role.ASK, *_COUNTING)]
    counted = [at for at in asked if is_word(terms[at], Role.ASK, "count", "percent", "top")]
    start = (counted or asked or [-1])[0] + 1
    after = terms[start:]
    after = (
        after[1:]
        if start and is_word(neighbour(after, 0), Role.SCOPE) and _is_share(reading)
        else after
    )
    head = list(takewhile(_is_in_head, after))
    following = after[len(head) :]
    if nouns := _nouns(head):
        others = _nouns(list(takewhile(_is_in_head, following[1:])))
        both = is_word(neighbour(following, 0), Role.JOIN) and others and others[-1] != nouns[-1]
        return None if both or nouns[-1] == "cases" else nouns[-1]
    conditions = [term for term in head if isinstance(term, Condition)]
    if conditions and all(condition.of_subject for condition in conditions):
        return SUBJECTS if not _nouns(terms[:start]) else _nouns(terms[:start])[-1]
    if not conditions and is_word(neighbour(following, 0), Role.VERB, "have"):
        return SUBJECTS
    return _unit_before(terms[:start], _is_share(reading))


def _is_share(reading: Reading) -> bool:
    return "percent" in reading.asks


def _is_in_head(term: Term) -> bool:
    ends = (Role.VERB, Role.SCOPE, Role.WITHOUT, Role.JOIN)
    return not (isinstance(term, Word) and term.role in ends)


def _nouns(terms: list[Term]) -> list[str]:
    words = [term for term in terms if isinstance(term, Word)]
    return [
        w.kind if w.role is Role.NOUN else RECORDS
        for w in words
        if w.role in (Role.NOUN, Role.DOMAIN)
    ]


def _unit_before(terms: list[Term], is_share: bool) -> str | None:
    """`AE count`, and Chinese, where the noun comes first."""
    nouns = _nouns(terms)
    had = any(is_word(term, Role.VERB, "have") or is_word(term, Role.WITHOUT) for term in terms)
    if had and nouns[-1:] != [SUBJECTS]:
        return SUBJECTS if is_share else None
    return nouns[-1] if nouns and nouns[-1] != "cases" else None


def require_one_event(reading: Reading) -> None:
    """`subjects with headache and nausea` asks about two records of each subject."""
    clauses: list[list[Term]] = [[]]
    for term in reading.terms:
        if is_word(term, Role.VERB, "have", "with", "who") or is_word(
            term, Role.JOIN, "and", "comma"
        ):
            clauses.append([])
        elif is_word(term, Role.WITHOUT):
            if any(of_record(earlier) for clause in clauses for earlier in clause):
                raise NotUnderstood("events")
        elif not is_word(term, Role.NOUN, RECORDS):
            clauses[-1].append(term)
    listed = any(c.split and c.name in TOPICS for c in reading.conditions)
    if listed or sum(any(map(_is_event, clause)) for clause in clauses) > 1:
        raise NotUnderstood("events")


def require_own_records(reading: Reading) -> None:
    """`events of subjects who had a headache` are all of their events, not their headaches."""
    terms = reading.terms
    for at, term in enumerate(terms):
        is_people = is_word(term, Role.NOUN, SUBJECTS) or getattr(term, "name", "") == "SEX"
        rest = list(takewhile(lambda t: not is_word(t, Role.SCOPE), terms[at + 1 :]))
        beside = [neighbour(terms, at - 1)] if is_word(term, Role.NOUN) else []
        beside += rest if is_word(neighbour(rest, 0), Role.VERB, "with", "who", "have") else []
        picks = [t for t in beside if isinstance(t, Condition) and not t.of_subject]
        if is_people and any(not c.name.startswith(("BASE", "BNRIND")) for c in picks):
            raise NotUnderstood("events")
    if (denial := reading.place(Role.WITHOUT)) is not None:
        raise NotUnderstood("placed", text_of(terms[denial]))


def _is_event(term: Term) -> bool:
    named = isinstance(term, Condition) and term.name in TOPICS and not term.explicit
    return named or is_word(term, Role.DOMAIN)


def split_share(reading: Reading, unit: str) -> tuple[list[Condition], list[Condition]]:
    """The conditions of a percentage's numerator alone, and those of its denominator."""
    terms = reading.terms
    places = [at for at, term in enumerate(terms) if isinstance(term, Condition)]
    marker = _predicate(terms)
    events = [at for at, t in enumerate(terms) if unit == SUBJECTS and _is_had(t, reading)]
    said = [at for at in places if at >= marker] if marker is not None else places
    part = [at for at in said if not is_scoped(terms, at)]
    if marker is None:
        part = _unmarked(terms, part, events)
    elif any(at < marker for at in events):
        raise NotUnderstood("share")
    if (
        not part
        and not events
        and (marker is not None or (len(places) == 1 and not _is_spread(reading)))
    ):
        part = said[:1]
    if marker is None and any(is_word(t, Role.SCOPE_END) for at in events for t in terms[at:]):
        raise NotUnderstood("share")
    conditions = [(at in part or at in events, terms[at]) for at in places]
    return (
        [c for inside, c in conditions if inside and isinstance(c, Condition)],
        [c for inside, c in conditions if not inside and isinstance(c, Condition)],
    )


def _is_had(term: Term, reading: Reading) -> bool:
    other_dataset = is_word(term, Role.DATASET) and reading.place(Role.WITHOUT) is not None
    return reading.vocabulary.name != "adsl" and (of_record(term) or other_dataset)


def _is_spread(reading: Reading) -> bool:
    return bool(reading.by or reading.fields)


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
        is_verb = isinstance(term, Condition) and term.is_outcome and not is_scoped(terms, at)
        if (
            (
                is_verb
                and not (is_word(last, Role.VERB) or is_word(neighbour(terms, at + 1), Role.NOUN))
            )
            or is_word(term, Role.VERB, "be", "have", "who")
            or is_word(term, Role.WITHOUT)
        ):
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
    settings = f"{TREATMENTS}|{POPULATIONS}"
    part = later or [at for at in places if not re.fullmatch(settings, text_of(terms[at]))]
    joined = all(is_word(terms[at - 1], Role.JOIN, "and") for at in part[1:])
    if not part or not joined:
        raise NotUnderstood("share")
    return part
