"""From terms to a reading: which are joined, and which group the answer."""

from dataclasses import replace

from clinic.toolbox.mock.parse.doubts import doubts
from clinic.toolbox.mock.parse.idioms import resolved
from clinic.toolbox.mock.parse.negations import with_exceptions, with_negations
from clinic.toolbox.mock.parse.reading import Reading
from clinic.toolbox.mock.parse.scanner import scan
from clinic.toolbox.mock.words.terms import (
    DEATHS,
    REASONS,
    Condition,
    Field,
    NotUnderstood,
    Role,
    Term,
    Word,
    is_by,
    is_word,
    neighbour,
    of_record,
    text_of,
)
from clinic.toolbox.mock.words.vocabulary import Vocabulary


def read(text: str, vocabulary: Vocabulary) -> Reading:
    terms = _reasons(_pooled(_lists(resolved(scan(text, vocabulary), vocabulary))))
    terms = with_negations(with_exceptions(_alternatives(terms)))
    reading = _ranked(_grouped(_flags_as_groups(terms), Reading(vocabulary, [], text=text)))
    for problem in doubts(reading):
        raise problem
    return reading


def _lists(terms: list[Term]) -> list[Term]:
    """Values of one variable: `mild or moderate`, `placebo versus high dose`."""
    result: list[Term] = []
    for term in terms:
        at = len(result)
        while is_word(neighbour(result, at - 1), Role.JOIN) or _is_padding(result, at - 1):
            at -= 1
        joins = {t.kind for t in result[at:] if isinstance(t, Word) and t.role is Role.JOIN}
        first = neighbour(result, at - 1)
        if joins and isinstance(term, Condition) and isinstance(first, Condition):
            if first.name != term.name:
                first, second = first.as_visit or first, term.as_visit or term
            else:
                second = term
            if first.name == second.name and first.values and second.values:
                values = tuple(dict.fromkeys(first.values + second.values))
                whole = Condition.among(first.fields[0], values, first.explicit)
                nouns = [t for t in result[at:] if is_word(t, Role.NOUN) or is_word(t, Role.DOMAIN)]
                each = any(text_of(t) == "both" for t in result[at:])
                result[at - 1 :] = [replace(whole, split="or" not in joins, each=each), *nouns]
                continue
        result.append(term)
    return result


def _is_padding(terms: list[Term], at: int) -> bool:
    """What may be said twice in a list: `in placebo and in high dose`, `men and women`."""
    term = neighbour(terms, at)
    if is_word(term, Role.SCOPE):
        return is_word(neighbour(terms, at - 1), Role.JOIN)
    is_noun = is_word(term, Role.NOUN) or is_word(term, Role.DOMAIN)
    return is_noun and is_word(neighbour(terms, at + 1), Role.JOIN)


def _pooled(terms: list[Term]) -> list[Term]:
    rest = [term for term in terms if not is_word(term, Role.POOLED)]
    if len(rest) == len(terms):
        return terms
    return [replace(term, split=False) if isinstance(term, Condition) else term for term in rest]


def _reasons(terms: list[Term]) -> list[Term]:
    """`discontinued due to an AE` is one thing that a subject did."""
    result: list[Term] = []
    for term in terms:
        pair = [t for t in (neighbour(result, len(result) - 1), term) if isinstance(t, Condition)]
        left = next((c for c in pair if c.is_outcome and not c.explicit), None)
        reason = next((c for c in pair if c.name in REASONS and not c.is_outcome), None)
        if left is None or reason is None or reason.split:
            result.append(term)
        elif left.name in DEATHS:
            raise NotUnderstood("cause", left.fields[0].label)
        else:
            result[-1] = Condition(f"{left.text} and {reason.text}", left.fields + reason.fields)
    return result


def _alternatives(terms: list[Term]) -> list[Term]:
    """`or` between conditions. Words have no parentheses, so only a plain case is read."""
    while any(is_word(term, Role.JOIN, "or") for term in terms):
        at = next(i for i, term in enumerate(terms) if is_word(term, Role.JOIN, "or"))
        end = at + 1 + is_word(neighbour(terms, at + 1), Role.VERB)
        left, right = neighbour(terms, at - 1), neighbour(terms, end)
        if not (isinstance(left, Condition) and isinstance(right, Condition)):
            raise NotUnderstood("or")
        beside = (neighbour(terms, at - 2), neighbour(terms, end + 1))
        others = [
            i for i, t in enumerate(terms) if isinstance(t, Condition) and i not in (at - 1, end)
        ]
        loose = any(
            not is_scoped(terms, i) and of_record(terms[i]) == of_record(left) for i in others
        )
        joined = any(is_word(t, Role.NOT) or is_word(t, Role.JOIN, "and", "comma") for t in beside)
        # In `had an AE on placebo or were female`, the second need have had none.
        joined |= end > at + 1 and left.of_subject and any(map(of_record, terms[:at]))
        if left.of_subject != right.of_subject or joined or (loose and left.name != right.name):
            raise NotUnderstood("or")
        either = Condition(f"({left.text} or {right.text})", left.fields + right.fields)
        terms = [*terms[: at - 1], either, *terms[end + 1 :]]
    return terms


def is_scoped(terms: list[Term], at: int) -> bool:
    """Whether a condition sets the scene, as those after `among` or before 中 do."""
    if any(is_word(term, Role.SCOPE_END) for term in terms[at:]):
        return True
    while isinstance(last := neighbour(terms, at - 1), Condition) or is_word(last, Role.NOUN):
        at -= 1
    return is_word(last, Role.SCOPE)


def _flags_as_groups(terms: list[Term]) -> list[Term]:
    """After `by`, the safety population is the flag and not those who have it."""
    return [
        term.fields[0]
        if isinstance(term, Condition)
        and term.values == ("Y",)
        and not term.explicit
        and is_word(neighbour(terms, at - 1), Role.BY)
        and not of_record(neighbour(terms, at + 1))
        else term
        for at, term in enumerate(terms)
    ]


def _grouped(terms: list[Term], reading: Reading) -> Reading:
    for at, term in enumerate(terms):
        following = neighbour(terms, at + 1)
        if isinstance(term, Field) and is_by(terms, at) and not _is_measured(terms, at):
            reading.by.append(term)
        elif is_word(term, Role.BY) and is_word(following, Role.NOUN, "subjects"):
            is_each = text_of(term).lower() != "across"
            reading.by += filter(None, [reading.vocabulary.field("USUBJID") if is_each else None])
        elif is_word(term, Role.BY) and not isinstance(following, Field):
            if not (isinstance(following, Condition) and following.split):
                raise NotUnderstood("placed", text_of(term))
        elif not (is_word(term, Role.BY) or _belongs_to_by(terms, at)):
            reading.terms.append(term)
    # `select TRT01P, count(*) ... group by TRT01P`
    if "count" in reading.asks:
        reading.terms = [term for term in reading.terms if term not in reading.by]
    return reading


def _ranked(reading: Reading) -> Reading:
    """`which arm has the highest mean age` is the mean age by arm, in order."""
    terms, at = reading.terms, reading.place(Role.ASK, "list")
    group = None if at is None else neighbour(terms, at + 1)
    extremes = [
        t for t in terms if isinstance(t, Word) and is_word(t, Role.STATISTIC, "min", "max")
    ]
    if at is None or not isinstance(group, Field) or group.is_number or len(extremes) != 1:
        return reading
    if group.name == "USUBJID" or reading.by:
        return reading
    is_measure = len(reading.kinds(Role.STATISTIC)) > 1 or reading.asks & {"percent", "incidence"}
    rest = terms[at + 2 + is_word(neighbour(terms, at + 2), Role.VERB, "have") :]
    kept = [term for term in (*terms[:at], *rest) if not (is_measure and term is extremes[0])]
    order = "highest" if extremes[0].kind == "max" else "lowest"
    return replace(reading, terms=kept, by=[group], order=order)


def _belongs_to_by(terms: list[Term], at: int) -> bool:
    if is_word(terms[at], Role.NOUN, "subjects"):
        return is_word(neighbour(terms, at - 1), Role.BY)
    return is_word(terms[at], Role.JOIN) and is_by(terms, at)


def _is_measured(terms: list[Term], at: int) -> bool:
    """The age of 各组年龄 or of `by sex, age`: a number straight after the last grouping."""
    term, last = terms[at], neighbour(terms, at - 1)
    follows = isinstance(last, Field) or is_word(last, Role.JOIN, "comma")
    others = [t for t in terms[:at] if isinstance(t, Field) and t.is_number]
    return (
        isinstance(term, Field)
        and term.is_number
        and follows
        and not others
        and not (term.name.endswith(("N", "NUM")) and term.name != "ADURN")
    )
