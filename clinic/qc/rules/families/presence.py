"""Which variables a dataset must have, and must not have."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from clinic.datasets.values import VarType
from clinic.expr import compile_expression
from clinic.qc.rules.masks import every, inverse
from clinic.qc.rules.names import Binding, fill, is_template, names_in
from clinic.qc.rules.scope import Fault, Outcomes, Scope, matches_in, on_rows
from clinic.results import listed


def choices(text: str) -> list[list[str]]:
    """`A & B | C` is A with B, or else C."""
    return [[name.strip() for name in choice.split("&")] for choice in text.split("|")]


def in_words(text: str) -> str:
    joint = " with " if "|" in text else " and "
    return listed((joint.join(choice) for choice in choices(text)), "or", limit=20)


@dataclass(frozen=True)
class Required:
    needs: str
    #: Variables whose presence makes the rule apply. `AE.AESEV` is one of SDTM, and `EX.` a domain.
    given: str = ""
    #: A condition that some row must meet for the rule to apply, here or in SDTM.
    if_any: str = ""
    #: An index in `needs` may be any, and need not be that of `given`.
    any_index: bool = False
    #: What a finding calls `needs`, where its names would say too little or too much.
    called: str = ""

    def statement(self) -> str:
        need = f"the dataset must have {in_words(self.needs)}."
        if self.if_any:
            return f"Where any row has {self.if_any}, {need}"
        if self.given:
            return f"Where there is {in_words(self.given).rstrip('.')}, {need}"
        return need[0].upper() + need[1:]

    def run(self, scope: Scope) -> Outcomes:
        for grounds, binding in self._grounds(scope):
            needs = self.needs if self.any_index else fill(self.needs, binding)
            lacking = [
                [name for name in choice if not matches_in(scope.dataset, name)]
                for choice in choices(needs)
            ]
            called = self.called or in_words(needs)
            yield _absence(scope, called, lacking, grounds) if all(lacking) else None

    def _grounds(self, scope: Scope) -> Iterator[tuple[str, Binding]]:
        if self.if_any:
            source, _, name = names_in(self.if_any)[0].rpartition(".")
            dataset = scope.source(source) if source else scope.dataset
            if name in dataset and 1 in compile_expression(self.if_any, dataset).mask():
                yield f"some rows have {self.if_any}", {}
        elif "." in self.given:
            source, _, name = self.given.partition(".")
            if name in scope.source(source) or not name:
                yield f"SDTM has {self.given.rstrip('.')}", {}
        elif self.given:
            for first, *others in choices(self.given):
                for name, binding in scope.matches(first):
                    names = list(dict.fromkeys([name, *(fill(other, binding) for other in others)]))
                    if all(name in scope.dataset for name in names):
                        yield f"{listed(names)} {'are' if names[1:] else 'is'} there", binding
        else:
            yield "", {}


def _absence(scope: Scope, called: str, lacking: list[list[str]], grounds: str) -> Fault:
    names = list(dict.fromkeys(name for choice in lacking for name in choice))
    absent = [name for name in names if not is_template(name)]
    present = [name for name in names_in(grounds) if name in scope.dataset]
    if lacking[1:] or not absent:
        lack, plural = f"The dataset has no {called}", ""
    elif grounds:
        lack, plural = f"{listed(names)} {'are' if names[1:] else 'is'} missing", ""
    else:
        lack = f"The required variable {names[0]} is missing"
        plural = "The required variables {} are missing."
    ending = f", although {grounds}" if grounds else "" if plural else ", and needs one"
    return Fault(f"{lack}{ending}.", (*absent, *present), topic="absence", plural=plural)


@dataclass(frozen=True)
class Prohibited:
    variables: str

    def statement(self) -> str:
        return f"The dataset must not have {listed(self.variables.split(), 'or')}."

    def run(self, scope: Scope) -> Outcomes:
        for name in self.variables.split():
            sentence = f"{name} is not allowed in a dataset of this structure."
            yield Fault(sentence, (name,), topic="presence") if name in scope.dataset else None


@dataclass(frozen=True)
class Consecutive:
    variable: str

    def statement(self) -> str:
        return f"The periods of {self.variable} must be numbered from 01 without a gap."

    def run(self, scope: Scope) -> Outcomes:
        for name, binding in scope.matches(self.variable):
            before = fill(self.variable, {"xx": f"{max(int(binding['xx']) - 1, 1):02}"})
            sentence = f"{before} is missing, although {name} is there."
            sound = before in scope.dataset
            yield None if sound else Fault(sentence, (before, name), topic="absence")


@dataclass(frozen=True)
class NumericTwin:
    """A numeric code that is named as its text is, plus N. A final N alone proves nothing."""

    #: What the code needs of its text: `presence`, or a `value` on the same row.
    needs: str

    def statement(self) -> str:
        if self.needs == "presence":
            return "A numeric code, labelled (N), needs the text variable that it codes."
        return "Where a numeric code such as RACEN has a value, its text variable must have one."

    def run(self, scope: Scope) -> Outcomes:
        dataset = scope.dataset
        for variable in dataset.variables:
            code, text = variable.key, variable.key[:-1]
            # ADURN is a duration, and a flag's code ends in FN where its text ends in FL.
            if variable.type is not VarType.NUM or not re.fullmatch(r".+(?<!F)(?<!DUR)N", code):
                continue
            if text not in dataset:
                if self.needs == "presence" and (variable.label or "").endswith("(N)"):
                    yield self._lone(scope, code)
            elif self.needs == "presence":
                yield None
            elif dataset.variable(text).type is not VarType.NUM:
                rows = every(scope.filled(code), inverse(scope.filled(text)))
                yield on_rows(rows, f"{text} is blank although {code} has a value", (text, code))

    @staticmethod
    def _lone(scope: Scope, code: str) -> Fault | None:
        """Eight characters force a code to drop letters of its text's name, as AVALCA1N does."""
        label = (scope.dataset.variable(code).label or "").removesuffix("(N)").strip().casefold()
        shortened = re.compile(".?".join(map(re.escape, code[:-1])) + ".?")
        for other in scope.dataset.variables:
            named_alike = other.key != code and shortened.fullmatch(other.key)
            if named_alike or (other.label or "").casefold() == label:
                return None
        sentence = f"{code[:-1]} is missing, although the dataset has its numeric code {code}."
        return Fault(sentence, (code[:-1], code), topic="absence")
