"""Conditions that are spelt out: a variable, and what follows it about its values."""

from dataclasses import replace

from clinic.datasets.column import rows_of
from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.values import Value, VarType, show, sort_key
from clinic.expr import compile_expression
from clinic.expr.syntax import moment_literal
from clinic.toolbox.mock.parse.cursor import Cursor
from clinic.toolbox.mock.parse.operands import Operands
from clinic.toolbox.mock.words.atoms import Shape, phrase_of
from clinic.toolbox.mock.words.terms import Condition, Field, NotUnderstood, Role

Found = tuple[int, Condition] | None

RANGE_MARKS = ("-", "to", "through", "到", "至", "~")

_LINKS = ("is", "was", "are", "were", "of", "the", "value", "level", "score", *"为是的值在")
_TIMES = ("x", "time", "*", "×", "倍")
_CONTAINS = ("containing", "contains", "that contains", "包含", "含有", "含")
_MAX_VALUES_SHOWN = 12


class Comparisons:
    """Each method takes the place of an atom, and gives a condition and its end, or None."""

    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self.operands = Operands(cursor)

    def after(self, field: Field, at: int) -> Found:
        """`AGE over 65`, `site is not 701`, `BMIBL is missing`."""
        at = self.cursor.skip(at, *_LINKS)
        if found := self._test(field, at):
            return found
        end, word = self.cursor.word(at)
        if word.role is Role.NOT and (found := self._test(field, self.cursor.skip(end, *_LINKS))):
            return found[0], found[1].negated()
        return None

    def ordered(self, field: Field, at: int) -> Found:
        """Comparisons of size: `over 65`, `65 or more`, `between 18 and 65`, `in 2013`."""
        cursor, operands = self.cursor, self.operands
        at = cursor.skip(at, "from", *(("in", "during", "on") if field.variable.kind else ()))
        if field.variable.kind and (found := self._study_day(field, at)):
            return found
        end, word = cursor.word(at)
        if word.role is Role.COMPARE and word.kind != "between":
            if found := self.against_variable(field, word.kind, end):
                return found
            bound = operands.at(field, end)
            if bound is None or (word.kind in ("=", "!=") and bound.first != bound.last):
                return None
            return bound.end, _condition(field, bound.bound(word.kind))
        between = word.kind == "between"
        if (low := operands.at(field, end if between else at)) is None:
            return None
        end, word = cursor.word(low.end)
        if word.role is Role.BOUND:
            return operands.past_unit(field, end), _condition(field, low.bound(word.kind))
        joined = cursor.key(low.end) in ("and", "和", "与")
        high = operands.at(field, low.end + 1)
        if joined and high and not (between or cursor.key(high.end) == "之"):
            return None
        if not (high and (joined or cursor.key(low.end) in RANGE_MARKS)):
            if not field.variable.kind:
                return None
            high = low
        test = f">= {low.first} and {field.name} <= {high.last}"
        return cursor.past(high.end, "inclusive", "之间", "间"), _condition(field, test)

    def listed(self, field: Field, at: int) -> Found:
        """One value, or several with `or`, `and` or commas between them."""
        if (found := self._value(field, at)) is None:
            return None
        cursor, (at, values), split = self.cursor, found, False
        while True:
            end, word = cursor.word(at)
            while word.kind == "comma" and cursor.word(end)[1].role is Role.JOIN:
                end, word = cursor.word(end)
            listed = cursor.shape(at) is Shape.QUOTED
            if not (word.role is Role.JOIN or listed):
                break
            if (more := self._value(field, at if listed else end)) is None:
                break
            at, values, split = more[0], values + more[1], split or word.kind in ("and", "versus")
        condition = cursor.vocabulary.equals(field, list(dict.fromkeys(values)), explicit=True)
        return at, replace(condition, split=split)

    def containing(self, field: Field, at: int) -> Found:
        """Text is looked for in any letter case."""
        end = self.cursor.past(at, *_CONTAINS)
        if end == at or field.is_number or self.cursor.shape(end) not in (Shape.QUOTED, Shape.WORD):
            return None
        atom = self.cursor.atoms[end]
        if not (atom.shape is Shape.QUOTED or atom.text.isascii()):
            return None
        text = f"contains(upcase({field.name}), {field.literal(atom.unquoted.upper())})"
        return end + 1, Condition(text, (field,), explicit=True)

    def _test(self, field: Field, at: int) -> Found:
        cursor = self.cursor
        if found := self._as_numbers(field, at):
            return found
        # A value may itself look like a comparison, as the age group `<65` does.
        if not field.is_number and (found := self.listed(field, at) or self.containing(field, at)):
            return found
        end, word = cursor.word(at)
        if word.role is Role.PRESENCE:
            return end, Condition.presence(field, word.kind)
        if word.role is Role.COMPARE and word.kind in ("=", "!="):
            found = self._equal(field, end)
            return found if word.kind == "=" else (found[0], found[1].negated())
        if cursor.key(at) == "in" and cursor.key(at + 1) == "(":
            end, condition = self._equal(field, at + 2)
            return (end + 1, replace(condition, split=False)) if cursor.key(end) == ")" else None
        if field.is_number or cursor.key(at) != "in":
            return self.ordered(field, at) or self.listed(field, at)
        return None

    def _as_numbers(self, field: Field, at: int) -> Found:
        """`grade 3 or higher`, where the grades are stored as text."""
        values = [] if field.is_number else self.cursor.vocabulary.distinct(field)
        if not values or not all(show(value).strip().isdecimal() for value in values):
            return None
        number = replace(field, variable=Variable(field.name, VarType.NUM))
        found = self.ordered(number, at)
        if found is None or found[1].fields != (number,):
            return None
        table = Dataset.from_columns("", {field.name: [float(show(value)) for value in values]})
        picked = [values[row] for row in rows_of(compile_expression(found[1].text, table).mask())]
        if not picked:
            raise NotUnderstood("no_value", field.said or field.name, weight=-5)
        return found[0], Condition.among(field, tuple(sorted(picked, key=sort_key)), explicit=True)

    def _study_day(self, field: Field, at: int) -> Found:
        """`started after day 30` is said of the day that goes with the date."""
        cursor, day = self.cursor, self.cursor.vocabulary.field(field.name[:-2] + "DY")
        end, word = cursor.word(at)
        if day is None or cursor.key(end if word.role is Role.COMPARE else at) != "day":
            return None
        return self.ordered(day, at) or self.listed(day, at)

    def _equal(self, field: Field, at: int) -> tuple[int, Condition]:
        key, vocabulary = self.cursor.key(at), self.cursor.vocabulary
        is_blank = key in ("''", '""', "' '", '" "') or (key == "." and field.is_number)
        if is_blank or self.cursor.word(at)[1].kind == "missing":
            return at + 1, Condition.presence(field, "missing")
        if found := self.listed(field, at) or self.against_variable(field, "=", at):
            return found
        known = [show(value).strip() for value in vocabulary.distinct(field)]
        is_told = len(known) <= _MAX_VALUES_SHOWN and vocabulary.workspace.subject_level
        raise NotUnderstood("no_value", field.said or field.name, *known * is_told, weight=-5)

    def against_variable(self, field: Field, sign: str, at: int) -> Found:
        """`AVAL > ANRHI`, and `over 3 times the ULN`."""
        cursor, factor = self.cursor, ""
        if cursor.shape(at) is Shape.NUMBER and cursor.key(at + 1) in _TIMES:
            factor, at = f"{cursor.key(at)} * ", at + 2
        end, other = cursor.peek(cursor.skip(at, "the", "their", "its", "of", "的"))
        if not isinstance(other, Field) or other.is_number != field.is_number:
            return None
        if other.variable.kind != field.variable.kind:
            return None
        times = cursor.skip(end, "的")
        if not factor and cursor.shape(times) is Shape.NUMBER and cursor.key(times + 1) == "倍":
            factor, end = f"{cursor.key(times)} * ", times + 2
        return end, Condition(f"{field.name} {sign} {factor}{other.name}", (field, other), (), True)

    def _value(self, field: Field, at: int) -> tuple[int, list[Value]] | None:
        cursor, vocabulary = self.cursor, self.cursor.vocabulary
        if cursor.shape(at) is None:
            return None
        if field.is_number:
            operand = self.operands.at(field, at)
            if operand is None or operand.first != operand.last:
                return None
            moment = field.variable.kind and moment_literal(operand.first.strip("'"))
            return operand.end, [moment.value if moment else float(operand.first)]
        phrases, atom = vocabulary.values(field), cursor.atoms[at]
        if atom.shape is Shape.QUOTED:
            exact: list[Value] = [v for v in vocabulary.distinct(field) if v == atom.unquoted]
            values = exact or phrases.get(phrase_of(atom.unquoted))
            return (at + 1, values) if values else None
        own = next(phrases.at(cursor.atoms, at), None)
        end, term = cursor.peek(at)
        if isinstance(term, Condition) and term.values and (own is None or end > own[0]):
            text = show(term.values[0])
            same = term.name == field.name or (len(text) > 1 and phrases.get(phrase_of(text)))
            return (end, list(term.values)) if same else None
        if own is None or (own[0] < end and term is not None):
            # `no` in `AESER no` is a value, but not in `sex not missing` or `by sex for males`.
            return None
        return own[0], [value for value in own[1] if value == atom.text] or own[1]


def _condition(field: Field, test: str) -> Condition:
    return Condition(f"{field.name} {test}", (field,), explicit=True)
