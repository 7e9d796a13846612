"""Subjects picked by their records: `who had no AE`, `with both headache and nausea`.

Each such clause becomes a condition on the subject: `records(ADAE, ...) = 0`.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from clinic.toolbox.mock.parse.doubts import require_one_record
from clinic.toolbox.mock.parse.reading import Reading
from clinic.toolbox.mock.words.terms import (
    TALLY,
    VISITS,
    Condition,
    Field,
    NotUnderstood,
    Role,
    Term,
    Word,
    is_topic,
    is_word,
    names_parameter,
    neighbour,
    of_record,
)
from clinic.toolbox.mock.words.vocabulary import Vocabulary


def with_cohorts(reading: Reading, always: bool = False) -> Reading:
    """A lone `who had X` stays a filter on the records, unless `always`. What cannot be told
    apart is left as it is, for `require_one_event` and `require_own_records` to refuse."""
    terms, vocabulary = reading.terms, reading.vocabulary
    if vocabulary.name == "adsl" or vocabulary.adsl is None:
        return reading
    runs = _runs(terms)
    clauses = [run for run in runs if _is_clause(terms, run, runs)]
    each = any(condition.each and of_record(condition) for condition in reading.conditions)
    is_needed = always or each or reading.kinds(Role.WITHOUT) or reading.kinds(Role.TIMES)
    if not clauses or not (is_needed or len(runs) > 1):
        return reading
    own = [field for field in (*reading.fields, *reading.by) if field.twin is None]
    has_head = len(clauses) < len(runs)
    if has_head and not all(_stands_apart(terms, clause, runs) for clause in clauses):
        return reading
    if (own and not has_head) or (len(clauses) > 1 and _may_spread(terms, clauses)):
        raise NotUnderstood("events")
    terms = list(terms)
    for clause in reversed(clauses):
        denied = is_word(neighbour(terms, clause.start - 1), Role.WITHOUT)
        said = _tallies(vocabulary.name, terms[clause.start : clause.stop], denied)
        terms[clause.start - denied : clause.stop] = [Word(Role.VERB, "have")] * denied + said
    reading = replace(reading, terms=terms)
    return reading if has_head else in_adsl(reading)


def of_subjects(reading: Reading) -> Reading:
    """On ADSL, where a subject has one row, if it can be put so."""
    reading, vocabulary = with_cohorts(reading, always=True), reading.vocabulary
    is_moved = reading.vocabulary.name == "adsl"
    if is_moved or vocabulary.adsl is None or any(map(of_record, reading.terms)):
        return reading
    return in_adsl(replace(reading, terms=[*reading.terms, *_tallies(vocabulary.name, [], False)]))


def tally(dataset: str, conditions: Sequence[Condition]) -> str:
    require_one_record(list(conditions))
    where = " and ".join(dict.fromkeys(condition.text for condition in conditions))
    return f"records({', '.join(filter(None, (dataset.upper(), where)))})"


def in_adsl(reading: Reading) -> Reading:
    """The same reading, which speaks only of subjects, with ADSL's variables."""
    adsl = Vocabulary(reading.vocabulary.workspace, "adsl")

    def twin(field: Field) -> Field:
        return adsl.field(field.twin or "") or field

    def moved(term: Term) -> Term:
        if isinstance(term, Condition):
            return replace(term, text=term.in_adsl(), fields=tuple(map(twin, term.fields)))
        return twin(term) if isinstance(term, Field) else term

    terms, by = list(map(moved, reading.terms)), list(map(twin, reading.by))
    return replace(reading, vocabulary=adsl, terms=terms, by=by)


def require_one_event(reading: Reading) -> None:
    """Where subjects are counted by a filter on records, it has to be of one record."""
    if sum(any(map(_is_event, reading.terms[r.start : r.stop])) for r in _runs(reading.terms)) > 1:
        raise NotUnderstood("events")


def require_own_records(reading: Reading) -> None:
    """`the durations of subjects who had a headache` may be of all of their events."""
    terms = reading.terms
    for at, term in enumerate(terms):
        rest = list(takewhile(_is_in_clause, terms[at + 1 :]))
        beside = [neighbour(terms, at - 1)] if is_word(term, Role.NOUN) else []
        beside += rest if is_word(neighbour(rest, 0), Role.VERB, "with", "who", "have") else []
        picks = [t for t in beside if isinstance(t, Condition) and not t.of_subject]
        if _is_people(term) and any(not c.name.startswith(("BASE", "BNRIND")) for c in picks):
            raise NotUnderstood("events")


def _is_in_clause(term: Term) -> bool:
    return not (is_word(term, Role.SCOPE) or is_word(term, Role.ASK, "count"))


def _runs(terms: list[Term]) -> list[range]:
    """The stretches of terms that each speak of one kind of record."""
    runs: list[range] = []
    for at, term in enumerate(terms):
        denied = is_word(term, Role.DATASET) and is_word(neighbour(terms, at - 1), Role.WITHOUT)
        if not (of_record(term) or is_word(term, Role.TIMES) or denied):
            continue
        if runs and _continues(terms, runs[-1], at):
            runs[-1] = range(runs[-1].start, at + 1)
        else:
            runs.append(range(at, at + 1))
    return runs


def _continues(terms: list[Term], run: range, at: int) -> bool:
    """`an AE that was serious` is one record, and `an AE and a headache` are two."""
    links = terms[run.stop : at]
    if all(is_word(t, Role.SCOPE) or is_word(t, Role.VERB, "be", "occur") for t in links):
        return True
    if not all(is_word(t, Role.JOIN) or is_word(t, Role.VERB) for t in links):
        return False
    ahead = takewhile(of_record, terms[at:])
    return not (any(map(_is_event, terms[run.start : run.stop])) and any(map(_is_event, ahead)))


def _is_event(term: Term) -> bool:
    named = isinstance(term, Condition) and is_topic(term) and not term.explicit
    return named or is_word(term, Role.DOMAIN) or names_parameter(term)


def _is_people(term: Term | None) -> bool:
    is_sex = isinstance(term, Condition) and term.name == "SEX"
    return is_sex or is_word(term, Role.NOUN, "subjects")


def _is_clause(terms: list[Term], run: range, runs: list[range]) -> bool:
    """Whether a run says what subjects had, and not which records are asked about."""
    last, following = neighbour(terms, run.start - 1), neighbour(terms, run.stop)
    if is_word(last, Role.WITHOUT) or is_word(following, Role.NOUN, "subjects"):
        return True
    if is_word(last, Role.JOIN):
        earlier = [other for other in runs if other.stop == run.start - 1]
        return any(_is_clause(terms, other, runs) for other in earlier)
    return is_word(last, Role.VERB, "have", "with")


def _stands_apart(terms: list[Term], clause: range, runs: list[range]) -> bool:
    """Beside records that are asked about, a clause must name its own, and be said of people."""
    opener = clause.start - 1
    opener -= is_word(neighbour(terms, opener - 1), Role.VERB, "who")
    is_relative = not is_word(neighbour(terms, opener), Role.VERB, "have")
    is_before = is_word(neighbour(terms, clause.stop), Role.NOUN, "subjects")
    is_after = is_relative and _is_people(neighbour(terms, opener - 1)) and clause == runs[-1]
    return any(map(_is_event, terms[clause.start : clause.stop])) and (is_before or is_after)


def _may_spread(terms: list[Term], clauses: list[range]) -> bool:
    """The `severe` of `severe headache and nausea` may be said of both, and so may a visit."""
    parts = [terms[clause.start : clause.stop] for clause in clauses]
    conditions = [[term for term in part if isinstance(term, Condition)] for part in parts]
    timed = {any(c.name in (*VISITS, "ABLFL", "ADT", "ASTDT") for c in part) for part in conditions}
    sizes = {len(part) > 1 for part in conditions if any(map(is_topic, part))}
    return len(timed) > 1 or len(sizes) > 1


def _tallies(dataset: str, clause: list[Term], denied: bool) -> list[Term]:
    conditions = [term for term in clause if isinstance(term, Condition)]
    times = [term.kind for term in clause if isinstance(term, Word) and term.role is Role.TIMES]
    listed = [condition for condition in conditions if condition.split]
    if len(times) + denied > 1 or len(listed) > 1 or (listed and (denied or not listed[0].each)):
        raise NotUnderstood("events")
    test = "= 0" if denied else times[0] if times else ">= 1"
    kinds = [conditions]
    if listed:
        picks = (Condition.among(listed[0].fields[0], (value,)) for value in listed[0].values)
        kinds = [[pick if c is listed[0] else c for c in conditions] for pick in picks]
    text = " and ".join(f"{tally(dataset, kind)} {test}" for kind in kinds)
    return [Condition(text, (TALLY,), explicit=True)]
