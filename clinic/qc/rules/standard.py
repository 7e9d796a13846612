"""The variables that the standard defines, with their types and labels."""

import re
from functools import cache, lru_cache
from importlib.resources import files

from clinic.datasets.dataset import Variable
from clinic.datasets.values import VarType
from clinic.qc.rules.names import bind

# The SDTM domains of events and interventions, whose variables an occurrence dataset carries.
_DOMAINS = ("AE", "AG", "BE", "CE", "CM", "DS", "DV", "EC", "EX", "HO", "MH", "ML", "PR", "SU")


@cache
def standard_variables() -> tuple[Variable, ...]:
    """Every variable of ADaMIG 1.3 and OCCDS 1.1, named by its template (TRTxxP)."""
    text = files("clinic.qc.rules.data").joinpath("variables.tsv").read_text(encoding="utf-8")
    rows = (line.split("\t") for line in text.splitlines() if not line.startswith("#"))
    return tuple(Variable(name, VarType(type_), label) for name, type_, label in rows)


def standard_variable(name: str) -> Variable | None:
    """The standard's type and label for a name such as TRT01P, or None for a sponsor's own."""
    return next((variable for _, variable in definitions(name.upper())), None)


@lru_cache(maxsize=4096)
def definitions(name: str) -> tuple[tuple[str, Variable], ...]:
    """Each template that an upper-case name fits, with the variable that it then defines."""
    found = []
    # CMDECOD has a definition of its own, which outranks that of --DECOD.
    for template in (*_by_initial().get(name[:1], ()), *_by_initial()["-"]):
        binding = bind(template.name, name)
        if binding is not None and binding.get("--", "AE") in _DOMAINS:
            words = re.split(r"(\W)", template.label or "")
            label = "".join(binding.get(word, word) for word in words)
            found.append((template.name, Variable(name, template.type, label)))
    return tuple(found)


@cache
def _by_initial() -> dict[str, list[Variable]]:
    initials: dict[str, list[Variable]] = {}
    for template in standard_variables():
        initials.setdefault(template.name[0], []).append(template)
    return initials
