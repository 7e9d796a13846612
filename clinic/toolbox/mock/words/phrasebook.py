"""The mock model's fixed language, read from `phrases.toml` and `wording.toml`."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Generic, TypeVar

from clinic.toolbox.mock.words.atoms import Atom, Phrase, phrase_of
from clinic.toolbox.mock.words.terms import Role, Word

T = TypeVar("T")

_LONGEST_PHRASE = 24


class Phrases(Generic[T]):
    """Meanings by phrase. One phrase may have several."""

    def __init__(self) -> None:
        self._meanings: dict[Phrase, list[T]] = {}

    def add(self, text: str, meaning: T) -> None:
        if phrase := phrase_of(text):
            meanings = self._meanings.setdefault(phrase, [])
            if meaning not in meanings:
                meanings.append(meaning)

    def get(self, phrase: Phrase) -> list[T]:
        return self._meanings.get(phrase, [])

    def at(self, atoms: Sequence[Atom], start: int) -> Iterator[tuple[int, list[T]]]:
        """The end and the meanings of each phrase that begins at an atom, longest first."""
        keys = tuple(atom.key for atom in atoms[start : start + _LONGEST_PHRASE])
        for length in range(len(keys), 0, -1):
            if meanings := self.get(keys[:length]):
                yield start + length, meanings


@dataclass(frozen=True)
class Phrasebook:
    words: Phrases[Word]
    #: Other wordings, or variables and values: the alternatives, with `;` between them.
    aliases: Phrases[str]
    concepts: Phrases[str]
    unsupported: Phrases[str]
    units: Phrases[str]


@cache
def phrasebook() -> Phrasebook:
    tables = _read("phrases.toml")
    words: Phrases[Word] = Phrases()
    for key, listed in tables["words"].items():
        role, _, kind = key.partition(".")
        for text in listed.split("|"):
            words.add(text, Word(Role(role), kind))
    unsupported = {listed: reason for reason, listed in tables["unsupported"].items()}
    others = (tables["aliases"], tables["concepts"], unsupported, tables["units"])
    return Phrasebook(words, *map(_phrases, others))


def say(key: str, chinese: bool, *words: object) -> str:
    """A sentence of `wording.toml` in the question's language."""
    return str(_read("wording.toml")[key][chinese]).format(*words)


def _phrases(table: Mapping[str, str]) -> Phrases[str]:
    phrases: Phrases[str] = Phrases()
    for listed, meaning in table.items():
        for text in listed.split("|"):
            phrases.add(text, meaning)
    return phrases


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((files("clinic.toolbox.mock") / name).read_text(encoding="utf-8"))
