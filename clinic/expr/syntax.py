"""From the text of an expression to its tree."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from clinic.datasets.spellings import parse_moment, parse_time
from clinic.datasets.values import Kind, Special, Value, text_value
from clinic.errors import ClinicError

MAX_CHARACTERS = 50_000
MAX_DEPTH = 100

_TOKEN = re.compile(
    r"""(?P<moment>[0-9]{4}-[0-9]{2}-[0-9]{2}(?:T[0-9:.]+)?)
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)(?![\w.])
    |(?P<text>(?:'(?:[^']|'')*+'|"(?:[^"]|"")*+"|‘[^’]*’|“[^”]*”)(?:(?i:dt|d|t)\b)?)
    |(?P<missing>\.[A-Za-z_]?)(?!\w)
    |(?P<name>[^\W\d]\w*(?:\.[^\W\d]\w*)?)
    |(?P<symbol>\*\*|[<>=!^~]=|<>|&&|\|\||%in%|[-+*/<>=(),\[\]&|!^~≤≥≠])""",
    re.VERBOSE,
)
# What SAS, R and SQL programmers type, and the one operator that each stands for.
_SPELLINGS = {
    spelling: operator
    for operator, spellings in {
        "=": "== eq",
        "!=": "^= ~= <> ne ≠",
        "<": "lt",
        "<=": "le ≤",
        ">": "gt",
        ">=": "ge ≥",
        "and": "& &&",
        "or": "| ||",
        "not": "! ^ ~",
        "in": "%in%",
        "(": "[",
        ")": "]",
    }.items()
    for spelling in spellings.split()
}
_KEYWORDS = {"and", "or", "not", "in", "is", "between", "contains", "if", "then", "else"}
_COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
_OR, _AND, _NOT, _COMPARE, _SUM, _PRODUCT, _SIGN, _POWER = range(1, 9)
_BINDING = {
    "or": _OR,
    "and": _AND,
    "+": _SUM,
    "-": _SUM,
    "*": _PRODUCT,
    "/": _PRODUCT,
    "**": _POWER,
    **dict.fromkeys((*_COMPARISONS, "in", "not", "is", "between", "contains"), _COMPARE),
}
_SUFFIX_KINDS = {"d": Kind.DATE, "dt": Kind.DATETIME, "t": Kind.TIME}


@dataclass(frozen=True)
class Literal:
    value: Value
    #: It was written in quotes, which tells a blank text from a missing number.
    is_text: bool = False
    kind: Kind | None = None


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Call:
    """An operator or a function, with its operands."""

    function: str
    arguments: tuple["Node", ...]
    depth: int = field(default=1, compare=False)


Node = Literal | Name | Call


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


def parse(text: str) -> Node:
    """The tree of an expression. Raises `ClinicError`, with the place, on a mistake of syntax."""
    if len(text) > MAX_CHARACTERS:
        raise ClinicError(
            f"an expression is longer than the limit of {MAX_CHARACTERS:,} characters. Split it."
        )
    return _Parser(text).whole()


def names_in(node: Node) -> Iterator[str]:
    """The variables that a tree names, in upper case, in the order written."""
    if isinstance(node, Name):
        yield node.name
    elif isinstance(node, Call):
        for argument in node.arguments:
            yield from names_in(argument)


def quoted(text: str) -> str:
    """An expression as an error message shows it."""
    return f'"{text}"' if len(text) <= 120 else f'"{text[:117]}..."'


def moment_literal(text: str, kind: Kind | None = None) -> Literal | None:
    """A date, datetime or time in ISO 8601 or DATE9, whose day and month cannot be confused."""
    if kind is Kind.TIME:
        number = parse_time(text)
    elif (moment := parse_moment(text)) and not moment.either_order:
        kind = kind or (Kind.DATE if moment.seconds is None else Kind.DATETIME)
        number = moment.number(kind, month_first=False)
    else:
        return None
    return None if number is None else Literal(number, kind=kind)


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = list(self._scan())
        self.index = 0
        self.nesting = 0

    def _scan(self) -> Iterator[_Token]:
        position = 0
        while True:
            while self.text[position : position + 1].isspace():
                position += 1
            if position == len(self.text):
                yield _Token("end", "", position)
                return
            match = _TOKEN.match(self.text, position)
            if match is None:
                mark = self.text[position]
                cause = "this quote is not closed" if mark in "'\"‘“" else f"cannot read {mark!r}"
                raise self._error(position, f"{cause}. Text stands between two quotes")
            kind, word = match.lastgroup or "", match[0].lower()
            if kind == "symbol" or word in _KEYWORDS or word in _SPELLINGS:
                kind = _SPELLINGS.get(word, word)
            yield _Token(kind, match[0], position)
            position = match.end()

    def whole(self) -> Node:
        node = self._expression(0)
        self._expect("end", "an operator such as 'and', or the end")
        return node

    def _expression(self, floor: int) -> Node:
        """Reads on for as long as the operators bind more tightly than `floor`."""
        self.nesting += 1
        if self.nesting > MAX_DEPTH:
            raise self._too_deep()
        left = self._operand()
        while (binding := _BINDING.get(self._next, 0)) > floor:
            if binding == _COMPARE:
                left = self._comparison(left)
                continue
            operator = self._take().kind
            operands = [left, self._expression(_SIGN if operator == "**" else binding)]
            while binding in (_OR, _AND) and self._accept(operator):
                operands.append(self._expression(binding))
            left = self._call(operator, *operands)
        self.nesting -= 1
        return left

    def _comparison(self, left: Node) -> Node:
        links = []
        while self._next in _COMPARISONS:  # 65 <= AGE <= 80
            operator, right = self._take().kind, self._expression(_COMPARE)
            links.append(self._call(operator, left, right))
            left = right
        if links:
            return self._call("and", *links) if len(links) > 1 else links[0]
        is_test, negated = self._accept("is"), self._accept("not")
        if is_test:
            word = self._take()
            if word.text.lower() not in ("missing", "null"):
                raise self._unexpected(word, "'missing'")
            test = self._call("missing", left)
        elif self._accept("between"):
            low = self._expression(_COMPARE)
            self._expect("and", "'and'")
            high = self._expression(_COMPARE)
            # Not a plain negation: a missing value is neither inside nor outside.
            below, joint, above = ("<", "or", ">") if negated else (">=", "and", "<=")
            return self._call(joint, self._call(below, left, low), self._call(above, left, high))
        elif self._accept("contains"):
            test = self._call("contains", left, self._expression(_COMPARE))
        else:
            self._expect("in", "'in', 'between' or 'contains'")
            if self.tokens[self.index].text == "c":  # R's c("A", "B")
                self._take()
            self._expect("(", "a list in brackets")
            test = self._call("in", left, *self._list())
        return self._call("not", test) if negated else test

    def _operand(self) -> Node:
        token = self._take()
        match token.kind:
            case "number" | "moment" | "text" | "missing":
                return self._literal(token)
            case "name" if self._accept("("):
                return self._call(token.text.lower(), *self._list())
            case "name":
                return Name(token.text.upper())
            case "contains" if self._accept("("):
                return self._call("contains", *self._list())
            case "(":
                inner = self._expression(0)
                self._expect(")", "')'")
                return inner
            case "not":
                return self._call("not", self._expression(_NOT))
            case "-" | "+":
                return self._signed(token.kind, self._expression(_SIGN))
            case "if":
                condition = self._expression(0)
                self._expect("then", "'then'")
                chosen = self._expression(0)
                otherwise = self._expression(0) if self._accept("else") else Literal(None)
                return self._call("if", condition, chosen, otherwise)
        raise self._unexpected(token, "a variable or a value")

    def _signed(self, sign: str, operand: Node) -> Node:
        if isinstance(operand, Literal) and isinstance(operand.value, float) and not operand.kind:
            return Literal(0.0 - operand.value) if sign == "-" else operand
        return self._call(sign, Literal(0.0), operand)

    def _literal(self, token: _Token) -> Literal:
        text, kind = token.text, None
        if token.kind == "missing":
            return Literal(Special(text[1].upper()) if len(text) > 1 else None)
        if token.kind == "number":
            if not math.isfinite(float(text)):
                raise self._error(token.position, "this number is too large")
            return Literal(float(text))
        if token.kind == "text":
            body = text.rstrip("dDtT")
            kind = _SUFFIX_KINDS.get(text[len(body) :].lower())
            text = body[1:-1].replace(body[-1] * 2, body[-1])
            if kind is None:
                return Literal(text_value(text), is_text=True)
        if literal := moment_literal(text, kind):
            return literal
        raise self._error(token.position, f"{text!r} is no {kind or 'date'}. Write it in ISO 8601")

    def _list(self) -> list[Node]:
        items = [self._expression(0)]
        # SAS lets the commas out of a list of values.
        while self._accept(",") or self._next in ("text", "number"):
            items.append(self._expression(0))
        self._expect(")", "',' or ')'")
        return items

    def _call(self, function: str, *arguments: Node) -> Call:
        depth = 1 + max(a.depth if isinstance(a, Call) else 0 for a in arguments)
        if depth > MAX_DEPTH:
            raise self._too_deep()
        return Call(function, arguments, depth)

    @property
    def _next(self) -> str:
        return self.tokens[self.index].kind

    def _take(self) -> _Token:
        token = self.tokens[self.index]
        self.index += token.kind != "end"
        return token

    def _accept(self, kind: str) -> bool:
        return self._next == kind and bool(self._take())

    def _expect(self, kind: str, wanted: str) -> None:
        if not self._accept(kind):
            raise self._unexpected(self.tokens[self.index], wanted)

    def _unexpected(self, token: _Token, wanted: str) -> ClinicError:
        found = repr(token.text[:40]) if token.text else "the end"
        return self._error(token.position, f"expected {wanted}, but found {found}")

    def _too_deep(self) -> ClinicError:
        position = self.tokens[self.index].position
        return self._error(position, f"nested past the limit of {MAX_DEPTH} levels. Simplify it")

    def _error(self, position: int, cause: str) -> ClinicError:
        return ClinicError(f"in {quoted(self.text)}, at character {position + 1}: {cause}.")
