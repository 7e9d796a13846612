"""Comparisons and numbers whose variable is not named, because the words before imply it."""

from dataclasses import replace

from clinic.toolbox.mock.parse.comparisons import RANGE_MARKS, Comparisons, Found
from clinic.toolbox.mock.parse.cursor import Cursor
from clinic.toolbox.mock.words.atoms import Shape
from clinic.toolbox.mock.words.phrasebook import phrasebook
from clinic.toolbox.mock.words.terms import (
    REASONS,
    TOPICS,
    Condition,
    Field,
    NotUnderstood,
    Role,
    Term,
    Word,
    is_word,
    names_parameter,
    neighbour,
    of_record,
)

#: When it happened, by the variable that says that it did.
_DATES = {
    **dict.fromkeys(("RANDFL", "RANDDT"), ("RANDDT",)),
    **dict.fromkeys(("ENRLFL", "USUBJID"), ("ENRLDT", "RANDDT")),
    **dict.fromkeys(("DTHFL", "DTHDT"), ("DTHDT",)),
    **dict.fromkeys(("EOSSTT", "DISCONFL", "COMPLFL", "DCDECOD"), ("EOSDT", "RFENDT")),
    "TRTSDT": ("TRTSDT",),
}
_MEASURE_WORDS = ("次", "个", "条", "种", "例", "名", "位", "起")


class Implied:
    def __init__(self, cursor: Cursor, comparisons: Comparisons) -> None:
        self.cursor = cursor
        self.vocabulary = cursor.vocabulary
        self.comparisons = comparisons

    def at(self, at: int, before: list[Term]) -> tuple[int, Term] | None:
        """`ALT over 100`, `top 5`, `died in 2013`."""
        if early := self._percentile(at) or self._category(at) or self._unit(at, before):
            return early
        said = [t for t in before if not _is_link(t)]
        joined = bool(said) and is_word(said[-1], Role.JOIN)
        last = neighbour(said, len(said) - 1 - joined) or neighbour(before, len(before) - 1)
        if joined and isinstance(last, Condition) and last.explicit and not last.values:
            # `BMI >= 25 and < 30`
            plain = len(last.fields) == 1 and not self._is_age(at)
            return self.comparisons.ordered(last.fields[0], at) if plain else self._age(at, None)
        if isinstance(last, Condition) and names_parameter(last):
            self.comparisons.operands.parameters = last.values
            value = self.vocabulary.field("AVAL")
            if value and (found := self.comparisons.ordered(value, at)):
                return found
        found = self._named_after(at) or self._limit(at, last) or self._date(at, last)
        return found or self._count(at, last) or self._age(at, last)

    def subject_id(self, at: int) -> Found:
        """What follows `subject`."""
        cursor = self.cursor
        if cursor.shape(at) not in (Shape.NUMBER, Shape.QUOTED) or self._is_age(at):
            return None
        for field in filter(None, map(self.vocabulary.field, ("USUBJID", "SUBJID"))):
            if found := self.comparisons.listed(field, at):
                return found
        if cursor.key(at + 1) == "-":
            raise NotUnderstood("no_subject", weight=-5)
        return None

    def reason(self, at: int) -> tuple[int, Condition]:
        """What follows `due to`."""
        at = self.cursor.skip(at, "a", "an", "the")
        end, word = self.cursor.word(at)
        for field in filter(None, map(self.vocabulary.field, REASONS)):
            events = self.vocabulary.values(field).get(("adverse", "event"))
            if events and word.role is Role.DOMAIN and word.kind == "adae":
                return end, Condition.among(field, tuple(events))
            if found := self.comparisons.listed(field, at):
                return found[0], replace(found[1], explicit=False)
        raise NotUnderstood("cause", self.cursor.key(at))

    def _percentile(self, at: int) -> tuple[int, Word] | None:
        key = self.cursor.key(at)
        if key.isdecimal() and len(key) <= 2 and self.cursor.key(at + 2) == "percentile":
            return at + 3, Word(Role.STATISTIC, f"p{int(key)}", "percentile")
        return None

    def _unit(self, at: int, before: list[Term]) -> tuple[int, Word] | None:
        """`age in years`, `weight (kg)`."""
        field = next((term for term in reversed(before) if isinstance(term, Field)), None)
        if (
            not isinstance(field, Field)
            or not field.is_number
            or self.cursor.key(at) not in ("in", "(")
        ):
            return None
        if self.cursor.shape(at + 2) is Shape.NUMBER or self.cursor.key(at + 1) == "%":
            return None
        end = self.comparisons.operands.past_unit(field, at + 1)
        return (end, Word(Role.FILLER)) if end > at + 1 else None

    def _category(self, at: int) -> Found:
        """`the <65 age group`."""
        if self.cursor.shape(at) not in (Shape.SIGN, Shape.NUMBER):
            return None
        for field in filter(None, map(self.vocabulary.field, ("AGEGR1", "BMIBLGR1"))):
            for end, values in self.vocabulary.values(field).at(self.cursor.atoms, at):
                after, term = self.cursor.peek(end)
                if term == field:
                    return after, Condition.among(field, tuple(values))
        return None

    def _named_after(self, at: int) -> Found:
        """`fewer than 30 days of treatment`, `16 or more years of education`."""
        cursor, units = self.cursor, phrasebook().units
        end, word = cursor.word(at)
        number = end if word.role is Role.COMPARE else at
        end, word = cursor.word(number + 1)
        unit = end if word.role is Role.BOUND else number + 1
        if cursor.shape(number) is not Shape.NUMBER or not any(units.at(cursor.atoms, unit)):
            return None
        if cursor.key(unit + 1) != "of":
            return None
        end, field = cursor.peek(unit)
        if not isinstance(field, Field) or not field.is_number:
            return None
        found = self.comparisons.ordered(field, at) or self.comparisons.listed(field, at)
        return found and (end, found[1])

    def _limit(self, at: int, last: Term | None) -> Found:
        """`lab values above the upper limit`."""
        value = self.vocabulary.field("AVAL")
        if value is None or not (of_record(last) or is_word(last, Role.ASK, "count", "percent")):
            return None
        end, word = self.cursor.word(at)
        is_sign = word.role is Role.COMPARE and word.kind in ("<", ">", "<=", ">=")
        return self.comparisons.against_variable(value, word.kind, end) if is_sign else None

    def _date(self, at: int, last: Term | None) -> Found:
        """In Chinese, what happened comes after the date."""
        if (field := self._date_of(last)) and (found := self.comparisons.ordered(field, at)):
            return found
        if self.cursor.shape(at) is Shape.DATE or self.cursor.key(at + 1) == "年":
            end = self.cursor.past(self.cursor.skip(at + 1, "年"), "之前", "以前", "之后", "以后")
            following = self.cursor.peek(self.cursor.past(end, "发生的", "出现的", "的"))[1]
            if field := self._date_of(following):
                return self.comparisons.ordered(field, at)
        return None

    def _date_of(self, term: Term | None) -> Field | None:
        if isinstance(term, Condition) and term.name in _DATES and not term.explicit:
            return self.vocabulary.first(*_DATES[term.name])
        if is_word(term, Role.DOMAIN) or (isinstance(term, Condition) and of_record(term)):
            return self.vocabulary.first("ASTDT" if self.vocabulary.first(*TOPICS) else "ADT")
        return None

    def _age(self, at: int, last: Term | None) -> Found:
        """`subjects over 65`, `65岁以上`: of people, only an age is given without its name."""
        age = self.vocabulary.first("AGE", "AAGE")
        of_people = is_word(last, Role.NOUN, "subjects") or is_word(last, Role.VERB, "be", "who")
        of_people |= is_word(last, Role.ASK, "count", "percent") and self.vocabulary.name == "adsl"
        named = ("SEX", "TRT0", "ARM", "RACE")
        of_people |= isinstance(last, Condition) and last.name.startswith(named)
        said = self._is_age(at)
        if age is None or not (said or of_people):
            return None
        found = self.comparisons.ordered(age, at)
        found = found or (self.comparisons.listed(age, at) if said else None)
        return found if found and found[1].fields == (age,) else None

    def _is_age(self, at: int) -> bool:
        key = self.cursor.key
        at = self.cursor.word(at)[0] if self.cursor.word(at)[1].role is Role.COMPARE else at
        at += 2 * (key(at + 1) in RANGE_MARKS)
        is_years = key(at + 1) == "岁" or key(at + 2) == "old"
        return self.cursor.shape(at) is Shape.NUMBER and is_years

    def _count(self, at: int, last: Term | None) -> tuple[int, Word] | None:
        """`top 5`, `first 10 rows`, and the `more than 2` of `more than 2 events`."""
        cursor = self.cursor
        if cursor.key(at) in ("first", "前") and cursor.key(at + 1).isdecimal():
            return at + 2, Word(Role.LIMIT, cursor.key(at + 1), "first")
        end, word = cursor.word(at)
        if cursor.key(at).isdecimal():
            number, measured = cursor.key(at), cursor.skip(at + 1, *_MEASURE_WORDS)
            end, word = cursor.word(measured)
            ranks = ("top", "bottom")
            is_ranked = is_word(cursor.peek(measured)[1], Role.STATISTIC, "min", "max")
            if is_word(last, Role.ASK, *ranks, "list", "show") or word.kind in ranks or is_ranked:
                return measured, Word(Role.LIMIT, number, number)
            if word.role is not Role.BOUND:
                end, word = measured, Word(Role.BOUND, "=", number)
        elif word.role is Role.COMPARE and cursor.shape(end) is Shape.NUMBER:
            number, end = cursor.key(end), cursor.skip(end + 1, *_MEASURE_WORDS)
        else:
            return None
        following, test = cursor.peek(end)[1], f"{word.kind} {number}"
        if word.kind in ("between", "!="):
            return None
        if is_word(following, Role.NOUN, "subjects") or cursor.key(end) == "%":
            return end, Word(Role.THRESHOLD, test, word.text)
        is_had = is_word(last, Role.VERB, "have", "with")
        is_had &= of_record(following) or is_word(following, Role.BASELINE)
        is_repeated = of_record(last) and (cursor.key(end) == "time" or cursor.key(at + 1) == "次")
        if not (is_had or is_repeated):
            return None
        role = Role.FILLER if test in (">= 1", "> 0") else Role.TIMES
        return cursor.skip(end, "time"), Word(role, test, word.text)


def _is_link(term: Term) -> bool:
    """What may stand between a term and what is said of it."""
    is_verb = is_word(term, Role.VERB, "be", "occur")
    return is_verb or is_word(term, Role.NOT) or is_word(term, Role.PADDING)
