"""Names, labels, types and formats: in themselves, and against the standard, ADSL and SDTM."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.values import VarType, kind_of_format
from clinic.qc.findings import quoted
from clinic.qc.rules.result import Reason
from clinic.qc.rules.scope import Fault, NotApplicableError, Outcomes, Scope, on_rows
from clinic.qc.rules.standard import definitions
from clinic.results import listed

MAX_NAME = 8
MAX_LABEL = 40
MAX_TEXT = 200
ADSL_LABEL = "Subject-Level Analysis Dataset"

_TYPES = {VarType.NUM: "numeric", VarType.CHAR: "character"}


def _attribute(variable: Variable, attribute: str) -> str | None:
    """None where the file does not state it."""
    if attribute == "type":
        return None if variable.guessed or variable.type is None else _TYPES[variable.type]
    if attribute == "format" and variable.format:
        # A plain $20. shows text just as no format does.
        return "" if re.fullmatch(r"\$\d*\.", variable.format) else variable.format
    return variable.label if attribute == "label" else variable.format


def _stated(scope: Scope, attribute: str, templates: str = "") -> Iterator[tuple[str, str]]:
    """Each variable, or each that fits a template, with an attribute that the file states."""
    names = [name for template in templates.split() for name, _ in scope.matches(template)]
    values = {
        name: _attribute(scope.dataset.variable(name), attribute)
        for name in (names if templates else scope.dataset.names)
    }
    if values and set(values.values()) == {None}:
        raise NotApplicableError(Reason.NO_ATTRIBUTES)
    return ((name, value) for name, value in values.items() if value is not None)


def _fault(name: str, attribute: str, value: str, contrast: str) -> Fault:
    if not value:
        sentence, plural = f"{name} has no {attribute}, {contrast}.", f"{{}} have no {attribute}."
        return Fault(sentence, (name,), topic=attribute, plural=plural)
    has = f"is {value}" if attribute == "type" else f"has the {attribute} {quoted(value)}"
    return Fault(f"{name} {has}, {contrast}.", (name,), topic=attribute)


@dataclass(frozen=True)
class Name:
    #: A regular expression for the names that fail.
    fails: str
    says: str
    must: str

    def statement(self) -> str:
        return self.must

    def run(self, scope: Scope) -> Outcomes:
        for name in scope.dataset.names:
            fails = re.fullmatch(self.fails, name, re.DOTALL)
            yield Fault(f"The name {name} {self.says}.", (name,), topic="name") if fails else None


@dataclass(frozen=True)
class LabelLength:
    def statement(self) -> str:
        return f"A label must have at most {MAX_LABEL} characters."

    def run(self, scope: Scope) -> Outcomes:
        for name, label in _stated(scope, "label"):
            sentence = f"The label of {name} has {len(label)} characters; the limit is {MAX_LABEL}."
            yield Fault(sentence, (name,), topic="length") if len(label) > MAX_LABEL else None


@dataclass(frozen=True)
class LabelWords:
    variable: str
    words: str

    def statement(self) -> str:
        return f"The label of {self.variable} must be the standard's, or hold {self.words!r}."

    def run(self, scope: Scope) -> Outcomes:
        for name, label in _stated(scope, "label", self.variable):
            standard = [_letters(variable.label or "") for _, variable in definitions(name)]
            sound = _letters(self.words) in _letters(label) or _letters(label) in standard
            yield None if sound else _fault(name, "label", label, f"but needs {self.words!r} in it")


def _letters(label: str) -> str:
    """Date/Time is Datetime, and the standard itself shortens Imputation."""
    return re.sub(r"[\W_]", "", label.casefold()).replace("imputation", "imput")


@dataclass(frozen=True)
class AsStandard:
    attribute: str
    #: The placeholders of names whose labels a sponsor may adapt.
    free: str = ""

    def statement(self) -> str:
        return f"A standard variable must have the standard's {self.attribute}."

    def run(self, scope: Scope) -> Outcomes:
        for name, value in _stated(scope, self.attribute):
            wanted = [
                _attribute(variable, self.attribute) or ""
                for template, variable in definitions(name)
                if not any(placeholder in template for placeholder in self.free.split())
            ]
            if value in wanted:
                yield None
            elif wanted and len(wanted[0]) <= MAX_LABEL:
                shown = wanted[0] if self.attribute == "type" else quoted(wanted[0])
                yield _fault(name, self.attribute, value, f"but the standard's is {shown}")


@dataclass(frozen=True)
class AsSource:
    attribute: str
    #: ADSL or SDTM.
    source: str

    def statement(self) -> str:
        return f"A variable that {self.source} also has must have the same {self.attribute} there."

    def run(self, scope: Scope) -> Outcomes:
        sources = self._sources(scope)
        for name, value in _stated(scope, self.attribute):
            stated = {
                _attribute(source.variable(name), self.attribute): source.name
                for source in reversed(sources)
                if name in source
            }
            stated.pop(None, None)
            if value in stated:
                yield None
            elif stated:
                other, source = stated.popitem()
                shown = other if self.attribute == "type" else quoted(other) if other else "none"
                contrast = f"but in {source} it {'is' if other else 'has'} {shown}"
                if other and other.casefold() == value.casefold():
                    contrast += " (only the letter case differs)"
                yield _fault(name, self.attribute, value, contrast)

    def _sources(self, scope: Scope) -> list[Dataset]:
        if self.source == "ADSL":
            return [] if scope.is_adsl else [scope.adsl]
        if not scope.study.sdtm:
            raise NotApplicableError(Reason.NO_SDTM)
        return [scope.source(name) for name in scope.study.sdtm]


@dataclass(frozen=True)
class Numeric:
    variables: str

    def statement(self) -> str:
        return f"{listed(self.variables.split())} must be numeric."

    def run(self, scope: Scope) -> Outcomes:
        for name, type_ in _stated(scope, "type", self.variables):
            yield None if type_ == "numeric" else _fault(name, "type", type_, "but must be numeric")


@dataclass(frozen=True)
class Formatted:
    variable: str
    kind: str

    def statement(self) -> str:
        return f"A numeric {self.variable} must have a {self.kind} format."

    def run(self, scope: Scope) -> Outcomes:
        for name, format_ in _stated(scope, "format", self.variable):
            if scope.dataset.variable(name).type is VarType.NUM:
                contrast = f"but needs a {self.kind} format"
                sound = kind_of_format(format_) == self.kind
                yield None if sound else _fault(name, "format", format_, contrast)


@dataclass(frozen=True)
class AdslLabel:
    #: Whether the rule is about ADSL, or about every other dataset.
    of_adsl: bool

    def statement(self) -> str:
        return f"{'ADSL must' if self.of_adsl else 'Only ADSL may'} have the label {ADSL_LABEL!r}."

    def run(self, scope: Scope) -> Outcomes:
        label = scope.dataset.label
        if label is None:
            raise NotApplicableError(Reason.NO_ATTRIBUTES)
        if self.of_adsl and label != ADSL_LABEL:
            has = f"the label {quoted(label)}" if label else "no label"
            yield Fault(f"The dataset has {has}, but ADSL's must be {ADSL_LABEL!r}.")
        elif not self.of_adsl and label == ADSL_LABEL and not scope.is_adsl:
            yield Fault(f"The dataset has the label {ADSL_LABEL!r}, which is ADSL's alone.")
        else:
            yield None


@dataclass(frozen=True)
class DeclaredClass:
    #: Whether the rule is about the datasets whose names start with AD, or about the others.
    named_ad: bool

    def statement(self) -> str:
        if self.named_ad:
            return "A dataset whose name starts with AD must have a class in define.xml."
        return (
            "A dataset that has an ADaM class in define.xml must have a name that starts with AD."
        )

    def run(self, scope: Scope) -> Outcomes:
        name = scope.dataset.name
        if not scope.study.specs:
            raise NotApplicableError(Reason.NO_SPEC)
        for spec in scope.study.specs:
            if (declared := spec.dataset(name)) is None:
                continue
            if name.startswith("AD") != self.named_ad or bool(declared.class_name) == self.named_ad:
                yield None
            elif self.named_ad:
                yield Fault(f"{name} has no class in {spec.path.name}.")
            else:
                yield Fault(f"{name} is of class {declared.class_name}, so must be named AD...")


@dataclass(frozen=True)
class TransportLimits:
    """The standard counts characters, but a transport file counts bytes."""

    def statement(self) -> str:
        return (
            f"XPT version 5 holds {MAX_NAME} bytes of a dataset's name, {MAX_LABEL} of a label "
            f"and {MAX_TEXT} of a text."
        )

    def run(self, scope: Scope) -> Outcomes:
        dataset = scope.dataset

        def size(text: str) -> int:
            return len(text.encode(dataset.encoding, "replace"))

        def too_long(what: str, text: str, limit: int, *names: str) -> Fault | None:
            sentence = f"{what} has {len(text)} characters and takes {size(text)} bytes"
            fault = Fault(f"{sentence}; XPT version 5 holds {limit}.", names, topic="length")
            return fault if size(text) > limit else None

        # A CSV has no name but its file's, which may well be a working title.
        if dataset.file_format != "csv":
            yield too_long(f"The dataset's name {dataset.name}", dataset.name, MAX_NAME)
        yield too_long("The dataset's label", dataset.label or "", MAX_LABEL)
        for variable in dataset.variables:
            name = variable.key
            yield too_long(f"The label of {name}", variable.label or "", MAX_LABEL, name)
            if variable.type is not VarType.CHAR:
                continue
            column = dataset.column(name)
            rows = column.mask(lambda text: isinstance(text, str) and size(text) > MAX_TEXT)
            if 1 in rows:
                text = str(column[rows.index(1)])
                first = f"the first has {len(text)} characters and takes {size(text)} bytes"
                yield on_rows(rows, f"{name} is over {MAX_TEXT} bytes", [name], first)
            elif (variable.length or 0) > MAX_TEXT:
                sentence = (
                    f"{name} is {variable.length} bytes wide; XPT version 5 holds {MAX_TEXT}."
                )
                yield Fault(sentence, (name,), topic="width")
