"""What a negation denies: a condition, or that a subject has such a record at all."""

import re

from clinic.toolbox.mock.words.terms import (
    Condition,
    Field,
    NotUnderstood,
    Role,
    Term,
    Word,
    is_topic,
    is_word,
    neighbour,
    of_record,
    text_of,
)


def with_negations(terms: list[Term]) -> list[Term]:
    """What is left of WITHOUT afterwards denies that a subject has such records."""
    result, rest = list[Term](), list(terms)
    while rest:
        term = rest.pop(0)
        if is_word(term, Role.NOT, "after"):
            result[-1:] = [_last_negated(term, result)]
        elif is_word(term, Role.NOT) or is_word(term, Role.WITHOUT):
            links = []
            while rest and (is_word(rest[0], Role.SCOPE) or is_word(rest[0], Role.VERB)):
                links.append(rest.pop(0))
            if _denies_records(term, result, links, rest):
                result.append(Word(Role.WITHOUT, text=text_of(term)))
            else:
                result += [*links, _next_negated(term, rest)]
                del rest[0]
        else:
            result.append(term)
    return result


def _denies_records(word: Term, before: list[Term], links: list[Term], rest: list[Term]) -> bool:
    target, last = neighbour(rest, 0), neighbour(before, len(before) - 1)
    if not of_record(target):
        return is_word(target, Role.DATASET)
    if text_of(word).lower() == "neither" and is_word(last, Role.VERB, "be"):
        return False
    of_people = any(is_word(term, Role.NOUN, "subjects") for term in (*before, *rest))
    # `had a headache but not nausea`
    is_second = is_topic(target) and is_word(last, Role.JOIN) and of_people
    has = any(is_word(link, Role.VERB, "have") for link in links)
    return is_second or has or is_word(word, Role.WITHOUT)


def _next_negated(word: Term, rest: list[Term]) -> Condition:
    """`excluding white women` is not `not white` and `women`."""
    target = neighbour(rest, 0)
    is_short = re.fullmatch("(?i)not?|non|never|非|不是?|未|没有", text_of(word))
    following = neighbour(rest, 1 + is_word(neighbour(rest, 1), Role.JOIN, "and"))
    if not isinstance(target, Condition) or (isinstance(following, Condition) and not is_short):
        raise NotUnderstood("placed", text_of(word))
    return target.negated()


def _last_negated(word: Term, before: list[Term]) -> Condition:
    """安慰剂组以外."""
    last, earlier = (neighbour(before, len(before) - back) for back in (1, 2))
    if not isinstance(last, Condition) or isinstance(earlier, Condition):
        raise NotUnderstood("placed", text_of(word))
    return last.negated()


def with_exceptions(terms: list[Term]) -> list[Term]:
    """`are all subjects over 50?` is answered by the number who are not."""
    if not any(is_word(term, Role.ASK, "all") for term in terms):
        return terms
    terms = [Word(Role.ASK, "count", "all") if is_word(t, Role.ASK, "all") else t for t in terms]
    verbs = [at for at, term in enumerate(terms) if is_word(term, Role.VERB, "have")]
    of_people = any(is_word(term, Role.NOUN, "subjects") for term in terms)
    if verbs and of_people and all(map(of_record, terms[verbs[0] + 1 :])):
        return [*terms[: verbs[0]], Word(Role.WITHOUT, text="all"), *terms[verbs[0] + 1 :]]
    terms = terms[:-1] if is_word(terms[-1], Role.SCOPE_END) else terms
    if is_word(terms[-1], Role.DATASET) and is_word(terms[-2], Role.SCOPE):
        terms = [*terms[-2:], *terms[:-2]]
    last, before = terms[-1], neighbour(terms, len(terms) - 2)
    if isinstance(last, Field) and is_word(before, Role.VERB, "have"):
        last = Condition.presence(last, "present")
    denied = any(is_word(term, Role.NOT) or is_word(term, Role.WITHOUT) for term in terms)
    if not isinstance(last, Condition) or denied or is_word(before, Role.JOIN):
        raise NotUnderstood("placed", "all")
    return [*terms[:-1], last.negated()]
