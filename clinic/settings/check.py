"""`[check]` and `[[rules]]`: conformance, and the rules that a study adds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from clinic.errors import ClinicError, unknown_name
from clinic.results import Severity

Adamig = Literal["1.0", "1.1", "1.2", "1.3"]
VERSIONS: tuple[str, ...] = get_args(Adamig)

#: Each structure, with the one that it is a special case of.
STRUCTURES = {
    "ADSL": None,
    "BDS": None,
    "TTE": "BDS",
    "NCA": "BDS",
    "PPK": "BDS",
    "OCCDS": None,
    "OCCDS-AE": "OCCDS",
    "ADDL": None,
    "MDBDS": None,
    "MDTTE": "MDBDS",
    "MDOCCDS": None,
    "OTHER": None,
    "SDTM": None,
}


@dataclass(frozen=True)
class CheckSettings:
    #: The mildest severity that fails.
    fail_on: Severity = Severity.WARNING
    #: Unset, it is read from define.xml or inferred from the data.
    adamig: Adamig | None = None
    #: By dataset name, where the inferred structure is wrong: `ADEFF = ["BDS", "TTE"]`.
    structures: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: Ids of rules that do not apply to this study. The summary counts them.
    skip: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.adamig is not None and self.adamig not in VERSIONS:
            raise ClinicError(f"no ADaMIG version {self.adamig!r}. Give one of {list(VERSIONS)}.")
        for name, structures in self.structures.items():
            for structure in structures or ("",):
                if structure.upper() not in STRUCTURES:
                    raise unknown_name("structure", structure, STRUCTURES, name.upper())


@dataclass(frozen=True)
class UserRule:
    id: str
    dataset: str
    #: An expression that is true on the rows that break the rule.
    fails_when: str
    message: str = ""
    severity: Severity = Severity.ERROR

    def __post_init__(self) -> None:
        for key in ("id", "dataset", "fails_when"):
            if not getattr(self, key).strip():
                raise ClinicError(f"{key} is blank. Fill it in.")
