"""What a specification says, whichever file it came from. Names are in upper case.

Text that the file does not give is empty, and a number is None.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.values import VarType, kind_of_format

_NUMBER_TYPES = ("integer", "float", "double", "decimal", "num", "numeric", "number")
_TEXT_TYPES = ("text", "string", "char", "character", "uri")
_MOMENT_TYPES = ("date", "datetime", "time")
_ISO_TYPES = r"(partial|incomplete|duration|interval)(date|time|datetime)"


class Comparator(StrEnum):
    EQ = "EQ"
    NE = "NE"
    IN = "IN"
    NOTIN = "NOTIN"
    LT = "LT"
    LE = "LE"
    GT = "GT"
    GE = "GE"


@dataclass(frozen=True)
class Codelist:
    name: str
    #: Each coded value with its decode.
    terms: Mapping[str, str] = field(default_factory=dict)
    #: An outside dictionary, such as `MedDRA 8.0`, whose terms the spec does not list.
    dictionary: str = ""


@dataclass(frozen=True)
class Condition:
    """One test of a where clause."""

    variable: str
    comparator: Comparator
    values: tuple[str, ...]
    #: Set only where the variable belongs to another dataset.
    dataset: str = ""

    def __str__(self) -> str:
        name = f"{self.dataset}.{self.variable}".lstrip(".")
        values = ", ".join(self.values)
        several = self.comparator in (Comparator.IN, Comparator.NOTIN)
        return f"{name} {self.comparator} {f'({values})' if several else values}"


@dataclass(frozen=True)
class VariableSpec:
    name: str
    #: Define-XML's word in lower case: `text`, `integer`, `float`, `date`, `partialdate`.
    data_type: str = ""
    label: str = ""
    #: Bytes for text, and digits for a number.
    length: int | None = None
    #: As `sas_format` gives it.
    format: str = ""
    mandatory: bool = False
    #: Declared to hold no values.
    no_data: bool = False
    codelist: Codelist | None = None
    #: `Derived`, `Predecessor`, `CRF`.
    origin: str = ""
    #: Where a copied variable comes from, as `DM.AGE`.
    predecessor: str = ""
    method: str = ""
    comment: str = ""
    value_level: tuple["ValueSpec", ...] = ()

    @property
    def type(self) -> VarType | None:
        """None where the spec gives no type that is known."""
        if self.data_type in _NUMBER_TYPES:
            return VarType.NUM
        if self.data_type in _MOMENT_TYPES:
            # In Define-XML these are ISO 8601 text, but specs also call a SAS date `date`.
            is_number = kind_of_format(self.format) and not self.name.endswith("DTC")
            return VarType.NUM if is_number else VarType.CHAR
        if self.data_type in _TEXT_TYPES or re.fullmatch(_ISO_TYPES, self.data_type):
            return VarType.CHAR
        return None

    def as_variable(self) -> Variable:
        is_number = self.type is VarType.NUM
        # ADaM's dates are numbers by their names, whatever word the spec has for them.
        is_open = self.data_type in _MOMENT_TYPES and self.name.endswith(("DT", "TM"))
        return Variable(
            self.name,
            None if is_open and not is_number else self.type,
            self.label or None,
            None if is_number else self.length,
            self.format or None,
            kind=kind_of_format(self.format) if is_number else None,
        )


@dataclass(frozen=True)
class ValueSpec:
    """Value-level metadata: what a variable holds on some of the rows."""

    #: The rows that meet every condition of any one clause.
    where: tuple[tuple[Condition, ...], ...]
    #: It bears the variable's own name.
    item: VariableSpec

    @property
    def where_text(self) -> str:
        return " or ".join(" and ".join(map(str, clause)) for clause in self.where)


@dataclass(frozen=True)
class DatasetSpec:
    name: str
    #: In the order that the spec asks for.
    variables: tuple[VariableSpec, ...] = ()
    label: str = ""
    #: In upper case, as written: `BASIC DATA STRUCTURE`, or `BDS` in Define-XML 1.0.
    class_name: str = ""
    #: In upper case: `TIME-TO-EVENT`, `ADVERSE EVENT`.
    subclass: str = ""
    #: `one record per subject`.
    structure: str = ""
    keys: tuple[str, ...] = ()
    comment: str = ""
    #: Declared to hold no rows, so its file may be left out.
    no_data: bool = False
    #: What the spec says of this dataset that cannot be used, a sentence each.
    problems: tuple[str, ...] = ()

    def variable(self, name: str) -> VariableSpec | None:
        key = name.upper()
        return next((variable for variable in self.variables if variable.name == key), None)


@dataclass(frozen=True)
class Spec:
    path: Path
    #: `Define-XML 2.1` or `Excel`.
    file_format: str
    #: By name, in the file's order.
    datasets: Mapping[str, DatasetSpec]
    #: The name and version of each standard that it declares, as `("ADaMIG", "1.1")`.
    standards: tuple[tuple[str, str], ...] = ()

    @property
    def adamig(self) -> str | None:
        """The version of the ADaM Implementation Guide that it declares."""
        for name, version in self.standards:
            letters = re.sub("[^A-Z]", "", name.upper()).removeprefix("CDISC")
            if letters in ("ADAM", "ADAMIG") and (found := re.search(r"(?<![\d.])1\.\d", version)):
                return found[0]
        # ADaMIG 1.0 is the only guide of its time, so its files name the model, ADaM 2.1, instead.
        is_adam = any("ADAM" in name.upper() for name, _ in self.standards)
        return "1.0" if is_adam and self.file_format == "Define-XML 1.0" else None

    def dataset(self, name: str) -> DatasetSpec | None:
        return self.datasets.get(name.upper())

    def keys(self, name: str) -> tuple[str, ...]:
        """The keys of a dataset, or none where the spec does not have it."""
        declared = self.dataset(name)
        return declared.keys if declared else ()

    def typed(self, dataset: Dataset) -> Dataset:
        """A CSV read with the types that the spec gives it. Any other dataset stays as it is."""
        declared = self.dataset(dataset.name)
        if declared is None:
            return dataset
        return dataset.with_types(variable.as_variable() for variable in declared.variables)


def sas_format(text: str) -> str:
    """A display format as SAS stores it: `date9` is `DATE9.`, and `8.0` is `8.`."""
    name, _, decimals = text.strip().upper().partition(".")
    return f"{name}.{decimals.lstrip('0')}" if name else ""


def whole_number(text: str) -> int | None:
    """A length or an order number. None where the text is not one."""
    found = re.fullmatch(r"\s*\$?(\d{1,9})(\.0*)?\s*", text, re.ASCII)
    return int(found[1]) if found else None


def is_yes(text: str) -> bool:
    return text.strip().lower() in ("yes", "y", "true")


def name_list(text: str) -> tuple[str, ...]:
    """The names in `STUDYID, USUBJID`, each once."""
    return tuple(dict.fromkeys(re.findall(r"[^\s,;]+", text.upper())))
