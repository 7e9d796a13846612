"""Checks a tree against a dataset's variables and types, and makes it ready to evaluate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from clinic.datasets.column import Column, Mask, zip_columns
from clinic.datasets.dataset import Dataset
from clinic.datasets.values import Kind, Value, VarType, show
from clinic.errors import ClinicError, UnknownNameError, nearest, unknown_name
from clinic.expr.functions import (
    COMPARISONS,
    FUNCTIONS,
    KIND_OF_TYPE,
    OPERATORS,
    TYPE_OF_KIND,
    Function,
    Type,
)
from clinic.expr.syntax import Call, Literal, Name, Node, moment_literal, parse, quoted

_ADSL = "ADSL."
_NUMERIC = {Type.NUMBER, *KIND_OF_TYPE}


@dataclass(frozen=True)
class _Term:
    """A checked part of an expression."""

    type: Type
    evaluate: Callable[[], Column[Any]]
    node: Node

    def __str__(self) -> str:
        if isinstance(self.node, Literal):
            text = show(self.node.value, self.node.kind)
            return repr(text) if self.node.is_text else text or "."
        return self.node.name if isinstance(self.node, Name) else f"the {self.node.function!r}"


def compile_expression(text: str, dataset: Dataset, adsl: Dataset | None = None) -> "Expression":
    """Parse and check an expression, without reading a row. Raises `ClinicError` on a mistake.

    With `adsl`, a name that the dataset lacks, or one written `ADSL.NAME`, is the subject's there.
    """
    return Expression(text, dataset, adsl)


class Expression:
    def __init__(self, text: str, dataset: Dataset, adsl: Dataset | None) -> None:
        self.text = text
        self._dataset = dataset
        self._adsl = adsl
        self._used: dict[str, _Term] = {}
        self._sought: list[tuple[_Term, str]] = []
        self._root = self._check(parse(text))

    @property
    def variables(self) -> tuple[str, ...]:
        """The variables that it reads, in upper case. Those taken from ADSL start with `ADSL.`."""
        return tuple(self._used)

    @property
    def is_condition(self) -> bool:
        return self._root.type is Type.TRUTH

    @property
    def type(self) -> VarType | None:
        """The type of the values of `column`."""
        return {Type.TEXT: VarType.CHAR, Type.ANY: None}.get(self._root.type, VarType.NUM)

    @property
    def kind(self) -> Kind | None:
        return KIND_OF_TYPE.get(self._root.type)

    def require_condition(self) -> "Expression":
        if not self.is_condition:
            raise self._error(
                f"this gives {self._root.type}, but a condition such as SAFFL = 'Y' is needed"
            )
        return self

    def mask(self) -> Mask:
        """The rows on which a condition holds."""
        return self.require_condition()._evaluate().mask(bool)

    def column(self) -> Column[Value]:
        """The value on each row. A condition gives 1 or 0."""
        return self._evaluate().map(float) if self.is_condition else self._evaluate()

    def input(self, variable: str) -> Column[Value]:
        """The column of one of `variables`, row for row with the dataset."""
        return self._used[variable].evaluate()

    def unmatched(self) -> list[tuple[str, str, list[str]]]:
        """Each (variable, text, nearest values) where `=`, `!=` or `in` names text that no row has.

        A slip such as 'placebo' is valid, and picks no row. A caller that counts should say so.
        """
        slips = []
        for term, text in self._sought:
            values = [value for value in term.evaluate().values if isinstance(value, str)]
            if text not in values:
                slips.append((str(term), text, nearest(text, values[:2000])))
        return slips

    def _evaluate(self) -> Column[Any]:
        self._dataset.columns(name for name in self._used if name in self._dataset)
        return self._root.evaluate()

    def _check(self, node: Node) -> _Term:
        if isinstance(node, Literal):
            return self._constant(node)
        if isinstance(node, Name):
            return self._variable(node)
        terms = [self._check(argument) for argument in node.arguments]
        if node.function in COMPARISONS or node.function == "in":
            return self._comparison(node, terms)
        if node.function == "if":
            self._require(Type.TRUTH, terms[0], "'if'")
            branches, type_ = self._unify(terms[1:])
            return _applied(type_, lambda test, a, b: a if test else b, [terms[0], *branches], node)
        function = OPERATORS.get(node.function) or FUNCTIONS.get(node.function)
        if function is None:
            raise unknown_name("function", node.function, FUNCTIONS, f"in {quoted(self.text)}")
        return self._call(function, node, terms)

    def _constant(self, node: Literal) -> _Term:
        if node.is_text or node.value is None:
            type_ = Type.ANY if node.value is None else Type.TEXT
        else:
            type_ = TYPE_OF_KIND[node.kind] if node.kind else Type.NUMBER
        return _Term(type_, lambda: Column.constant(node.value, self._dataset.n_rows), node)

    def _variable(self, node: Name) -> _Term:
        dataset, adsl = self._dataset, self._adsl
        name = node.name.removeprefix(f"{dataset.name.upper()}.")
        if name in dataset:
            key, variable = name, dataset.variable(name)
        elif adsl is not None and name.removeprefix(_ADSL) in adsl:
            variable = adsl.variable(name.removeprefix(_ADSL))
            key = _ADSL + variable.key
            if "USUBJID" not in dataset or "USUBJID" not in adsl:
                raise self._error(f"{key} can be reached only where both datasets have USUBJID")
        else:
            raise self._unknown(name)
        type_ = {VarType.CHAR: Type.TEXT, VarType.NUM: Type.NUMBER, None: Type.ANY}[variable.type]

        def evaluate() -> Column[Value]:
            if adsl is None or key in dataset:
                return dataset.column(key)
            return by_subject(adsl, variable.key, dataset)

        term = _Term(TYPE_OF_KIND[variable.kind] if variable.kind else type_, evaluate, Name(key))
        return self._used.setdefault(key, term)

    def _unknown(self, name: str) -> ClinicError:
        if name.startswith(_ADSL) and self._adsl is None:
            return self._error(f"{name} needs ADSL, which is not among the datasets given")
        valid = [*self._dataset.names, *(self._adsl.names if self._adsl else ())]
        close = nearest(name.removeprefix(_ADSL), valid)
        cure = f"Did you mean {close[0]}?" if close else "If it is meant as text, put it in quotes."
        where = f"in {quoted(self.text)}: {self._dataset.name.upper()}"
        return UnknownNameError(f"{where} has no variable {name}. {cure}", close or valid)

    def _comparison(self, node: Call, terms: list[_Term]) -> _Term:
        (left, *others), type_ = self._unify(terms)
        if type_ is Type.TRUTH and node.function not in ("=", "!="):
            raise self._error(f"{node.function!r} takes values, not conditions")
        for term in (left, *others):
            plain = isinstance(term.node, Literal) and isinstance(term.node.value, float)
            if type_ in KIND_OF_TYPE and plain and term.type is Type.NUMBER:
                example = "'10:30'" if type_ is Type.TIME else "'2014-01-31'"
                raise self._error(f"{type_} is compared with the number {term}. Write {example}")
        literals = [term.node for term in others if isinstance(term.node, Literal)]
        if node.function in ("=", "!=", "in") and isinstance(left.node, Name):
            self._sought += [(left, x.value) for x in literals if isinstance(x.value, str)]
        if node.function != "in":
            if node.function not in ("=", "!=") and any(x.value is None for x in literals):
                raise self._error("a missing value is in no order. Write: not missing(X)")
            return _applied(Type.TRUTH, COMPARISONS[node.function], [left, *others], node)
        if len(literals) < len(others):
            return _applied(Type.TRUTH, lambda x, *listed: x in listed, [left, *others], node)
        return _applied(Type.TRUTH, {x.value for x in literals}.__contains__, [left], node)

    def _call(self, function: Function, node: Call, terms: list[_Term]) -> _Term:
        name, takes = repr(node.function), function.takes
        least = len(takes) - function.optional
        if len(terms) < least or (len(terms) > len(takes) and not function.repeats):
            more = " or more" if function.repeats else f" or {len(takes)}" * function.optional
            noun = "argument" if least == 1 and not more else "arguments"
            raise self._error(f"{name} takes {least}{more} {noun}, not {len(terms)}")
        type_ = function.gives
        if type_ is None:
            terms, type_ = self._unify(terms)
        for index, term in enumerate(terms):
            self._require(takes[min(index, len(takes) - 1)], term, name)
        if node.function in ("+", "-"):
            type_ = self._type_of_sum(node.function, *terms)
        if node.function in ("and", "or"):
            return _Term(type_, lambda: _folded(function.apply, terms), node)
        return _applied(type_, function.apply, terms, node)

    def _type_of_sum(self, sign: str, left: _Term, right: _Term) -> Type:
        if right.type not in KIND_OF_TYPE:
            # A date that has no format is a plain number here, so a variable may be either.
            unsure = sign == "-" and not isinstance(right.node, Literal)
            return left.type if left.type in KIND_OF_TYPE and not unsure else Type.NUMBER
        if sign == "-":
            self._unify([left, right])
            return Type.NUMBER
        return Type.NUMBER if left.type in KIND_OF_TYPE else right.type

    def _require(self, wanted: Type, term: _Term, user: str) -> None:
        if Type.TRUTH in (wanted, term.type):
            fits = wanted is term.type
        else:
            either_plain = Type.NUMBER in (wanted, term.type) and {wanted, term.type} <= _NUMERIC
            fits = wanted is term.type or Type.ANY in (wanted, term.type) or either_plain
        if not fits:
            raise self._error(f"{user} takes {wanted}, but {term} is {term.type}")

    def _unify(self, terms: Sequence[_Term]) -> tuple[list[_Term], Type]:
        """Terms that have to be of one type. Text in quotes beside a date is read as a date."""
        dated = next((term for term in terms if term.type in KIND_OF_TYPE), None)
        terms = [self._as_moment(term, dated.type) if dated else term for term in terms]
        first = dated or next((term for term in terms if term.type is not Type.ANY), terms[0])
        for term in terms:
            if term.type not in (first.type, Type.ANY) and not (dated and term.type is Type.NUMBER):
                types = {first.type, term.type}
                cure = "Text goes in quotes, and a number does not"
                if Type.TRUTH in types:
                    cure = "Join conditions with 'and' or 'or'"
                elif dated:
                    cure = "Convert with date(text) or datepart(datetime)"
                raise self._error(f"{first} is {first.type}, but {term} is {term.type}. {cure}")
        return terms, first.type

    def _as_moment(self, term: _Term, type_: Type) -> _Term:
        if not (isinstance(term.node, Literal) and isinstance(term.node.value, str)):
            return term
        literal = moment_literal(term.node.value, Kind.TIME if type_ is Type.TIME else None)
        if literal is None:
            raise self._error(f"{term} is not {type_}. Write it in ISO 8601")
        return self._constant(literal)

    def _error(self, cause: str) -> ClinicError:
        return ClinicError(f"in {quoted(self.text)}: {cause}.")


def by_subject(adsl: Dataset, name: str, dataset: Dataset) -> Column[Value]:
    """A variable of ADSL on each row of another dataset, missing where ADSL lacks the subject."""
    subjects, column = adsl.columns(["USUBJID", name])
    known: dict[Value, Value] = {}
    for subject, value in zip(subjects, column, strict=True):
        if subject is not None and known.setdefault(subject, value) != value:
            raise ClinicError(
                f"{adsl.path or 'ADSL'}: subject {show(subject)} has two values of {name}. "
                "ADSL must have one row for each subject."
            )
    return dataset.column("USUBJID").map(known.get)


def _applied(type_: Type, function: Callable[..., Any], terms: list[_Term], node: Node) -> _Term:
    return _Term(type_, lambda: _apply(function, [term.evaluate() for term in terms]), node)


def _apply(function: Callable[..., Any], columns: list[Column[Any]]) -> Column[Any]:
    """Calls a function once for each distinct tuple of its arguments."""
    varying = [index for index, column in enumerate(columns) if len(column.values) != 1]
    if len(varying) > 1:
        return zip_columns(columns).map(lambda values: function(*values))
    at = varying[0] if varying else 0
    before, after = ([column[0] for column in part] for part in (columns[:at], columns[at + 1 :]))
    return columns[at].map(lambda value: function(*before, value, *after))


def _folded(function: Callable[..., Any], terms: list[_Term]) -> Column[Any]:
    """Two conditions at a time have at most four distinct pairs, however many there are in all."""
    result = terms[0].evaluate()
    for term in terms[1:]:
        result = _apply(function, [result, term.evaluate()])
    return result
