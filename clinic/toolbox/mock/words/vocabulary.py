"""The words that one dataset adds to the language, with ADSL's: names, labels and values."""

import re
from fnmatch import fnmatchcase
from functools import cached_property

from clinic.datasets.column import zip_columns
from clinic.datasets.values import Value, VarType, show
from clinic.errors import ClinicError
from clinic.expr import compile_expression
from clinic.qc.rules.standard import standard_variable
from clinic.toolbox.mock.words.phrasebook import Phrases
from clinic.toolbox.mock.words.terms import (
    PARAMETERS,
    REASONS,
    TOPICS,
    Condition,
    Field,
    NotUnderstood,
)
from clinic.toolbox.mock.words.wordings import is_telling, label_wordings, value_wordings
from clinic.toolbox.workspace import Workspace

MAX_VALUES = 20_000

# Where one value stands in several variables, these are the ones that people mean.
_USUAL = (*PARAMETERS, "AVISIT", "ATPT", *TOPICS, "ASEV", "AESEV", "AEOUT", "ANRIND", "EOSSTT")
# Their values say nothing without the variable's name: ADAE, DAYS, 701.
_NEVER_BARE = r"SRC\w+|STUDYID|DOMAIN|\w*U|B(NRIND|ASETYPE|TOXGR\w*)|\w+DTC"
_COMPLETED_WEEK = (
    "completed week #|complete week #|finished week #|week # completer|完成 week #|完成 week # 治疗"
)


class Vocabulary:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self.workspace = workspace
        self.name = name
        self.dataset = workspace.open(name)
        self.adsl = workspace.adsl if "USUBJID" in self.dataset else None
        self._homes = dict.fromkeys(self.adsl.names, self.adsl) if self.adsl else {}
        self._homes |= dict.fromkeys(self.dataset.names, self.dataset)
        self._fields: dict[str, Field] = {}
        self._values: dict[str, Phrases[Value]] = {}

    def field(self, name: str) -> Field | None:
        key = name.upper()
        if key in self._homes and key not in self._fields:
            home = self._homes[key]
            twin = self.workspace.twin(key) if self.adsl or self.name == "adsl" else None
            self._fields[key] = Field(home.variable(key), self.workspace.label(home, key), twin)
        return self._fields.get(key)

    def first(self, *names: str) -> Field | None:
        return next(filter(None, map(self.field, names)), None)

    @property
    def names(self) -> list[str]:
        return list(self._homes)

    def distinct(self, field: Field) -> list[Value]:
        """A variable's values. A copy in this dataset may lack some that ADSL has."""
        homes = [(self._homes[field.name], field.name)]
        if self.adsl and field.twin:
            homes.append((self.adsl, field.twin))
        if any(self.workspace.is_private(home, name) for home, name in homes):
            return []
        found = (value for home, name in homes for value in home.column(name).values)
        return [value for value in dict.fromkeys(found) if value is not None]

    def values(self, field: Field) -> Phrases[Value]:
        """The ways to say each value of a variable."""
        if field.name not in self._values:
            phrases = self._values[field.name] = Phrases()
            for value in dict.fromkeys([*self.distinct(field), *("YN" if field.is_flag else "")]):
                for text in value_wordings(field.name, show(value, field.variable.kind)):
                    phrases.add(text, value)
        return self._values[field.name]

    def equals(self, field: Field, values: list[Value], explicit: bool = False) -> Condition:
        """A parameter is always put as its code, so that two can be told apart and listed."""
        code = self.field("PARAMCD")
        if field.name == "PARAM" and code and not explicit:
            codes = (code for code, name in self.parameter_names.items() if name in values)
            return Condition.among(code, tuple(codes))
        return Condition.among(field, tuple(values), explicit)

    def concept(self, alternatives: str) -> Field | Condition | None:
        """The first of a concept's meanings that this dataset can express."""
        for meaning in alternatives.split("; "):
            name, _, listed = meaning.partition("=")
            if meaning.startswith("("):
                found: Field | Condition | None = self.expression(meaning[1:-1])
            elif (field := self.field(name)) and listed:
                found = self._with_values(field, listed)
            else:
                found = field
            if found:
                return found
        return None

    def expression(self, text: str) -> Condition | None:
        """A filter in the expression language, if it is one for this dataset."""
        try:
            names = compile_expression(text, self.dataset, self.adsl).require_condition().variables
        except ClinicError:
            return None
        fields = tuple(filter(None, (self.field(name.removeprefix("ADSL.")) for name in names)))
        return Condition(text, fields) if fields else None

    def _with_values(self, field: Field, listed: str) -> Condition | None:
        wanted, _, contrary = listed.partition(" else ")
        if field.is_flag:
            return Condition.among(field, (wanted,))

        def matching(patterns: str) -> list[Value]:
            texts = {value: show(value).strip().upper() for value in self.distinct(field)}
            return [v for v in texts if any(fnmatchcase(texts[v], p) for p in patterns.split(","))]

        values = matching(wanted)
        if contrary and len(values + matching(contrary)) < len(self.distinct(field)):
            return None
        return Condition.among(field, tuple(values)) if values else None

    @cached_property
    def parameter_names(self) -> dict[Value, Value]:
        if not ("PARAMCD" in self.dataset and "PARAM" in self.dataset):
            return {}
        return {p[0]: p[1] for p in zip_columns(self.dataset.columns(["PARAMCD", "PARAM"])).values}

    @cached_property
    def labels(self) -> Phrases[Field]:
        labels: Phrases[Field] = Phrases()
        # The dataset's own variables come first, and so win where ADSL has the same label.
        for name in dict.fromkeys([*self.dataset.names, *self._homes]):
            field, standard = self.field(name), standard_variable(name)
            # Where weight is a parameter, `baseline weight` is its baseline record.
            if field is None or name.removesuffix("BL") in self.parameter_names:
                continue
            if not name.isascii():
                labels.add(name, field)
            for label in (field.label, standard and standard.label):
                for text in label_wordings(label or ""):
                    if not field.is_flag or "Flag" in text:
                        labels.add(text, field)
        return labels

    @cached_property
    def populations(self) -> Phrases[Condition]:
        """Flags by what their labels call them: `Completers of Week 24`."""
        populations: Phrases[Condition] = Phrases()
        for field in filter(None, map(self.field, self._homes)):
            said = re.sub(r"( Population| Analysis| Record)?( Flag)?\??$", "", field.label)
            if field.is_flag and not re.match(
                "Subject|Did |Baseline$|Serious Event$|Analysis$", said
            ):
                populations.add(said, Condition.among(field, ("Y",)))
            if field.is_flag and (week := re.fullmatch(r"COMP(\d+)FL", field.name)):
                for form in _COMPLETED_WEEK.split("|"):
                    populations.add(form.replace("#", week[1]), Condition.among(field, ("Y",)))
        return populations

    @cached_property
    def bare_values(self) -> Phrases[tuple[Field, Value]]:
        """The values that are understood without their variable's name."""
        phrases: Phrases[tuple[Field, Value]] = Phrases()
        fields = [field for field in map(self.field, self._homes) if field and _may_be_bare(field)]
        self.dataset.columns(field.name for field in fields if field.name in self.dataset)
        for field in fields:
            values = [value for value in self.distinct(field) if isinstance(value, str)]
            for value in values if len(values) <= MAX_VALUES or field.name == "USUBJID" else ():
                for text in value_wordings(field.name, value):
                    if is_telling(field.name, text):
                        phrases.add(text, (field, value))
        return phrases

    def codes(self, text: str) -> list[tuple[Field, Value]]:
        """Short values that count only as they are typed, such as K and CR."""
        fields = filter(None, map(self.field, ("PARAMCD", "AVALC"))) if text.isupper() else ()
        return [(field, text) for field in fields if text in self.distinct(field)]

    def has_categories(self, parameters: tuple[Value, ...]) -> bool:
        """Whether these parameters are told by words in AVALC, for which AVAL is only a code."""
        if not ("PARAMCD" in self.dataset and "AVALC" in self.dataset):
            return False
        pairs = zip_columns(self.dataset.columns(["PARAMCD", "AVALC"])).values
        texts = [show(text) for code, text in pairs if code in parameters and text]
        return bool(texts) and all(text[:1].isalpha() for text in texts)

    def chosen(self, meanings: list[tuple[Field, Value]], text: str) -> Condition:
        """The condition that a bare value stands for, of those that it may."""
        # `eye disorders` is the body system. `an eye disorder` is any of those, or the term itself.
        systems = [field for field, _ in meanings if field.name.endswith(("BODSYS", "SOC"))]
        meanings = [m for m in meanings if show(m[1]).casefold() == text.casefold()] or meanings
        fields = list(dict.fromkeys(field for field, _ in meanings))
        if systems and not any(field in systems for field in fields):
            names = ", ".join(field.name for field in (*fields, systems[0]))
            raise NotUnderstood("which_variable", text, names)
        treatment = self.first("TRTP", "TRTA", "TRT01P", "TRT01A", "ARM")
        order = [treatment.name if treatment else "", *_USUAL, *REASONS]
        known = [field for field in fields if field.name in order]
        field = min(known, key=lambda field: order.index(field.name)) if known else fields[0]
        if not known and len(fields) > 1:
            raise NotUnderstood("which_variable", text, ", ".join(f.name for f in fields))
        return self.equals(field, [value for owner, value in meanings if owner == field])


def _may_be_bare(field: Field) -> bool:
    is_text = field.variable.type is VarType.CHAR
    return is_text and not field.is_flag and not re.fullmatch(_NEVER_BARE, field.name)
