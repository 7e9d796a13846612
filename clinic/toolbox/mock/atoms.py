"""A question as atoms: words, numbers, dates, quoted text, signs and single Chinese characters."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

Phrase = tuple[str, ...]

_HAN = "\u3400-\u9fff"
_ATOM = rf"""(?P<QUOTED>(?<![a-z0-9])'(?:[^']|'')*'d?(?![a-z])|"[^"]*"d?|“[^”]*”|‘[^’]*’|「[^」]*」)
    |(?P<DATE>\d{{4}}-\d\d-\d\d(?![\d-])|\d{{1,2}}[a-z]{{3}}\d{{4}})
    |(?P<NUMBER>\d+(?:\.\d+)?|(?<![\w.)])\.\d+)
    |(?P<WORD>[{_HAN}]|[^\W\d{_HAN}][^\W{_HAN}]*)
    |(?P<SIGN>[<>=!^~]=|<>|\S)"""
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_CHINESE_NUMBERS = "零 一 二 三 四 五 六 七 八 九 十 十一 十二"
_PERIODS = {"周": "week", "天": "day", "个月": "month", "周期": "cycle"}
_REWRITES: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"(?<=[a-z])['’]s\b", " "),
    (r"\bcan['’]t\b|(?<=[a-z])n['’]t\b", " not"),
    (r"(?<=[a-z])-(?=[a-z])|(?<=\d)-(?=years?\b)", " "),
    (r"\b(week|wk|day|month|visit|cycle|grade|top)-?(?=\d)", r"\1 "),
    (r"\bwk\b", "week"),
    (r"(?<=\d)[–—~](?=\d)", "-"),
    (r"\b(ad\w+)\.(xpt|csv|json|ndjson|dsjc|sas7bdat)\b", r"\1"),
    (r"(\d{4})年(\d\d?)月(\d\d?)日", lambda m: f" {m[1]}-{m[2]:0>2}-{m[3]:0>2} "),
    (r"第\s*(\d+)\s*(周期|周|天|个月)", lambda m: f" {_PERIODS[m[2]]} {m[1]} "),
)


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


def normalized(text: str) -> str:
    """One spelling for what keyboards and habits spell in several ways. Quoted text is kept."""
    parts = re.split(r"""((?<!\w)'[^']*'|"[^"]*")""", unicodedata.normalize("NFKC", text))
    numbers = _CHINESE_NUMBERS.split()
    for index in range(0, len(parts), 2):
        parts[index] = re.sub(
            f"(?<=[第前])({'|'.join(reversed(numbers))})(?![一二三四五六七八九十百])",
            lambda found: str(numbers.index(found[0])),
            parts[index],
        )
        for pattern, replacement in _REWRITES:
            parts[index] = re.sub(pattern, replacement, parts[index], flags=re.IGNORECASE)
    return "".join(parts)


def atoms_of(text: str) -> list[Atom]:
    """The atoms of normalized text."""
    atoms = []
    for found in re.finditer(_ATOM, text, re.VERBOSE | re.IGNORECASE):
        shape, key = Shape[found.lastgroup or ""], found[0].casefold()
        if key in _NUMBER_WORDS.split():
            shape, key = Shape.NUMBER, str(_NUMBER_WORDS.split().index(key))
        elif shape is Shape.WORD:
            key = _singular(key)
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


def _singular(word: str) -> str:
    if len(word) <= 3 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return word
    return word[:-3] + "y" if word.endswith("ies") else word[:-1]
