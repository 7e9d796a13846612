"""Rules that each row passes or fails by itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from clinic.datasets.values import VarType, is_missing, show
from clinic.qc.findings import quoted
from clinic.qc.rules.families.presence import choices, in_words
from clinic.qc.rules.masks import among, either, every, inverse
from clinic.qc.rules.names import Binding, fill, is_template, names_in, rename
from clinic.qc.rules.result import Reason
from clinic.qc.rules.scope import NotApplicableError, Outcomes, Scope, on_rows
from clinic.results import listed


@dataclass(frozen=True)
class Values:
    variables: str
    #: Blank text stands for a missing value of either type.
    allowed: Sequence[str | int]
    given: str = ""

    def statement(self) -> str:
        start = f"Where there is {self.given}, " if self.given else ""
        return f"{start}{listed(self.variables.split())} must be {self._choices()}."

    def run(self, scope: Scope) -> Outcomes:
        allowed = {value if value != "" else None for value in self.allowed}
        for template in self.variables.split():
            for name, *_ in scope.resolve(template, *self.given.split()):
                column = scope.dataset.column(name)
                wrong = {v: quoted(v) for v in column.values if v not in allowed}
                if None in allowed:
                    wrong = {v: text for v, text in wrong.items() if not is_missing(v)}
                clause = f"{name} is {listed(wrong.values(), 'or', limit=4)}"
                rows = among(column, wrong)
                yield on_rows(rows, clause, [name], f"it must be {self._choices()}")

    def _choices(self) -> str:
        return listed((repr(value) if value != "" else "blank" for value in self.allowed), "or")


@dataclass(frozen=True)
class Text:
    #: A regular expression that is found in the values that fail.
    fails: str
    says: str
    must: str
    #: A name or a template. Unset for every character variable.
    variable: str = ""

    def statement(self) -> str:
        return self.must

    def run(self, scope: Scope) -> Outcomes:
        search = re.compile(self.fails, re.DOTALL).search
        texts = [v.key for v in scope.dataset.variables if v.type is VarType.CHAR]
        names = [name for name, _ in scope.matches(self.variable)] if self.variable else texts
        for name in names:
            column = scope.dataset.column(name)
            wrong = {v: quoted(v) for v in column.values if v is not None and search(show(v))}
            rows = among(column, wrong)
            detail = listed(wrong.values(), limit=4) if self.variable else ""
            yield on_rows(rows, f"{name} {self.says}", [name], detail)


@dataclass(frozen=True)
class Filled:
    needs: str
    #: The variable whose value makes the rule apply to a row. Unset for every row.
    when: str = ""
    #: A needed variable that is not there counts as blank, and does not excuse the dataset.
    even_if_absent: bool = False

    def statement(self) -> str:
        if not self.when:
            return f"{in_words(self.needs)} must have a value on every row."
        return f"Where {self.when} has a value, {in_words(self.needs)} must have one."

    def run(self, scope: Scope) -> Outcomes:
        for name, binding in scope.matches(self.when) if self.when else [("", {})]:
            options = choices(fill(self.needs, binding))
            needed = [other for option in options for other in option]
            there = [other for other in needed if other in scope.dataset]
            if there != needed and not self.even_if_absent:
                continue
            rows = inverse(either(*(every(*map(scope.filled, option)) for option in options)))
            if name:
                rows = every(rows, scope.filled(name))
            if 1 not in rows:
                yield None
                continue
            lacking = [other for other in needed if every(rows, scope.filled(other)) != rows]
            blank = f"{listed(lacking)} are" if options[1:] else f"{listed(lacking, 'or')} is"
            although = f" although {name} has a value" if name else ""
            there.sort(key=lambda other: other not in lacking)
            yield on_rows(rows, f"{blank} blank{although}", [*there, name] if name else there)


@dataclass(frozen=True)
class Condition:
    #: An expression, or several, of which the first is used whose variables are all there.
    fails_when: str | Sequence[str]
    says: str
    #: A study's design may call for it, so a dataset in which most rows fail is left alone.
    customary: bool = False

    def statement(self) -> str:
        return f"There must be no row on which {self.says}."

    def run(self, scope: Scope) -> Outcomes:
        variants = [self.fails_when] if isinstance(self.fails_when, str) else self.fails_when
        names = names_in(variants[-1])
        first = next(filter(is_template, names), names[0])
        bindings: list[Binding] = [binding for _, binding in scope.matches(first)]
        for binding in bindings:
            compiled = (scope.expression(variant, binding) for variant in variants)
            if (expression := next(filter(None, compiled), None)) is None:
                continue
            if 1 not in (rows := expression.mask()):
                yield None
                continue
            if self.customary and rows.count(1) > max(len(rows) / 2, 2):
                raise NotApplicableError(Reason.OTHER_DEFINITION)
            clause = rename(self.says, {name: fill(name, binding) for name in names_in(self.says)})
            clause = clause[0].upper() + clause[1:]
            own = [name for name in expression.variables if name in scope.dataset]
            yield on_rows(rows, clause, own, beside=scope.from_adsl(expression))
