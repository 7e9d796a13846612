"""From terms to a reading: which are joined, which are negated, and which group the answer."""

import re
from dataclasses import replace

from clinic.toolbox.mock.doubts import doubts
from clinic.toolbox.mock.reading import Reading
from clinic.toolbox.mock.scanner import scan
from clinic.toolbox.mock.terms import (
    CHANGES,
    PARAMETERS,
    TREATMENTS,
    Condition,
    Field,
    NotUnderstood,
    Role,
    Term,
    Word,
    is_word,
    neighbour,
    of_record,
    text_of,
)
from clinic.toolbox.mock.vocabulary import Vocabulary


def read(text: str, vocabulary: Vocabulary) -> Reading:
    terms = _baselines(scan(text, vocabulary), vocabulary)
    terms = _absorbed(_presences(terms, vocabulary))
    terms = _negations(_alternatives(_lists(terms)))
    reading = _grouped(_flags_as_groups(terms), Reading(vocabulary, [], text=text))
    for problem in doubts(reading):
        raise problem
    return reading


def _baselines(terms: list[Term], vocabulary: Vocabulary) -> list[Term]:
    """`baseline` picks records where there are baseline records, and is else said of ADSL."""
    named = [f for t in terms for f in (t.fields if isinstance(t, Condition) else [t])]
    fields = [f for f in named if isinstance(f, Field)]
    record = vocabulary.concept("ABLFL=Y; AVISIT=BASELINE")
    visit = vocabulary.concept("AVISIT=BASELINE")
    result: list[Term] = []
    for at, term in enumerate(terms):
        following = neighbour(terms, at + 1)
        if is_word(term, Role.SINCE) and any(f.name in CHANGES for f in fields):
            continue
        if not is_word(term, Role.BASELINE):
            result.append(term)
        elif _is_baseline(following) or (record is None and any(map(_is_baseline, fields))):
            continue
        elif isinstance(record, Condition):
            result.append(replace(record, as_visit=visit if isinstance(visit, Condition) else None))
        else:
            raise NotUnderstood("absent", text_of(term), weight=1)
    return result


def _is_baseline(term: Term | None) -> bool:
    subject = term.fields[0] if isinstance(term, Condition) else term
    if not isinstance(subject, Field):
        return False
    known = re.fullmatch(r"\w+BL(GR\d)?|AGE\w*|SEX|RACE|MMSETOT|BASE", subject.name)
    return bool(known) or (subject.label.startswith("Baseline ") and subject.name != "ABLFL")


def _presences(terms: list[Term], vocabulary: Vocabulary) -> list[Term]:
    """`missing BMI`, `no end date`, and a flag that stands alone for its `Y`."""
    result: list[Term] = []
    for term in terms:
        last = neighbour(result, len(result) - 1)
        if isinstance(term, Field) and (
            is_word(last, Role.PRESENCE) or is_word(last, Role.WITHOUT)
        ):
            present = is_word(result.pop(), Role.PRESENCE, "present")
            flag = term.is_flag and is_word(last, Role.WITHOUT)
            term = Condition.among(term, ("Y",)).negated() if flag else _missing(term, present)
        elif isinstance(term, Field) and term.is_flag and _is_predicate(result):
            term = Condition.among(term, ("Y",), explicit=True)
        result.append(term)
    loose = [term for term in result if isinstance(term, Word) and term.role is Role.PRESENCE]
    fields = [t for i, t in enumerate(result) if isinstance(t, Field) and not _is_by(result, i)]
    if not fields and any(isinstance(t, Condition) and t.name in PARAMETERS for t in result):
        fields = list(filter(None, [vocabulary.field("AVAL")]))
    if len(loose) == len(fields) == 1:
        condition = _missing(fields[0], loose[0].kind == "present")
        return [condition if term is loose[0] else term for term in result if term is not fields[0]]
    return result


def _missing(field: Field, present: bool) -> Condition:
    condition = Condition(f"missing({field.name})", (field,), explicit=True)
    return condition.negated() if present else condition


def _is_predicate(before: list[Term]) -> bool:
    """Whether what comes next is said of subjects or records: `subjects with`, `subjects in`."""
    nouns = [at for at, t in enumerate(before) if is_word(t, Role.NOUN) or is_word(t, Role.DOMAIN)]
    links = (Role.VERB, Role.SCOPE, Role.NOT)
    return bool(nouns) and all(
        isinstance(t, Word) and t.role in links for t in before[nouns[-1] + 1 :]
    )


def _is_by(terms: list[Term], at: int) -> bool:
    while isinstance(last := neighbour(terms, at - 1), Field) or is_word(last, Role.JOIN):
        at -= 1
    return is_word(last, Role.BY)


def _absorbed(terms: list[Term]) -> list[Term]:
    """The `arm` of `placebo arm` says nothing more."""
    result: list[Term] = []
    for term in terms:
        last = neighbour(result, len(result) - 1)
        if isinstance(term, Field) and isinstance(last, Condition) and last.values:
            if term.name == last.name or {term.name, last.name} <= {"PARAM", "PARAMCD"}:
                continue
            if re.fullmatch(TREATMENTS, term.name) and re.fullmatch(TREATMENTS, last.name):
                result[-1] = Condition.among(term, last.values)
                continue
        result.append(term)
    return result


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
                result[at - 1 :] = [replace(whole, split="or" not in joins), *nouns]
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


def _negations(terms: list[Term]) -> list[Term]:
    """What is left of WITHOUT afterwards denies that a subject has such records."""
    result, rest = [], list(terms)
    while rest:
        term = rest.pop(0)
        if not (is_word(term, Role.NOT) or is_word(term, Role.WITHOUT)):
            result.append(term)
            continue
        links = []
        while rest and (is_word(rest[0], Role.SCOPE) or is_word(rest[0], Role.VERB)):
            links.append(rest.pop(0))
        target = neighbour(rest, 0)
        has = is_word(term, Role.WITHOUT) or any(is_word(t, Role.VERB, "have") for t in links)
        if is_word(target, Role.DATASET) or (has and of_record(target)):
            result.append(Word(Role.WITHOUT, text=text_of(term)))
        elif isinstance(target, Condition) and not _negates_more(term, rest):
            result += [*links, target.negated()]
            rest.pop(0)
        else:
            raise NotUnderstood("placed", text_of(term))
    return result


def _negates_more(word: Term, rest: list[Term]) -> bool:
    """`excluding white women` is not `not white` and `women`."""
    short = text_of(word).casefold() in (
        "not",
        "non",
        "never",
        "no",
        "非",
        "不",
        "未",
        "不是",
        "没有",
    )
    following = neighbour(rest, 1 + is_word(neighbour(rest, 1), Role.JOIN, "and"))
    return not short and isinstance(following, Condition)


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
        if isinstance(term, Field) and _is_by(terms, at) and not _is_measured(terms, at):
            reading.by.append(term)
        elif is_word(term, Role.BY) and is_word(following, Role.NOUN, "subjects"):
            reading.by += filter(None, [reading.vocabulary.field("USUBJID")])
        elif is_word(term, Role.BY) and not isinstance(following, Field):
            if not (isinstance(following, Condition) and following.split):
                raise NotUnderstood("placed", text_of(term))
        elif not (is_word(term, Role.BY) or _joins_groups(terms, at)):
            reading.terms.append(term)
    return reading


def _joins_groups(terms: list[Term], at: int) -> bool:
    return is_word(terms[at], Role.JOIN) and _is_by(terms, at)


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
