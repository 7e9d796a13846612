"""A question as atoms: words, numbers, dates, quoted text, signs and single Chinese characters."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from clinic.toolbox.mock.words.spelling import normalized

Phrase = tuple[str, ...]

_HAN = "\u3400-\u9fff"
_ATOM = rf"""(?P<QUOTED>(?<![a-z0-9])'(?:[^']|'')*'d?(?![a-z])|"[^"]*"d?|“[^”]*”|‘[^’]*’|「[^」]*」)
    |(?P<DATE>(?<![\d-])(?:19|20)\d\d-[01]\d(?![\d-])|\d{{4}}-\d\d-\d\d(?![\d-])
        |\d{{1,2}}[a-z]{{3}}\d{{4}})
    |(?P<NUMBER>\d+(?:\.\d+)?|(?<![\w.)])\.\d+)
    |(?P<WORD>[{_HAN}]|[^\W\d{_HAN}][^\W{_HAN}]*)
    |(?P<SIGN>[<>=!^~]=|<>|\S)"""
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"


class Shape(Enum):
    WORD = auto()
    NUMBER = auto()
    DATE = auto()
    QUOTED = auto()
    SIGN = auto()


@dataclass(frozen=True)
class Atom:
    shape: Shape
    #: As typed.
    text: str
    #: What it is matched by: lower case, singular, and a number in digits.
    key: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def unquoted(self) -> str:
        if self.shape is not Shape.QUOTED:
            return self.text
        return self.text.rstrip("dD")[1:-1].replace("''", "'")


def atoms_of(text: str) -> list[Atom]:
    """The atoms of normalized text."""
    atoms = []
    for found in re.finditer(_ATOM, text, re.VERBOSE | re.IGNORECASE):
        shape, key = Shape[found.lastgroup or ""], found[0].casefold()
        if key in _NUMBER_WORDS.split():
            shape, key = Shape.NUMBER, str(_NUMBER_WORDS.split().index(key))
        elif shape is Shape.WORD:
            key = _singular(key, found[0])
        atoms.append(Atom(shape, found[0], key, found.start()))
    return atoms


@lru_cache(maxsize=50_000)
def phrase_of(text: str) -> Phrase:
    if text.isascii() and text.replace(" ", "").isalpha():
        # Most values are plain words, and there may be thousands.
        words = text.lower().split()
        if not set(words) & set(_NUMBER_WORDS.split()) and "wk" not in words:
            return tuple(map(_singular, words))
    return tuple(atom.key for atom in atoms_of(normalized(text)))


def is_chinese(text: str) -> bool:
    return re.search(f"[{_HAN}]", text) is not None


def _singular(word: str, typed: str = "") -> str:
    if re.fullmatch("[A-Z]{3,}s", typed):
        return word[:-1]
    if len(word) <= 3 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return word
    return word[:-3] + "y" if word.endswith("ies") else word[:-1]
