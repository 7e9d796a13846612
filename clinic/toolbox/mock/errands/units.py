"""Whether a question counts subjects or records."""

from itertools import takewhile

from clinic.toolbox.mock.parse.reading import Reading
from clinic.toolbox.mock.words.terms import Condition, Role, Term, Word, is_word, neighbour

SUBJECTS, RECORDS = "subjects", "records"

_COUNTING = ("count", "percent", "top", "bottom", "frequency", "list", "show")


def unit_of(reading: Reading) -> str | None:
    """What is counted: the noun at the head of `how many ...`. None leaves both to be shown."""
    terms = reading.terms
    if "incidence" in reading.asks:
        return SUBJECTS
    asked = [at for at, term in enumerate(terms) if is_word(term, Role.ASK, *_COUNTING)]
    counted = [at for at in asked if is_word(terms[at], Role.ASK, "count", "percent", "top")]
    start = (counted or asked or [-1])[0] + 1
    # `number and percentage of`
    while start and is_word(neighbour(terms, start), Role.JOIN) and start + 1 in counted:
        start += 2
    is_scoped = start and is_word(neighbour(terms, start), Role.SCOPE) and _is_share(reading)
    after = terms[start + bool(is_scoped) :]
    head = list(takewhile(_is_in_head, after))
    following = after[len(head) :]
    if nouns := _nouns(head):
        others = _nouns(list(takewhile(_is_in_head, following[1:])))
        both = is_word(neighbour(following, 0), Role.JOIN) and others and others[-1] != nouns[-1]
        if nouns[-1] == "cases":
            return SUBJECTS if _nouns(terms[:start])[-1:] == [SUBJECTS] else None
        return None if both else nouns[-1]
    conditions = [term for term in head if isinstance(term, Condition)]
    if conditions and all(condition.of_subject for condition in conditions):
        return SUBJECTS if not _nouns(terms[:start]) else _nouns(terms[:start])[-1]
    if conditions and _is_share(reading) and is_word(neighbour(following, 0), Role.VERB, "be"):
        # `what percent of headaches were severe`
        return _unit_before(terms[:start], False) or RECORDS
    if not conditions and is_word(neighbour(following, 0), Role.VERB, "have"):
        return SUBJECTS
    return _unit_before(terms[:start], _is_share(reading))


def counted_unit(reading: Reading, unit: str | None) -> str | None:
    """Where only one unit makes sense, it need not be said."""
    if unit or "USUBJID" not in reading.vocabulary.dataset:
        return unit or RECORDS
    return (
        SUBJECTS if reading.vocabulary.name == "adsl" and "duplicates" not in reading.asks else None
    )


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
