"""Entries of the catalogue, as JSON and as text."""

import textwrap
from collections.abc import Sequence

from clinic.qc.rules.catalogue import Rule, editions
from clinic.report.text import grid, visible
from clinic.results import Json, counted
from clinic.settings.check import VERSIONS

_PLACEHOLDERS = "In names, xx and zz are 01-99, y is 1-99, w is 1-9, * is any root and -- a domain."


def as_json(rules: Sequence[Rule]) -> Json:
    entries = [
        {
            "rule": rule.id,
            "statement": rule.statement,
            "severity": rule.severity.value,
            "structures": list(rule.structures),
            "adamig": list(rule.adamig),
            "p21_id": rule.p21_id,
            "legacy_id": rule.legacy_id,
            "source": rule.source,
            "note": rule.note,
        }
        for rule in rules
    ]
    return {"rules": entries}


def as_text(rules: Sequence[Rule]) -> str:
    """One line for each rule."""
    header = ("Rule", "P21", "Severity", "ADaMIG", "Structure", "")
    rows = [(r.id, r.p21_id, r.severity, _versions(r), _structures(r), r.statement) for r in rules]
    ending = f"{counted(len(rules), 'rule')}. `clinic rules ID` explains one."
    return "\n".join([*grid([header, *rows]), "", ending, _PLACEHOLDERS])


def explanation(rule: Rule) -> str:
    severities = [
        rule.severity,
        *(f"{word} under {version}" for version, word in rule.under.items()),
    ]
    facts = {
        "Severity": ", ".join(severities),
        "Applies to": "the whole study"
        if rule.whole_study
        else ", ".join(rule.structures) or "all",
        "ADaMIG": ", ".join(rule.adamig),
        "Fails when": _condition(rule),
        "Pinnacle 21": rule.p21_id,
        "Formerly": rule.legacy_id,
        "Other versions": other_versions(rule),
        "Source": rule.source,
    }
    lines = [*textwrap.wrap(visible(f"{rule.id}  {rule.statement}"), 100), ""]
    lines += grid(((name, text) for name, text in facts.items() if text), indent=2)
    if rule.note:
        lines += ["", *textwrap.wrap(rule.note, 100)]
    return "\n".join(lines)


def other_versions(rule: Rule) -> str:
    return ", ".join(f"{other.id} ({_versions(other)})" for other in editions(rule))


def _condition(rule: Rule) -> str:
    condition = getattr(rule.check, "fails_when", "")
    return " ".join((condition if isinstance(condition, str) else condition[-1]).split())


def _structures(rule: Rule) -> str:
    """The device structures mostly follow their plain ones, and would only widen the list."""
    plain = [name for name in rule.structures if not name.startswith("MD")]
    return " ".join(plain or rule.structures) or "all"


def _versions(rule: Rule) -> str:
    first, last = rule.adamig[0], rule.adamig[-1]
    is_span = "".join(rule.adamig) in "".join(VERSIONS) and first != last
    return f"{first}-{last}" if is_span else ",".join(rule.adamig)
