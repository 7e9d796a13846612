"""Search over the rule catalogue, the study's spec and the user's notes."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from clinic.agent.facts import Fact
from clinic.agent.memory import Document, Hit, Index
from clinic.agent.tools import ToolResult
from clinic.toolbox.documents import documents_of
from clinic.toolbox.tools.selection import note_fact
from clinic.toolbox.workspace import Workspace

#: From the sweep of `clinic eval --sweep`.
THRESHOLD = 0.55
MAX_HITS = 3
SOURCES = ("spec", "notes", "rules")

_MAX_TITLES = 30


def search_knowledge(
    workspace: Workspace, query: str, sources: Sequence[str] = SOURCES
) -> ToolResult:
    every = search(workspace, query, sources)
    hits = every[:MAX_HITS]
    found = [
        {"title": d.title, "text": d.shown, "source": d.source, "score": hit.score}
        for hit in hits
        for d in [hit.document]
    ]
    facts = [
        Fact(d.id, d.shown, f"{d.title} ({d.source})", about={"statistic": "hit"})
        for d in (hit.document for hit in hits)
    ]
    if rest := [hit.document.title.partition(",")[0] for hit in every[MAX_HITS:]]:
        more = ", ".join(rest[:_MAX_TITLES]) + ", and more" * (len(rest) > _MAX_TITLES)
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
    different = {hit.document.shown: hit for hit in reversed(best)}
    return [hit for hit in best if different[hit.document.shown] is hit]


def _source(document: Document) -> str:
    return document.id.partition(".")[0]


@lru_cache(maxsize=2)
def _index(workspace: Workspace, version: str) -> Index:
    return Index(documents_of(workspace), THRESHOLD, _glossary()["glossary"], _glossary()["ignore"])


@cache
def _glossary() -> dict[str, Any]:
    return tomllib.loads((files("clinic.toolbox") / "glossary.toml").read_text(encoding="utf-8"))
