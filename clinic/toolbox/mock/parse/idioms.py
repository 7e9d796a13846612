"""Words whose meaning depends on their neighbours."""

import re
from dataclasses import replace

from clinic.toolbox.mock.parse.presences import with_presences
from clinic.toolbox.mock.words.terms import (
    CHANGES,
    DEATHS,
    REASONS,
    TALLY,
    TREATMENTS,
    Condition,
    Field,
    NotUnderstood,
    Role,
    Term,
    Word,
    is_word,
    neighbour,
    text_of,
)
from clinic.toolbox.mock.words.vocabulary import Vocabulary


def resolved(terms: list[Term], vocabulary: Vocabulary) -> list[Term]:
    terms = _other_datasets(_different(_number_of(_paddings(terms))), vocabulary)
    terms = with_presences(_baselines(terms, vocabulary), vocabulary)
    return _both(_first_subject(_why(_absorbed(terms), vocabulary)))


def _paddings(terms: list[Term]) -> list[Term]:
    """`ALT values` is ALT, but `how many values` are records and `values of RACE` its levels."""
    fields = [term for term in terms if isinstance(term, Field)]
    is_plain = not any(isinstance(t, Condition) or is_word(t, Role.PRESENCE) for t in terms)
    of_levels = is_plain and len(fields) == 1 and not fields[0].is_number
    of_levels &= not any(is_word(term, Role.STATISTIC) or is_word(term, Role.BY) for term in terms)
    result: list[Term] = []
    for at, term in enumerate(terms):
        last, following = neighbour(terms, at - 1), neighbour(terms, at + 1)
        if not is_word(term, Role.PADDING):
            result.append(term)
        elif of_levels and is_word(term, Role.PADDING, "value", "level") and last != fields[0]:
            result.append(Word(Role.ASK, "levels", text_of(term)))
        elif is_word(last, Role.ASK, "count", "list", "percent") and not _is_noun(following):
            if not is_word(term, Role.PADDING, "value"):
                raise NotUnderstood("placed", text_of(term))
            result.append(Word(Role.NOUN, "records", text_of(term)))
        elif is_word(term, Role.PADDING, "level", "other") and not _is_said_of(terms, at):
            # `the test group` is some group, and not all subjects.
            raise NotUnderstood("placed", text_of(term))
    return result


def _is_said_of(terms: list[Term], at: int) -> bool:
    before = next((t for t in reversed(terms[:at]) if not is_word(t, Role.PADDING)), None)
    after = neighbour(terms, at + 1)
    is_named = any(isinstance(term, Field | Condition) for term in (before, after))
    return is_named or is_word(before, Role.DOMAIN)


def _is_noun(term: Term | None) -> bool:
    return isinstance(term, Field | Condition) or is_word(term, Role.NOUN)


def _number_of(terms: list[Term]) -> list[Term]:
    """The `number of days on treatment` is that variable, and the `count of AGE` its n."""
    result: list[Term] = []
    for term in terms:
        last = neighbour(result, len(result) - 1)
        if isinstance(term, Field) and term.is_number and is_word(last, Role.ASK, "count"):
            if re.match("(?i)(days|months|years) ", term.said):
                result.pop()
            elif term.said == term.name and term is terms[-1] and len(result) == 1:
                result[-1] = Word(Role.STATISTIC, "n", "count")
        result.append(term)
    return result


def _different(terms: list[Term]) -> list[Term]:
    """`mean age in the different arms` is by arm, and `how many different arms` counts them."""
    measures = any(is_word(t, Role.STATISTIC) or is_word(t, Role.ASK, "percent") for t in terms)
    counts = any(is_word(t, Role.ASK, "count") for t in terms) and any(map(_is_counted, terms))
    return [
        Word(Role.BY, text=text_of(term))
        if text_of(term).lower() in ("different", "不同", "不同的")
        and (measures or counts)
        and isinstance(neighbour(terms, at + 1), Field)
        and not is_word(neighbour(terms, at - 1), Role.ASK, "count")
        and not any(map(_is_counted, terms[:at] if not text_of(term).isascii() else ()))
        else term
        for at, term in enumerate(terms)
    ]


def _is_counted(term: Term) -> bool:
    return is_word(term, Role.NOUN) or is_word(term, Role.DOMAIN)


def _other_datasets(terms: list[Term], vocabulary: Vocabulary) -> list[Term]:
    """Said of this dataset's subjects, `in ADSL` or `in ADAE` is a condition."""
    subject = vocabulary.field("USUBJID")
    named = [term for term in terms if isinstance(term, Word) and term.role is Role.DATASET]
    if subject is None or len(named) < 2:
        return terms

    def meant(term: Term) -> Term:
        if not isinstance(term, Word) or term not in named or term.kind == vocabulary.name:
            return term
        if term.kind != "adsl":
            return Condition(f"records({term.kind.upper()}) >= 1", (TALLY,), explicit=True)
        # Named first, ADSL only says who there is.
        known = Field(replace(subject.variable, name="ADSL.USUBJID"), subject.label, None)
        return Condition.presence(known, "present") if term is named[-1] else term

    return list(map(meant, terms))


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


def _absorbed(terms: list[Term]) -> list[Term]:
    """The `arm` of `placebo arm`, and of `randomized to each arm`, says nothing more."""
    result: list[Term] = []
    for term in terms:
        last, earlier = neighbour(result, len(result) - 1), neighbour(result, len(result) - 2)
        if isinstance(term, Field) and isinstance(last, Condition) and last.values:
            if term.name == last.name or {term.name, last.name} <= {"PARAM", "PARAMCD"}:
                result[-1] = replace(last, explicit=last.explicit or last.name in REASONS)
                continue
            if _is_treatment(term) and _is_treatment(last):
                # Only `placebo actual arm` says which of the treatment variables is meant.
                result[-1] = last if last.explicit else Condition.among(term, last.values)
                continue
        repeats = _is_treatment(earlier) and _is_treatment(term) and not text_of(term).isupper()
        if repeats and isinstance(earlier, Field) and last and is_word(last, Role.BY):
            result[-2:] = [last, earlier]
        else:
            result.append(term)
    return result


def _is_treatment(term: Term | None) -> bool:
    return isinstance(term, Field | Condition) and bool(re.fullmatch(TREATMENTS, term.name))


def _why(terms: list[Term], vocabulary: Vocabulary) -> list[Term]:
    """Of those who left the study, `why` asks for the reason."""
    left = any(isinstance(t, Condition) and t.is_outcome and t.name not in DEATHS for t in terms)
    reason = vocabulary.first(*REASONS) if left else None
    return [reason if reason and is_word(term, Role.ASK, "why") else term for term in terms]


def _first_subject(terms: list[Term]) -> list[Term]:
    """`when was the first subject dosed` asks for the earliest date."""
    match terms[-3:]:
        case [Word(Role.STATISTIC, "first" | "last") as end, Word(Role.NOUN), Condition() as done]:
            if done.fields[0].variable.kind and done.text == f"not missing({done.name})":
                return [*terms[:-3], end, done.fields[0]]
    return terms


def _both(terms: list[Term]) -> list[Term]:
    """`both` makes the next `and` narrow one count. With none to follow, it is itself `and`."""
    result, is_open = list[Term](), False
    for at, term in enumerate(terms):
        if is_word(term, Role.BOTH):
            is_open = any(is_word(later, Role.JOIN, "and") for later in terms[at:])
            if not is_open and text_of(term).isascii():
                raise NotUnderstood("placed", text_of(term))
            if not is_open:
                result.append(Word(Role.JOIN, "and", "both"))
        elif is_open and is_word(term, Role.JOIN, "and"):
            result.append(Word(Role.JOIN, "and", "both"))
            is_open = False
        else:
            result.append(term)
    return result
