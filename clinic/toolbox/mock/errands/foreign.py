"""What the mock model can ask of a registry that `build_registry` did not make.

Without the study's names, labels and values, it knows only jobs on a whole dataset.
"""

from clinic.agent.actions import Call
from clinic.agent.models import Request
from clinic.toolbox.mock.errands.errand import Errand
from clinic.toolbox.mock.words.atoms import Shape, atoms_of
from clinic.toolbox.mock.words.phrasebook import phrasebook
from clinic.toolbox.mock.words.spelling import normalized
from clinic.toolbox.mock.words.terms import NotUnderstood, Role

_TOOLS = {
    "datasets": ("list_datasets",),
    "compare": ("compare_datasets",),
    "check": ("describe_dataset", "run_qc_checks"),
    **dict.fromkeys(("describe", "variables", "missing", "records"), ("describe_dataset",)),
}
_HARMLESS = (Role.FILLER, Role.PADDING, Role.VERB, Role.SCOPE, Role.SCOPE_END, Role.JOIN)


def foreign_errands(request: Request) -> list[Errand]:
    atoms, at = atoms_of(normalized(request.goal)), 0
    kinds, names = set[str](), list[str]()
    while at < len(atoms):
        atom = atoms[at]
        at, words = next(phrasebook().words.at(atoms, at), (at + 1, []))
        if not words and atom.shape is Shape.WORD and atom.key.startswith("ad") and not names:
            names.append(atom.text.lower())
        elif words and words[0].kind in (*_TOOLS, "count", "show", "list"):
            kinds.add(words[0].kind)
        elif not words or words[0].role not in _HARMLESS:
            raise NotUnderstood("unknown", atom.text)
    offered = {tool.name for tool in request.tools}
    needed = next((tools for kind, tools in _TOOLS.items() if kind in kinds), None)
    if needed is None or ("datasets" in kinds) == bool(names):
        raise NotUnderstood("nothing")
    if "missing" in kinds and "check" in kinds:
        needed = _TOOLS["missing"]
    if needed[-1] not in offered:
        raise NotUnderstood("no_tool", needed[-1])
    args = {"dataset": names[0]} if names else {}
    return [Errand(Call(tool, args), ("all",)) for tool in needed if tool in offered]
