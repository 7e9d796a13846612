"""The catalogue: every rule with its scope, its ids and the family that runs it."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from importlib.resources import files
from typing import Any

from clinic.errors import ClinicError, unknown_name
from clinic.qc.rules.families.delegated import AsSpecified, Own
from clinic.qc.rules.names import bind, names_in
from clinic.qc.rules.standard import standard_variable, standard_variables
from clinic.qc.spec import SPEC_RULES
from clinic.results import Severity, digest_of
from clinic.settings.check import VERSIONS, UserRule

_FILES = ("presence", "attributes", "values", "pairs", "derivations", "sources", "beyond")
_SOURCES = {
    "AD": "CDISC ADaM Conformance Rules v5.0",
    "P21": "Pinnacle 21, beyond CDISC's rules",
    "SP": "clinic, against the specification",
    "": "clinic, beyond the standard",
}


@dataclass(frozen=True)
class Rule:
    id: str
    #: One of the classes in `families`: it has `run`, or `run_study` for a rule of the whole study.
    check: Any
    severity: Severity = Severity.ERROR
    #: Empty for all.
    structures: tuple[str, ...] = ()
    adamig: tuple[str, ...] = VERSIONS
    #: Another severity under some versions, which may lie outside `adamig`.
    under: Mapping[str, Severity] = field(default_factory=dict)
    #: Its number in earlier editions of CDISC's rules.
    legacy_id: str = ""
    p21_id: str = ""
    whole_study: bool = False
    note: str = ""

    @property
    def statement(self) -> str:
        return str(self.check.statement())

    @property
    def source(self) -> str:
        if isinstance(self.check, Own):
            return "the study's settings"
        return next(source for prefix, source in _SOURCES.items() if self.id.startswith(prefix))

    def severity_under(self, version: str) -> Severity | None:
        """None where the rule is not of that version."""
        return self.under.get(version, self.severity if version in self.adamig else None)


@cache
def _built_in() -> dict[str, Rule]:
    rules = [rule for text in _texts() for rule in _rules_of(tomllib.loads(text))]
    rules += [
        Rule(
            rule.id,
            AsSpecified(rule.id, f"{rule.title.rstrip('.')}."),
            rule.severity,
            whole_study=rule.whole_study,
            note=rule.explanation,
        )
        for rule in SPEC_RULES
    ]
    order = [prefix for prefix in _SOURCES if prefix]
    rules.sort(key=lambda rule: ([not rule.id.startswith(prefix) for prefix in order], rule.id))
    return {rule.id: rule for rule in rules}


def all_rules(own: Iterable[UserRule] = ()) -> tuple[Rule, ...]:
    """The built-in rules, the standard's first, and then a study's own."""
    rules = dict(_built_in())
    for rule in own:
        added = Rule(rule.id, Own(rule), rule.severity)
        if rules.setdefault(rule.id.upper(), added) is not added:
            raise ClinicError(f"[[rules]] {rule.id}: another rule has this id. Choose another.")
    return tuple(rules.values())


def find_rule(typed: str, own: Iterable[UserRule] = ()) -> Rule:
    """The rule with this id, in any letter case. AD85 and 85 are AD0085."""
    key = typed.strip().upper()
    if key in _built_in():
        return _built_in()[key]
    rules = {rule.id.upper(): rule for rule in all_rules(own)}
    if key not in rules and (number := re.fullmatch("(?:AD)?([0-9]{1,4})([A-Z]?)", key)):
        key = f"AD{number[1].zfill(4)}{number[2]}"
    known_as = (rule for rule in rules.values() if key and key in (rule.p21_id, rule.legacy_id))
    found = rules.get(key) or next(known_as, None)
    if found is None:
        raise unknown_name("rule", typed, [rule.id for rule in rules.values()])
    return found


def editions(rule: Rule) -> list[Rule]:
    """The rules that stand for the same check under other ADaMIG versions."""
    first = rule.legacy_id or rule.id
    return [r for r in _built_in().values() if first in (r.id, r.legacy_id) and r.id != rule.id]


def search(words: str, own: Iterable[UserRule] = ()) -> list[Rule]:
    """The rules that hold every word: in an id, a structure, their text or a variable's label."""
    labels = {variable.name: variable.label or "" for variable in standard_variables()}

    def holds(rule: Rule, word: str) -> bool:
        names = names_in(rule.statement)
        texts = [rule.id, rule.legacy_id, rule.p21_id, *rule.structures, rule.statement, rule.note]
        if word.isupper() and standard_variable(word):  # TRT01P finds TRTxxP, and AGE not AGEU.
            return any(bind(name, word) is not None for name in names)
        texts += [labels.get(name, "") for name in names]
        if re.search(rf"(?<!\w){re.escape(word)}", " ".join(texts), re.IGNORECASE):
            return True
        return any(name[0] != "*" and bind(name, word.upper()) is not None for name in names)

    return [rule for rule in all_rules(own) if all(holds(rule, word) for word in words.split())]


def fingerprint() -> str:
    """Changes whenever the catalogue does."""
    return digest_of(*_texts(), [(rule.id, rule.severity) for rule in SPEC_RULES])


def _texts() -> list[str]:
    folder = files("clinic.qc.rules.data")
    return [folder.joinpath(f"{name}.toml").read_text(encoding="utf-8") for name in _FILES]


def _rules_of(document: Mapping[str, Any]) -> Iterator[Rule]:
    """In a block, a key in capitals is a rule, and the other keys are what its rules share."""
    for block in document["rules"]:
        shared = {key: value for key, value in block.items() if key.islower()}
        for key in block.keys() - shared.keys():
            yield _rule(key, shared | block[key])


def _rule(id_: str, entry: dict[str, Any]) -> Rule:
    family, legacy_id = _family(entry.pop("family")), entry.pop("was", "")
    versions = entry.pop("adamig", "1.0+")
    scope = {
        "severity": Severity(entry.pop("severity", "error")),
        "structures": tuple(entry.pop("structures", "").split()),
        "adamig": VERSIONS[VERSIONS.index(versions[:3]) :]
        if "+" in versions
        else tuple(versions.split()),
        "under": {version: Severity(word) for version, word in entry.pop("under", {}).items()},
        "legacy_id": legacy_id,
        "p21_id": (legacy_id or id_.removeprefix("P21-")) if entry.pop("p21", False) else "",
        "whole_study": not hasattr(family, "run"),
        "note": entry.pop("note", ""),
    }
    return Rule(id_, family(**entry), **scope)


@cache
def _family(path: str) -> Any:
    """`groups.OneToOne` is that class of that module of `families`."""
    module, name = path.split(".")
    return getattr(import_module(f"clinic.qc.rules.families.{module}"), name)
