"""Splits what was typed into the questions that it holds."""

import re

from clinic.toolbox.mock.words.atoms import atoms_of
from clinic.toolbox.mock.words.phrasebook import phrasebook
from clinic.toolbox.mock.words.spelling import QUOTED
from clinic.toolbox.mock.words.terms import (
    NotUnderstood,
    Role,
)

OF_PEOPLE = "(?i)subj|patient|participant|受试者|患者|人"
_NEXT_QUESTION = r"(?i)[?。!](?!=)|(?<!vs)(?<!no)(?<=[\w)])\.\s+|,?\s+and\s+(?=how |what |which )"
_ASKS = r"(?i)\b(how|what|which|list|show|describe|check|compare)\b|多少|[几哪]|什么|列出|检查|比较"
_MAY_REACH_BACK = r"(?i)\b(in (?!ad)|for|among|by|per|where|each|on|only)\b|[按各每只]"
_STARTS_AFRESH = r"(?i)^\s*how many (subjects|patients)\b"


def questions_in(text: str) -> list[str]:
    unquoted = re.sub(QUOTED, lambda found: "_" * len(found[0]), text)
    breaks = (at for found in re.finditer(_NEXT_QUESTION, unquoted) for at in found.span())
    cuts = [0, *breaks, len(text)]
    parts = (text[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True))
    return list(filter(_says_something, parts))


def stands_alone(part: str, text: str, follows_filter: bool) -> bool:
    """Whether a later part neither narrows an earlier one nor may be narrowed by it."""
    if not re.search(_ASKS, part) or re.search(_MAY_REACH_BACK, part):
        return False
    is_sentence = "?" in text[: text.find(part)]
    return not follows_filter or (is_sentence and re.search(_STARTS_AFRESH, part) is not None)


def _says_something(text: str) -> bool:
    """`Thanks` does not."""
    atoms, at = atoms_of(text), 0
    while at < len(atoms):
        at, words = next(phrasebook().words.at(atoms, at), (at, []))
        if not words or words[0].role is not Role.FILLER:
            return True
    return False


def one_for_each(text: str, named: list[str]) -> list[str]:
    """`rows in adsl and adae` as a question about each."""
    name = f"(?:{'|'.join(map(re.escape, named))})"
    listed = re.search(rf"(?i){name}(?:(?:\s*(?:[,、和与及]|and\b)\s*)+{name})+", text)
    if listed is None or not all(n in listed[0].lower() for n in named):
        return []
    if re.search(r"(?i)\bboth\b|同时|都", text) and re.search(OF_PEOPLE, text):
        return []
    compares = re.search(r"(?i)compar|differ|match|比较|比对|对比|差异|一致", text)
    if compares and not re.search(r"(?i)\bqc\b|prod|生产", text):
        raise NotUnderstood("two_datasets")
    return [text.replace(listed[0], f" {one} ") for one in named]
