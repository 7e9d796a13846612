"""Finds the figures in a model's words: digits of any script, and English or Chinese numbers."""

import re
import unicodedata
from collections.abc import Collection, Iterator

_NUMBER_WORD = (
    "zero|nought|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|dozen"
    "|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|fou?r|fif|six|seven|eigh|nine)t(?:y|ie)"
    "|hundred|thousand|[mb]illion|trillion|half|halve|quarter|twice|thrice"
    "|third|fifth|eighth|ninth|twelfth"
)
_ENGLISH = re.compile(rf"(?:(?:{_NUMBER_WORD})(?:and|point)?)+(?:th)?(?:s|fold)?", re.I)
_ROMAN = re.compile(r"(?=.{3})M{0,3}(?:C[MD]|D?C{0,3})(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})")
_CHINESE = "零〇一二两兩俩三仨四五六七八九十廿卅百千万萬亿億半壹贰貳叁叄肆伍陆陸柒捌玖拾佰仟"
_PICTURES = "🔟💯"
# Cyrillic and Greek letters that pass for Latin ones.
_LOOKALIKES = str.maketrans("аеіорсухѕοЕОТΕΟΤ", "aeiopcyxsoEOTEOT")
# Everyday phrases that hold a numeral and state no amount.
_IDIOMS = re.compile(
    r"\b(?:(?:which|this|that|the|no|each|any|another|other|next|right|wrong) ones?|ones"
    r"|one(?= (?:row|record|value|baseline) (?:per|for each)\b| of (?:these|the following)\b)"
    r"|one[ -]to[ -](?:one|many)|(?:third|fourth) quartile|third[ -]party"
    r"|half[ -]life|(?:one|two)[ -]sided)\b|/m2\b"
    rf"|(?<![{_CHINESE}])(?:一对一|一一对应|四舍五入|[唯统同哪这那每任单逐]一|[上下]一(?=[步次个])|进一步|万一|千万(?=[不别要])"
    r"|一(?:致|些|下|般|起(?!不良|事件)|样|定|直|旦|律|并|切|览)|十分(?![之钟])|百分[比位率数]|四分位"
    rf"|两(?:者|边|侧)|[大登]陆|陆续|队伍|配伍|收拾|零散)(?![{_CHINESE}])",
    re.I,
)
_TOKEN = re.compile(rf"[A-Za-z_][A-Za-z0-9_]*|\d+(?:[.,]\d+)*|[{_CHINESE}]+|[^\x00-\x7f]")
# TRT01P, ANL01FL and AGEGR1 are plainly names. N254 and AGE75 are names only if seen before.
_PLAIN_NAME = re.compile(r"[A-Z]+0?[0-9][A-Z]{2,5}|[A-Z]{3,}0?[0-9][A-Z]?|Q[13]")


def visible(text: str) -> str:
    """`text` without the characters that hide, reorder or overprint what a reader sees."""
    text = "\n".join(text.replace("\t", " ").splitlines())
    return "".join(c for c in text if c == "\n" or unicodedata.category(c)[0] != "C")


def plain(text: str) -> str:
    """The form in which texts are judged: no full-width letters, superscripts or accents."""
    parts = unicodedata.normalize("NFKD", text).translate(_LOOKALIKES)
    marks = (c for c in set(parts) if unicodedata.category(c) in ("Mn", "Me", "Cf"))
    return parts.translate(dict.fromkeys(map(ord, marks)))


def tokens(text: str) -> set[str]:
    """The words and numbers of a text, as `figures` compares them."""
    return {_compared(token) for token in set(_split(text))}


def names_in(text: str) -> set[str]:
    """Those of its tokens that state no amount where they stand, such as AD0018 and MCV."""
    return {t for t in tokens(text) if t.isascii() and t.isidentifier() and not _is_spelt(t)}


def figures(text: str, allowed: Collection[str] = (), words: bool = True) -> Iterator[str]:
    """Each figure in `text` that is not among the `allowed` tokens."""
    for token in _split(text):
        if _compared(token) in allowed:
            continue
        if any(unicodedata.category(c)[0] == "N" or c in _PICTURES for c in token):
            if not _PLAIN_NAME.fullmatch(token):
                yield token
        elif words and (token[0] in _CHINESE or _is_spelt(token) or _ROMAN.fullmatch(token)):
            yield token


def _split(text: str) -> list[str]:
    return _TOKEN.findall(_IDIOMS.sub(" ", plain(text)))


def _is_spelt(token: str) -> bool:
    return any(len(part) < 100 and _ENGLISH.fullmatch(part) for part in token.split("_"))


def _compared(token: str) -> str:
    return re.sub(r",(?=\d{3}\b)", "", token).casefold()
