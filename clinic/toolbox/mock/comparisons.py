"""Conditions that are spelt out: a variable, and what follows it about its values."""

import re
from collections.abc import Callable
from dataclasses import replace

from clinic.datasets.values import Kind, Value, show
from clinic.expr.syntax import moment_literal
from clinic.toolbox.mock.atoms import Atom, Shape, phrase_of
from clinic.toolbox.mock.phrasebook import phrasebook
from clinic.toolbox.mock.terms import (
    REASONS,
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
from clinic.toolbox.mock.vocabulary import Vocabulary

Found = tuple[int, Condition] | None

_LINKS = ("is", "was", "are", "were", "of", "value", "level", "score", "为", "是", "的", "值", "在")
_RANGE_MARKS = ("-", "to", "through", "到", "至", "~")
_TIMES = ("x", "time", "*", "×", "倍")
_INCLUSIVE = ("inclusive", "之间", "间")


class Comparisons:
    """Each method takes the place of an atom, and gives a condition and its end, or None."""

    def __init__(
        self,
        atoms: list[Atom],
        vocabulary: Vocabulary,
        term_at: Callable[[int], tuple[int, Term] | None],
    ) -> None:
        self.atoms = atoms
        self.vocabulary = vocabulary
        self._term_at = term_at
        #: The parameters named so far, whose unit is the unit of AVAL.
        self._parameters: tuple[Value, ...] = ()

    def after(self, field: Field, at: int) -> Found:
        """`AGE over 65`, `site is not 701`, `BMIBL is missing`."""
        at = self._skip(at, *_LINKS)
        if found := self._test(field, at):
            return found
        end, word = self._word(at)
        if word.role is Role.NOT and (found := self._test(field, self._skip(end, *_LINKS))):
            return found[0], found[1].negated()
        return None

    def unnamed(self, at: int, before: list[Term]) -> tuple[int, Term] | None:
        """A comparison or a number whose variable is understood: `ALT over 100`, `top 5`."""
        if found := self._percentile(at) or self._category(at):
            return found
        said = [t for t in before if not (is_word(t, Role.VERB, "be") or is_word(t, Role.NOT))]
        joined = bool(said) and is_word(said[-1], Role.JOIN)
        last = neighbour(said, len(said) - 1 - joined) or neighbour(before, len(before) - 1)
        if joined and isinstance(last, Condition) and last.explicit and not last.values:
            # `BMI >= 25 and < 30`
            return self._ordered(last.fields[0], at) if len(last.fields) == 1 else None
        if isinstance(last, Condition) and names_parameter(last):
            self._parameters = last.values
            value = self.vocabulary.field("AVAL")
            if value and self._key(at) != "in" and (found := self._ordered(value, at)):
                return found
        return self._count(at, last) or self._age(at, last)

    def _percentile(self, at: int) -> tuple[int, Word] | None:
        if (
            self._key(at).isdigit()
            and self._key(at + 2) == "percentile"
            and int(self._key(at)) < 100
        ):
            return at + 3, Word(Role.STATISTIC, f"p{int(self._key(at))}", "percentile")
        return None

    def _category(self, at: int) -> Found:
        """`the <65 age group`."""
        if self._shape(at) not in (Shape.SIGN, Shape.NUMBER):
            return None
        for field in filter(None, map(self.vocabulary.field, ("AGEGR1", "BMIBLGR1"))):
            for end, values in self.vocabulary.values(field).at(self.atoms, at):
                after, term = self._peek(end)
                if term == field:
                    return after, Condition.among(field, tuple(values))
        return None

    def subject_id(self, at: int) -> Found:
        for field in filter(None, map(self.vocabulary.field, ("USUBJID", "SUBJID"))):
            if self._shape(at) in (Shape.NUMBER, Shape.QUOTED) and not self._is_age(at):
                if found := self._listed(field, at):
                    return found
                if self._key(at + 1) == "-" and field.name == "SUBJID":
                    raise NotUnderstood("no_subject", weight=-5)
        return None

    def reason(self, at: int) -> tuple[int, Condition]:
        """What follows `due to`."""
        at = self._skip(at, "a", "an", "the")
        end, word = self._word(at)
        for field in filter(None, map(self.vocabulary.field, REASONS)):
            events = self.vocabulary.values(field).get(("adverse", "event"))
            if events and word.role is Role.DOMAIN and word.kind == "adae":
                return end, Condition.among(field, tuple(events))
            if found := self._listed(field, at):
                return found[0], replace(found[1], explicit=False)
        raise NotUnderstood("cause", self.atoms[at].text if at < len(self.atoms) else "")

    def _test(self, field: Field, at: int) -> Found:
        # A value may itself look like a comparison, as the age group `<65` does.
        if not field.is_number and (found := self._listed(field, at)):
            return found
        end, word = self._word(at)
        if word.role is Role.PRESENCE:
            missing = Condition(f"missing({field.name})", (field,), explicit=True)
            return end, missing if word.kind == "missing" else missing.negated()
        if word.role is Role.COMPARE and word.kind in ("=", "!="):
            found = self._equal(field, end)
            return found if word.kind == "=" else (found[0], found[1].negated())
        if self._key(at) == "in" and self._key(at + 1) == "(":
            end, condition = self._equal(field, at + 2)
            return (end + 1, replace(condition, split=False)) if self._key(end) == ")" else None
        if field.is_number or self._key(at) != "in":
            return self._ordered(field, at) or self._listed(field, at)
        return None

    def _equal(self, field: Field, at: int) -> tuple[int, Condition]:
        if (
            self._key(at) in ("''", '""', "' '", '" "')
            or self._word(at)[1].kind == "missing"
            or (self._key(at) == "." and field.is_number)
        ):
            return at + 1, Condition(f"missing({field.name})", (field,), explicit=True)
        if found := self._listed(field, at) or self._against_variable(field, "=", at):
            return found
        known = [show(value).strip() for value in self.vocabulary.distinct(field)]
        shown = known if len(known) <= 12 and self.vocabulary.workspace.subject_level else []
        raise NotUnderstood("no_value", field.label or field.name, *shown, weight=-5)

    def _ordered(self, field: Field, at: int) -> Found:
        """Comparisons of size: `over 65`, `65 or more`, `between 18 and 65`, `in 2013`."""
        at = self._skip(at, "from")
        end, word = self._word(at)
        if word.role is Role.COMPARE and word.kind != "between":
            if found := self._against_variable(field, word.kind, end):
                return found
            bound = self._operand(field, end)
            return bound and (bound[0], _condition(field, f"{word.kind} {bound[1]}"))
        year = self._skip(at, "in", "during")
        if field.variable.kind is Kind.DATE and re.fullmatch(r"(19|20)\d\d", self._key(year)):
            text = f"year({field.name}) = {self._key(year)}"
            return self._skip(year + 1, "年"), Condition(text, (field,), explicit=True)
        between = word.kind == "between"
        if (low := self._operand(field, end if between else at)) is None:
            return None
        end, word = self._word(low[0])
        if word.role is Role.BOUND:
            return self._unit(field, end), _condition(field, f"{word.kind} {low[1]}")
        joined = self._key(low[0]) in ("and", "和", "与")
        if joined or self._key(low[0]) in _RANGE_MARKS:
            high = self._operand(field, low[0] + 1)
            if high and (between or not joined or self._key(high[0]) == "之"):
                test = f">= {low[1]} and {field.name} <= {high[1]}"
                return self._past(high[0], _INCLUSIVE), _condition(field, test)
        return None

    def _against_variable(self, field: Field, sign: str, at: int) -> Found:
        """`AVAL > ANRHI`, and `over 3 times the ULN`."""
        factor = ""
        if self._shape(at) is Shape.NUMBER and self._key(at + 1) in _TIMES:
            factor, at = f"{self._key(at)} * ", at + 2
        end, other = self._peek(self._skip(at, "the"))
        if not isinstance(other, Field) or other.is_number != field.is_number:
            return None
        if not factor and self._shape(end) is Shape.NUMBER and self._key(end + 1) == "倍":
            factor, end = f"{self._key(end)} * ", end + 2
        return end, Condition(f"{field.name} {sign} {factor}{other.name}", (field, other), (), True)

    def _listed(self, field: Field, at: int) -> Found:
        """One value, or several with `or`, `and` or commas between them."""
        if (found := self._value(field, at)) is None:
            return None
        (at, values), split = found, False
        while True:
            end, word = self._word(at)
            while word.kind == "comma" and self._word(end)[1].role is Role.JOIN:
                end, word = self._word(end)
            listed = self._shape(at) is Shape.QUOTED
            if not (word.role is Role.JOIN or listed):
                break
            if (more := self._value(field, at if listed else end)) is None:
                break
            at, values, split = more[0], values + more[1], split or word.kind in ("and", "versus")
        condition = self.vocabulary.equals(field, list(dict.fromkeys(values)), explicit=True)
        return at, replace(condition, split=split)

    def _value(self, field: Field, at: int) -> tuple[int, list[Value]] | None:
        if at >= len(self.atoms):
            return None
        if field.is_number:
            operand = self._operand(field, at)
            moment = operand and field.variable.kind and moment_literal(operand[1].strip("'"))
            return operand and (operand[0], [moment.value if moment else float(operand[1])])
        phrases, atom = self.vocabulary.values(field), self.atoms[at]
        if atom.shape is Shape.QUOTED:
            exact: list[Value] = [v for v in self.vocabulary.distinct(field) if v == atom.unquoted]
            values = exact or phrases.get(phrase_of(atom.unquoted))
            return (at + 1, values) if values else None
        own = next(phrases.at(self.atoms, at), None)
        end, term = self._peek(at)
        if isinstance(term, Condition) and term.values and (own is None or end > own[0]):
            same = term.name == field.name or (
                self.vocabulary.values(field).get(phrase_of(show(term.values[0])))
                and len(show(term.values[0])) > 1
            )
            return (end, list(term.values)) if same else None
        # `no` in `AESER no` is a value, but not in `sex not missing` or `by sex for males`.
        return own if own and (own[0] >= end or term is None) else None

    def _operand(self, field: Field, at: int) -> tuple[int, str] | None:
        """A number or a date that suits the variable, as the expression language writes it."""
        if at >= len(self.atoms) or not field.is_number:
            return None
        atom = self.atoms[at]
        if field.variable.kind:
            moment = moment_literal(atom.unquoted) if atom.shape is not Shape.WORD else None
            return (at + 1, f"'{show(moment.value, moment.kind)}'") if moment else None
        sign = "-" if atom.key == "-" else ""
        if self._shape(at := at + len(sign)) is not Shape.NUMBER:
            return None
        number, at = self._key(at), at + 1
        while self._key(at) == "," and self._is_thousands(at):
            number, at = number + self._key(at + 1), at + 2
        return self._unit(field, at), sign + number

    def _is_thousands(self, comma: int) -> bool:
        in_list = any(atom.key == "(" for atom in self.atoms[:comma])
        touching = self._shape(comma + 1) and self.atoms[comma + 1].start == self.atoms[comma].end
        return bool(
            touching and not in_list and re.fullmatch(r"\d{3}(\.\d+)?", self._key(comma + 1))
        )

    def _unit(self, field: Field, at: int) -> int:
        """Past a unit of measure, which has to be the one that the data is in."""
        for end, patterns in phrasebook().units.at(self.atoms, at):
            about = f"{field.name} {field.label}"
            if field.name in ("AVAL", "BASE", "CHG") and "PARAM" in self.vocabulary.dataset:
                codes, names = self.vocabulary.dataset.columns(["PARAMCD", "PARAM"])
                rows = [codes.codes.index(codes.values.index(code)) for code in self._parameters]
                about += "".join(f" {names[row]}" for row in rows)
            if not re.search(patterns[0], about, re.IGNORECASE):
                typed = "".join(atom.text for atom in self.atoms[at:end])
                raise NotUnderstood("unit", typed, field.label or field.name, weight=-5)
            return end
        return at

    def _age(self, at: int, last: Term | None) -> Found:
        """`subjects over 65`, `65岁以上`: only an age is given without its name."""
        age = self.vocabulary.first("AGE", "AAGE")
        of_people = is_word(last, Role.NOUN, "subjects") or is_word(last, Role.VERB, "be", "who")
        of_people |= isinstance(last, Condition) and last.name == "SEX"
        of_people |= isinstance(last, Condition) and last.name.startswith(("TRT0", "ARM", "RACE"))
        said = self._is_age(at) or self._is_age(self._word(at)[0])
        if age is None or not (said or of_people):
            return None
        found = self._ordered(age, at) or (self._listed(age, at) if said else None)
        return found if found and found[1].fields == (age,) else None

    def _is_age(self, at: int) -> bool:
        at += 2 * (self._key(at + 1) in _RANGE_MARKS)
        is_years = self._key(at + 1) == "岁" or self._key(at + 2) == "old"
        return self._shape(at) is Shape.NUMBER and is_years

    def _count(self, at: int, last: Term | None) -> tuple[int, Word] | None:
        """`top 5`, `first 10 rows`, and the `more than 2` of `more than 2 events`."""
        end, word = self._word(at)
        if self._key(at) in ("first", "前") and self._key(at + 1).isdigit():
            return at + 2, Word(Role.LIMIT, self._key(at + 1), "first")
        if self._key(at).isdigit():
            end, word = self._word(self._skip(at + 1, "个", "种"))
            if is_word(last, Role.ASK, "top", "list", "show") or word.kind == "top":
                return at + 1, Word(Role.LIMIT, self._key(at), "top")
            number, after = self._key(at), end
            if word.role is not Role.BOUND and self._key(at + 1) in ("次", "个", "条"):
                after, word = self._word(at + 2)
        else:
            number, after = self._key(end), end + 1
        is_test = word.role in (Role.COMPARE, Role.BOUND) and word.kind not in ("between", "!=")
        following = self._peek(after)[1] if is_test and number.isdigit() else None
        if is_word(last, Role.VERB, "have", "with") and of_record(following):
            return after, Word(Role.TIMES, f"{word.kind} {number}", word.text)
        return None

    def _word(self, at: int) -> tuple[int, Word]:
        found = next(phrasebook().words.at(self.atoms, at), None)
        if found is None:
            return at, Word(Role.FILLER)
        return found[0], replace(found[1][0], text=self.atoms[at].text)

    def _peek(self, at: int) -> tuple[int, Term | None]:
        try:
            return self._term_at(at) or (at, None)
        except NotUnderstood:
            return at, None

    def _skip(self, at: int, *keys: str) -> int:
        while self._key(at) in keys:
            at += 1
        return at

    def _past(self, at: int, phrases: tuple[str, ...]) -> int:
        for phrase in map(phrase_of, phrases):
            if tuple(map(self._key, range(at, at + len(phrase)))) == phrase:
                return at + len(phrase)
        return at

    def _key(self, at: int) -> str:
        return self.atoms[at].key if at < len(self.atoms) else ""

    def _shape(self, at: int) -> Shape | None:
        return self.atoms[at].shape if at < len(self.atoms) else None


def _condition(field: Field, test: str) -> Condition:
    return Condition(f"{field.name} {test}", (field,), explicit=True)
