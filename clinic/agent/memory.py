"""Search over documents in English and Chinese, with scores that one threshold can judge.

A raw BM25 score grows with the query and the collection, so no fixed number says "nothing here
answers this". The score here is the share of the query that a document covers, each term weighed by
its rarity. A term that no document has weighs most, which is what sinks a question off the subject.
"""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

MAX_QUERY_CHARS = 2_000

# A term's first mention earns this much of its weight. Repeats and brevity earn the rest.
_PRESENCE = 0.6
_TITLE_REPEATS = 3

_HAN = "\u3400-\u9fff"
_TOKEN = rf"[{_HAN}]+|[^\W_{_HAN}]+"
_ENGLISH_STOPS = (
    "a about an and any are as at be been by can could did do does for from had has have how i if "
    "in into is it its me my of on or our please s shall should show so tell than that the their "
    "them then there these this to us was we were what when where which who why will with would "
    "you your"
)
_CHINESE_STOPS = (
    "为什么 怎么样 是什么 有没有 告诉我 什么 怎么 怎样 如何 哪些 哪个 哪里 是否 请问 一下 我们 "
    "这个 那个 可以 应该 关于 的 了 吗 呢 是"
)
_STOPS = frozenset(_ENGLISH_STOPS.split())
_ENDINGS = ("ations", "ation", "ating", "ated", "ates", "ate", "ings", "ing", "ed", "es", "s", "e")

#: The wordings of one part of a query. A document may match any of them.
_Concept = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Document:
    id: str
    title: str
    text: str
    #: What an answer cites.
    source: str = ""
    #: Shown with the text but not searched: a caveat names things that the text is not about.
    aside: str = ""

    @property
    def shown(self) -> str:
        return f"{self.text} {self.aside}".strip()


@dataclass(frozen=True)
class Hit:
    document: Document
    #: From 0 to 1.
    score: float


def terms(text: str) -> list[str]:
    """The stems of words and, since Chinese has no spaces, each pair of its characters."""
    return [term for token in _tokens(text) for term in _terms_of(token)]


class Index:
    """`glossary` gives a phrase another wording, in either language. `ignore` adds stop words."""

    def __init__(
        self,
        documents: Iterable[Document],
        threshold: float = 0.0,
        glossary: Mapping[str, str] | None = None,
        ignore: Iterable[str] = (),
    ) -> None:
        self.documents = tuple(documents)
        self.threshold = threshold
        self._ignored = {term for word in ignore for term in terms(word)}
        self._glossary = {_folded(phrase): other for phrase, other in (glossary or {}).items()}
        phrases = sorted(self._glossary, key=len, reverse=True)
        self._phrase = "|".join(map(_whole_phrase, phrases)) or "(?!)"
        counts = [Counter(terms(d.title) * _TITLE_REPEATS + terms(d.text)) for d in self.documents]
        average = sum(count.total() for count in counts) / max(len(counts), 1) or 1
        self._strengths: dict[str, dict[int, float]] = {}
        for position, count in enumerate(counts):
            damping = 1.2 * (0.25 + 0.75 * count.total() / average)  # BM25's usual k1 and b.
            for term, n in count.items():
                strength = _PRESENCE + (1 - _PRESENCE) * n / (n + damping)
                self._strengths.setdefault(term, {})[position] = strength

    def search(self, query: str, limit: int = 5, threshold: float | None = None) -> tuple[Hit, ...]:
        """The best documents that reach the threshold, best first. There may be none."""
        scores: dict[int, float] = defaultdict(float)
        total = 0.0
        for concept, share in dict(self._concepts(query[:MAX_QUERY_CHARS])).items():
            matches = self._matches(concept)
            weight = share * self._rarity(sum(value >= _PRESENCE for value in matches.values()))
            total += weight
            for position, strength in matches.items():
                scores[position] += weight * strength
        floor = self.threshold if threshold is None else threshold
        best = sorted(scores, key=lambda position: (-scores[position], position))[:limit]
        hits = (Hit(self.documents[at], round(scores[at] / total, 4)) for at in best)
        return tuple(hit for hit in hits if hit.score >= floor)

    def _concepts(self, query: str) -> Iterator[tuple[_Concept, float]]:
        """Each part of a query, with how much of a word it is."""
        for index, part in enumerate(re.split(f"({self._phrase})", _folded(query))):
            if index % 2:
                wordings = (tuple(terms(part)), tuple(terms(self._glossary[part])))
                if not self._ignored.issuperset(wordings[0]):
                    yield wordings, 1.0
                continue
            for token in _tokens(part):
                for term, share in self._shares(token):
                    if term not in self._ignored:
                        yield ((term,),), share

    def _shares(self, token: str) -> Iterator[tuple[str, float]]:
        if not _is_chinese(token):
            yield _stem(token), 1.0
            return
        # A pair that straddles two words is in no document, and must not count as a strange word.
        # So each character is half a word, shared among the known pairs that it is part of.
        pairs = _terms_of(token)
        known = [pair in self._strengths or pair in self._ignored for pair in pairs]
        shares: dict[str, float] = defaultdict(float)
        for at, character in enumerate(token):
            homes = [pairs[i] for i in (at - 1, at) if 0 <= i < len(pairs) and known[i]]
            # One stray character is most often a particle.
            for term in homes or [character] * (len(token) > 1):
                shares[term] += 0.5 / max(len(homes), 1)
        yield from shares.items()

    def _matches(self, concept: _Concept) -> dict[int, float]:
        best: dict[int, float] = {}
        for wording in concept:
            found: dict[int, float] = defaultdict(float)
            for term in wording:
                for position, strength in self._strengths.get(term, {}).items():
                    found[position] += strength / len(wording)
            for position, strength in found.items():
                best[position] = max(strength, best.get(position, 0.0))
        return best

    def _rarity(self, n_documents: int) -> float:
        n = max(n_documents, 1)
        return math.log(1 + (max(len(self.documents), 1) - n + 0.5) / (n + 0.5))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _tokens(text: str) -> list[str]:
    spaced = re.sub(_CHINESE_STOPS.replace(" ", "|"), " ", _folded(text))
    return [token for token in re.findall(_TOKEN, spaced) if token not in _STOPS]


def _terms_of(token: str) -> list[str]:
    if _is_chinese(token):
        return [token[at : at + 2] for at in range(max(len(token) - 1, 1))]
    return [_stem(token)]


def _is_chinese(token: str) -> bool:
    return _HAN[0] <= token[0] <= _HAN[-1]


def _whole_phrase(phrase: str) -> str:
    escaped = re.escape(phrase)
    return f"(?<![a-z0-9]){escaped}(?![a-z0-9])" if phrase.isascii() else escaped


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    """Enough to make derive, derived and derivation one term. Short codes are left whole."""
    word = re.sub("(?<=..)ie[sd]$", "y", word)
    for ending in _ENDINGS:
        stem = word.removesuffix(ending)
        if stem != word and len(stem) >= 3 and not (ending == "s" and stem[-1] in "sui"):
            doubled = ending in ("ed", "ing") and stem[-1] == stem[-2] and stem[-1] in "gmnprt"
            return stem[:-1] if doubled else stem
    return word
