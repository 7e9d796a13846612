"""`[check]` and `[[rules]]`: conformance, and the rules that a study adds."""

from dataclasses import dataclass

from clinic.results import Severity


@dataclass(frozen=True)
class CheckSettings:
    fail_on: Severity = Severity.WARNING


@dataclass(frozen=True)
class UserRule:
    id: str
    dataset: str
    fails_when: str
    message: str = ""
    severity: Severity = Severity.ERROR
