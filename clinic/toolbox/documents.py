"""What can be searched: the study's spec, the user's notes and the rule catalogue, as passages."""

import re
from collections.abc import Iterator
from pathlib import Path

from clinic.agent.memory import Document
from clinic.datasets.spec import Spec, VariableSpec
from clinic.files import read_text
from clinic.qc.rules.catalogue import all_rules
from clinic.toolbox.workspace import Workspace

MAX_NOTE_BYTES = 8 * 2**20

_MAX_PASSAGE = 900
_MAX_TERMS = 30


def documents_of(workspace: Workspace) -> list[Document]:
    """An id starts with `spec`, `notes` or `rules`."""
    documents = list(_of_spec(workspace.spec)) if workspace.spec else []
    for number, path in enumerate(workspace.notes(), 1):
        documents += _of_note(path, number, workspace.config.read.encoding)
    for rule in all_rules(workspace.config.rules):
        title = " ".join(filter(None, dict.fromkeys(("Rule", rule.id, rule.p21_id))))
        key = f"rules.{rule.id.lower()}"
        documents.append(Document(key, title, rule.statement, rule.source, aside=rule.note))
    return documents


def _of_spec(spec: Spec) -> Iterator[Document]:
    for dataset in spec.datasets.values():
        key = f"spec.{dataset.name.lower()}"
        keys = dataset.keys and f"Keys: {', '.join(dataset.keys)}"
        text = _sentences(
            dataset.structure and f"Structure: {dataset.structure}", keys, dataset.comment
        )
        yield Document(
            key, f"{dataset.name}, {dataset.label}", text or dataset.label, spec.path.name
        )
        for variable in dataset.variables:
            title = f"{dataset.name}.{variable.name}, {variable.label}"
            yield Document(f"{key}.{variable.name.lower()}", title, _told(variable), spec.path.name)


def _told(variable: VariableSpec) -> str:
    terms = list(variable.codelist.terms) if variable.codelist else []
    listed = ", ".join(terms[:_MAX_TERMS]) + ", and more" * (len(terms) > _MAX_TERMS)
    special = (
        f"Where {v.where_text}: {v.item.method}" for v in variable.value_level if v.item.method
    )
    text = _sentences(
        variable.origin and f"Origin: {variable.origin}",
        variable.predecessor and f"Copied from {variable.predecessor}",
        *dict.fromkeys((variable.method, variable.comment)),
        *special,
        listed and f"Codelist: {listed}",
    )
    cut = text[: 2 * _MAX_PASSAGE] + " (cut: the spec has more)" * (len(text) > 2 * _MAX_PASSAGE)
    return cut or "The spec gives no origin or method."


def _sentences(*parts: object) -> str:
    return " ".join(" ".join(str(part).split()).rstrip(".") + "." for part in parts if part)


def _of_note(path: Path, number: int, encoding: str | None) -> Iterator[Document]:
    """A passage is a paragraph, titled by the heading above it."""
    heading, start, lines = path.stem, 0, list[str]()
    cure = "Save the note as UTF-8, or give its encoding with --encoding."
    for at, line in enumerate(
        [*read_text(path, encoding, MAX_NOTE_BYTES, cure).splitlines(), ""], 1
    ):
        is_heading = re.match("#+ ", line)
        if lines and (is_heading or not line.strip() or sum(map(len, lines)) > _MAX_PASSAGE):
            source = f"{path.name} line {start}"
            yield Document(f"notes.{number}.line{start}", heading, " ".join(lines), source)
            lines = []
        if is_heading:
            heading = line.strip("# ")
        elif line.strip():
            start = start if lines else at
            lines.append(line.strip())
