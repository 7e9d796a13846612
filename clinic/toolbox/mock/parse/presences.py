"""Which variable a `missing` or a `no` is said of."""

from clinic.toolbox.mock.words.terms import (
    PARAMETERS,
    VISITS,
    Condition,
    Field,
    Role,
    Term,
    Word,
    is_by,
    is_word,
    neighbour,
    of_record,
)
from clinic.toolbox.mock.words.vocabulary import Vocabulary


def with_presences(terms: list[Term], vocabulary: Vocabulary) -> list[Term]:
    """`missing BMI`, `no end date`, and a flag that stands alone for its `Y`."""
    result: list[Term] = []
    for term in terms:
        last = neighbour(result, len(result) - 1)
        if isinstance(term, Field) and isinstance(last, Word):
            if last.role is Role.WITHOUT and term.is_flag:
                term = Condition.among(term, ("Y",)).negated()
                result.pop()
            elif last.role in (Role.PRESENCE, Role.WITHOUT):
                term = Condition.presence(term, last.kind or "missing")
                result.pop()
            elif kind := _carried_presence(result):
                term = Condition.presence(term, kind)
            elif term.is_flag and _is_predicate(result):
                term = Condition.among(term, ("Y",), explicit=True)
        result.append(term)
    return _loose_presence(result, vocabulary)


def _carried_presence(before: list[Term]) -> str:
    """`missing height or weight`, `non-missing height and weight`."""
    earlier = neighbour(before, len(before) - 2)
    text = earlier.text if isinstance(earlier, Condition) and earlier.explicit else ""
    if text.startswith("missing(") and is_word(before[-1], Role.JOIN, "or"):
        return "missing"
    is_and = is_word(before[-1], Role.JOIN, "and")
    return "present" if text.startswith("not missing(") and is_and else ""


def _loose_presence(terms: list[Term], vocabulary: Vocabulary) -> list[Term]:
    """A `missing` that stands apart is said of the only variable, or of the parameter's value."""
    loose = [term for term in terms if isinstance(term, Word) and term.role is Role.PRESENCE]
    fields = [t for at, t in enumerate(terms) if isinstance(t, Field) and not is_by(terms, at)]
    names = {term.name for term in terms if isinstance(term, Condition)}
    is_implied = not fields and bool(names & {*PARAMETERS})
    fields = list(filter(None, [vocabulary.field("AVAL")])) if is_implied else fields
    if len(loose) != 1 or len(fields) != 1:
        return terms
    of_people = any(is_word(term, Role.NOUN, "subjects") for term in terms)
    # A subject who missed the visit has no record there in which the value could be missing.
    lacks = is_implied and of_people and loose[0].kind == "missing" and names & {*VISITS, "ABLFL"}
    condition = Condition.presence(fields[0], "present" if lacks else loose[0].kind)
    result = [condition if term is loose[0] else term for term in terms if term is not fields[0]]
    if lacks:
        first = next(at for at, term in enumerate(result) if of_record(term))
        result.insert(first, Word(Role.WITHOUT, text=loose[0].text))
    return result


def _is_predicate(before: list[Term]) -> bool:
    """Whether what comes next is said of subjects or records: `subjects with`, `subjects in`."""
    nouns = [at for at, t in enumerate(before) if is_word(t, Role.NOUN) or is_word(t, Role.DOMAIN)]
    links = (Role.VERB, Role.SCOPE, Role.NOT)
    return bool(nouns) and all(
        isinstance(t, Word) and t.role in links for t in before[nouns[-1] + 1 :]
    )
