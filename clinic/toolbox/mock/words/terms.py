"""What the phrases of a question stand for."""

import re
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto

from clinic.datasets.dataset import Variable
from clinic.datasets.values import Value, VarType, show

VISITS = ("AVISIT", "VISIT", "AVISITN", "VISITNUM")
PARAMETERS = ("PARAMCD", "PARAM", "PARAMN")
#: The variables that name an occurrence, best first.
TOPICS = ("AEDECOD", "CMDECOD", "MHDECOD", "AETERM", "CMTRT", "MHTERM", "AEBODSYS", "AESOC")
REASONS = ("DCSREAS", "DCREASCD", "DCDECOD", "DCTREAS")
DEATHS = ("DTHFL", "DTHDT")
CHANGES = ("CHG", "PCHG")
POPULATIONS = r"(SAF|ITT|EFF|FAS|PP\w*|RAND|ENRL|COMP\w+)FL"
TREATMENTS = r"TRT(\d\d)?[AP]|(ACT)?ARM"


class Role(StrEnum):
    """The part that a fixed word plays. `phrases.toml` lists the words of each."""

    FILLER = auto()
    #: `value`, `group`: a noun that adds nothing to the term beside it, and cannot stand alone.
    PADDING = auto()
    #: What is asked for, such as `count` or `describe`.
    ASK = auto()
    STATISTIC = auto()
    #: `subjects` or `records`.
    NOUN = auto()
    #: A noun for the records of a kind of dataset: adverse events.
    DOMAIN = auto()
    DATASET = auto()
    BY = auto()
    #: `in`, `among`: what follows sets the scene.
    SCOPE = auto()
    #: 中: what came before set the scene.
    SCOPE_END = auto()
    #: `be`, `have`, `with` or `who`.
    VERB = auto()
    NOT = auto()
    WITHOUT = auto()
    #: `and`, `or`, `versus` or `comma`.
    JOIN = auto()
    COMPARE = auto()
    #: `or more`, 以上: a comparison that follows its number.
    BOUND = auto()
    BOTH = auto()
    #: `combined`: values that were listed are not to be shown side by side.
    POOLED = auto()
    #: `missing`, `present`, `negative` or `positive`.
    PRESENCE = auto()
    BASELINE = auto()
    BECAUSE = auto()
    ONLY = auto()
    #: `from baseline`, which only a change may have.
    SINCE = auto()
    LIMIT = auto()
    #: How many records a subject must have: `more than two`.
    TIMES = auto()
    #: How many subjects a value must have to be shown.
    THRESHOLD = auto()


class NotUnderstood(Exception):
    """Why a question gets no answer: a key of `wording.toml`, and the words that fill it."""

    def __init__(self, reason: str, *words: str, weight: int = -3) -> None:
        super().__init__(reason)
        self.reason = reason
        self.words = words
        #: How far from understood it was. Of several tries, the least far one is reported.
        self.weight = weight


@dataclass(frozen=True)
class Word:
    role: Role
    kind: str = ""
    #: As typed.
    text: str = ""


@dataclass(frozen=True)
class Field:
    """A variable of the dataset in question, or of ADSL."""

    variable: Variable
    label: str
    #: The variable of ADSL that says the same, if it describes a subject and not a record.
    twin: str | None
    #: As typed.
    said: str = field(default="", compare=False)

    @property
    def name(self) -> str:
        return self.variable.key

    @property
    def is_number(self) -> bool:
        return self.variable.type is VarType.NUM

    @property
    def is_flag(self) -> bool:
        named = re.fullmatch(r".+FL|AES(ER|CAN|CONG|DISAB|DTH|HOSP|LIFE|OD|MIE)", self.name)
        return not self.is_number and named is not None

    def literal(self, value: Value) -> str:
        text = show(value, self.variable.kind)
        is_plain = isinstance(value, float) and self.variable.kind is None
        return text if is_plain else "'" + text.replace("'", "''") + "'"


#: Stands for a subject's number of records, as in `records(ADAE) = 0`.
TALLY = Field(Variable("N_RECORDS", None), "number of records", "N_RECORDS")


@dataclass(frozen=True)
class Condition:
    #: In the expression language.
    text: str
    fields: tuple[Field, ...]
    #: The values, where it says that one variable equals one of them.
    values: tuple[Value, ...] = ()
    #: The question named the variable, and not just a value of it.
    explicit: bool = False
    #: The values were listed in order to be shown side by side.
    split: bool = False
    #: The values were listed after `both`: a subject has a record of each.
    each: bool = False
    #: The same condition as a visit, for `baseline` in a list of visits.
    as_visit: "Condition | None" = None

    @staticmethod
    def among(field: Field, values: tuple[Value, ...], explicit: bool = False) -> "Condition":
        listed = ", ".join(map(field.literal, values))
        test = f"= {listed}" if len(values) == 1 else f"in ({listed})"
        return Condition(f"{field.name} {test}", (field,), values, explicit)

    @staticmethod
    def presence(field: Field, kind: str) -> "Condition":
        forms = {"missing": "missing({})", "present": "not missing({})"}
        if field.is_number and not field.variable.kind:
            forms |= {"negative": "{} < 0", "positive": "{} > 0"}
        if kind not in forms:
            raise NotUnderstood("placed", kind)
        return Condition(forms[kind].format(field.name), (field,), explicit=True)

    @property
    def name(self) -> str:
        return self.fields[0].name

    @property
    def of_subject(self) -> bool:
        return all(field.twin for field in self.fields)

    @property
    def is_outcome(self) -> bool:
        """Died, completed or discontinued: a verb in its own right."""
        completed = self.name == "DCDECOD" and "COMPLETED" in self.text
        return completed or self.name in (*DEATHS, "EOSSTT", "EOTSTT", "DISCONFL", "DSRAEFL")

    def negated(self) -> "Condition":
        if len(self.values) == 1:
            text = f"{self.name} != {self.fields[0].literal(self.values[0])}"
        elif re.fullmatch(r"missing\(\w+\)", self.text):
            text = f"not {self.text}"
        elif re.fullmatch(r"not missing\([\w.]+\)", self.text):
            text = self.text.removeprefix("not ")
        elif self.values:
            text = self.text.replace(" in (", " not in (", 1)
        elif self.fields[0].is_number and "missing(" not in self.text:
            # "Not over 65" does not take in those whose age is unknown.
            text = f"not ({self.text}) and not missing({self.name})"
        else:
            text = f"not ({self.text})"
        return replace(self, text=text, values=(), split=False, as_visit=None)

    def in_adsl(self) -> str:
        """The text with ADSL's names for the variables."""
        twins = {field.name: field.twin or field.name for field in self.fields}
        return re.sub(
            r"""'[^']*'|"[^"]*"|\w+""", lambda m: twins.get(m[0].upper(), m[0]), self.text
        )


Term = Word | Field | Condition


def neighbour(terms: list[Term], at: int) -> Term | None:
    return terms[at] if 0 <= at < len(terms) else None


def is_word(term: Term | None, role: Role, *kinds: str) -> bool:
    return isinstance(term, Word) and term.role is role and (not kinds or term.kind in kinds)


def of_record(term: Term | None) -> bool:
    """Whether a term speaks of records, such as events, and not of the subject."""
    if isinstance(term, Condition):
        return not term.of_subject
    return is_word(term, Role.DOMAIN) or is_word(term, Role.NOUN, "records")


def text_of(term: Term) -> str:
    if isinstance(term, Word):
        return term.text
    return (term.said if isinstance(term, Field) else "") or term.name


def is_topic(term: Term | None) -> bool:
    """Whether a term names a kind of event."""
    return isinstance(term, Condition) and term.name in TOPICS


def names_parameter(term: Term | None) -> bool:
    return isinstance(term, Condition) and term.name in PARAMETERS and bool(term.values)


def is_by(terms: list[Term], at: int) -> bool:
    """Whether a term stands in the list of variables that follows `by`."""
    while isinstance(last := neighbour(terms, at - 1), Field) or is_word(last, Role.JOIN):
        at -= 1
    return is_word(last, Role.BY)
