"""Search over the rule catalogue, the study's spec and the user's notes."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from clinic.agent.facts import Fact
from clinic.agent.memory import Document, Hit, Index
from clinic.agent.tools import ToolResult
from clinic.datasets.spec import Spec, VariableSpec
from clinic.files import read_text
from clinic.qc.rules.catalogue import all_rules
from clinic.toolbox.tools.selection import note_fact
from clinic.toolbox.workspace import Workspace

#: From the sweep of `clinic eval --sweep`.
THRESHOLD = 0.55
MAX_HITS = 3
MAX_NOTE_BYTES = 8 * 2**20
SOURCES = ("spec", "notes", "rules")

_MAX_PASSAGE = 900
_MAX_TERMS = 30


def search_knowledge(
    workspace: Workspace, query: str, sources: Sequence[str] = SOURCES
) -> ToolResult:
    every = search(workspace, query, sources)
    hits = every[:MAX_HITS]
    found = [
        {"title": d.title, "text": d.text, "source": d.source, "score": hit.score}
        for hit in hits
        for d in [hit.document]
    ]
    facts = [
        Fact(d.id, d.text, f"{d.title} ({d.source})", about={"statistic": "hit"})
        for d in (hit.document for hit in hits)
    ]
    if rest := [hit.document.title.partition(",")[0] for hit in every[MAX_HITS:]]:
        more = ", ".join(rest[:_MAX_TERMS]) + ", and more" * (len(rest) > _MAX_TERMS)
        facts.append(note_fact("search", 0, f"These also match: {more}."))
    searched = {_source(d) for d in _index(workspace, workspace.version()).documents} & {*sources}
    return ToolResult.success({"hits": found, "searched": sorted(searched)}, facts)


def search(
    workspace: Workspace, query: str, sources: Sequence[str] = SOURCES, threshold: float = THRESHOLD
) -> list[Hit]:
    """A variable or a rule that the query names is what it is about, so others are no hits."""
    index = _index(workspace, workspace.version())
    hits = index.search(query, limit=len(index.documents), threshold=threshold)
    hits = tuple(hit for hit in hits if _source(hit.document) in sources)
    words = set(re.findall(r"[a-z][a-z0-9_]+", query.lower()))
    capitals = {word.lower() for word in re.findall(r"[A-Z][A-Z0-9_]+", query)}
    ids = [document.id.split(".") for document in index.documents]
    datasets = words & {parts[1] for parts in ids if parts[0] == "spec"}
    known = {parts[-1] for parts in ids if parts[0] != "notes"} - datasets
    # `age` in a sentence is a word, but AGE and trtemfl are names.
    names = known & capitals or {name for name in known & words if len(name) > 5 or len(words) < 5}

    def is_apt(hit: Hit) -> bool:
        kind, *rest = hit.document.id.split(".")
        if kind == "spec":
            return (not datasets or rest[0] in datasets) and (not names or rest[-1] in names)
        text = f"{hit.document.title} {hit.document.text}".lower()
        return names & capitals <= set(re.findall(r"\w+", text, re.ASCII))

    asks_rules = re.search("(?i)rule|规则", query) is not None

    def rank(hit: Hit) -> tuple[bool, bool]:
        # A variable of ADSL is derived there, and only copied elsewhere.
        is_origin = bool(names) and hit.document.id.startswith("spec.adsl.")
        return (_source(hit.document) == "rules") != asks_rules, not is_origin

    best = sorted(filter(is_apt, hits), key=rank)
    # A variable that is copied to many datasets is told of once.
    different = {hit.document.text: hit for hit in reversed(best)}
    return [hit for hit in best if different[hit.document.text] is hit]


def _source(document: Document) -> str:
    return document.id.partition(".")[0]


@lru_cache(maxsize=2)
def _index(workspace: Workspace, version: str) -> Index:
    documents = list(_of_spec(workspace.spec)) if workspace.spec else []
    for number, path in enumerate(workspace.notes(), 1):
        documents += _of_note(path, number, workspace.config.read.encoding)
    for rule in all_rules(workspace.config.rules):
        title = " ".join(filter(None, dict.fromkeys(("Rule", rule.id, rule.p21_id))))
        text = f"{rule.statement} {rule.note}".strip()
        documents.append(Document(f"rules.{rule.id.lower()}", title, text, rule.source))
    return Index(documents, THRESHOLD, _glossary()["glossary"], _glossary()["ignore"])


@cache
def _glossary() -> dict[str, Any]:
    return tomllib.loads((files("clinic.toolbox") / "glossary.toml").read_text(encoding="utf-8"))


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
