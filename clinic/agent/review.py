"""Judges a model's answer: every figure must be a fact, told of the thing that it belongs to."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count, groupby, islice

from clinic.agent.facts import Fact
from clinic.agent.figures import figures, names_in, plain, tokens, visible
from clinic.agent.guards import Guard, Screen, mentions, phrases
from clinic.agent.memory import terms
from clinic.agent.state import AgentState
from clinic.agent.verdicts import unearned_pass
from clinic.errors import nearest

CITATION = re.compile(r"\{\{?([^{}\n]+)\}\}?")
#: A citation alone on its line, which the runtime labels.
LONE_CITATION = re.compile(rf"([ *•-]*){CITATION.pattern} *")

MAX_PROBLEMS = 5
#: Among more groups than this, such as terms of adverse events, one word tells too little.
MAX_SHORTENED = 10

_SENTENCE_END = re.compile(r"[.!?;](?= |$)|[。！？；\n]")
_LIST_NUMBER = re.compile(r"^( *)(\d{1,2})(?:[.)] |、)", re.MULTILINE)
_SOURCE_MARK = re.compile(r"\[\s*\w+\.\w[^\]\n]{0,80}\]")
# Stands for a citation in a sentence. `visible` has removed any that the model wrote.
_SLOT = "\ue000"
# A dash after a word or another citation joins the two.
_SIGNED = re.compile(rf"(?<![A-Za-z{_SLOT}])[-−‐–.]{_SLOT}|[负負]{_SLOT}")


def tidied(text: str) -> str:
    """The model's words as they will be judged and shown. A numbered list gets dashes."""
    text = visible(text).strip()
    numbers = [int(found[2]) for found in _LIST_NUMBER.finditer(text)]
    counts_up = len(numbers) > 1 and all(map(int.__eq__, numbers, count(1)))
    return _LIST_NUMBER.sub(r"\1- ", text) if counts_up else text


class Review:
    def __init__(self, state: AgentState, screen: Screen) -> None:
        self.facts = state.facts
        self._screen = screen
        self._folded = {key.casefold(): fact for key, fact in self.facts.items()}
        self._steps = state.steps
        self._arguments = {v for step in state.steps for v in step.args.values() if type(v) is str}
        self._rivals: dict[str, set[str]] = {name: set() for name in screen.identifying}
        for fact in self.facts.values():
            for aspect, value in fact.about.items():
                self._rivals.setdefault(aspect, set()).add(plain(value))

    @cached_property
    def _names(self) -> set[str]:
        """The names that the tools have used. Errors echo the model, so they vouch for none."""
        seen = [(step.result.data, step.result.options) for step in self._steps]
        offered = [(tool.name, tool.description, tool.schema) for tool in self._screen.registry]
        return names_in(
            json.dumps([seen, offered, list(self.facts)], ensure_ascii=False, default=str)
        )

    def fact(self, key: str) -> Fact | None:
        return self.facts.get(key.strip()) or self._folded.get(key.strip().casefold())

    def is_tool(self, name: str) -> bool:
        return name in self._screen.registry

    def cited(self, text: str) -> list[Fact]:
        return [fact for key in CITATION.findall(text) if (fact := self.fact(key))]

    def figures(self, text: str) -> list[str]:
        if Guard.FIGURES not in self._screen.guards:
            return []
        asked, words = tokens(self._screen.goal), Guard.NUMBER_WORDS in self._screen.guards
        # Most texts have no suspect, and then the results need not be searched for names.
        suspect = any(figures(text, asked, words))
        return list(figures(text, asked | self._names, words)) if suspect else []

    def problems(self, text: str) -> list[str]:
        """What the model must mend before `tidied` text may be shown."""
        unknown = [key for key in dict.fromkeys(CITATION.findall(text)) if not self.fact(key)]
        if unknown:
            return [self._unknown(key) for key in unknown[:MAX_PROBLEMS]]
        problems = list(islice(self._unbacked(text), MAX_PROBLEMS))
        if Guard.ATTRIBUTION in self._screen.guards:
            marks = _SOURCE_MARK.findall(self._slotted(text))
            problems += (f"Do not write a source such as {mark}. Cite a {{key}}." for mark in marks)
            problems += islice(self._misattributed(text), MAX_PROBLEMS)
            if _SIGNED.search(self._slotted(_prose(text))):
                problems.append("Put no sign or point before a {key}: it would change the value.")
        return list(dict.fromkeys(problems))[:MAX_PROBLEMS]

    def overclaims(self, text: str) -> list[str]:
        """What an answer says of a verdict that the checks did not give."""
        words = CITATION.sub(" ", text)
        claim = unearned_pass(words, self._steps, self._screen.registry)
        if claim is None or Guard.VERDICT not in self._screen.guards:
            return []
        return [f"Do not write {claim[:60]!r}: only a check gives a verdict. Cite its {{key}}."]

    def _unknown(self, key: str) -> str:
        close = "".join(f" Did you mean {{{option}}}?" for option in nearest(key, self.facts)[:1])
        return f"There is no fact {{{key[:80]}}}.{close}"

    def _unbacked(self, text: str) -> Iterator[str]:
        groups = self._groups(self.cited(text))
        worded = re.sub(phrases(g for g in groups if _is_worded(g)), " ", self._slotted(text))
        for sentence, facts in self._sentences(worded, self.cited(text)):
            own = phrases(self._groups(facts))
            for figure in dict.fromkeys(self.figures(re.sub(own, " ", sentence))):
                same = [key for key, fact in self.facts.items() if fact.shown == figure]
                cure = f"Cite {{{same[0]}}} if you mean that" if same else "Cite a fact's {key}"
                yield f"Do not write the figure {figure[:40]!r} yourself. {cure}, or leave it out."

    def _groups(self, facts: Sequence[Fact]) -> set[str]:
        """The names, such as `Week 24`, that the data gave these facts and the model did not."""
        return {plain(v) for f in facts for v in f.about.values() if v not in self._arguments}

    def _misattributed(self, text: str) -> Iterator[str]:
        prose = _prose(text)
        if not (cited := self.cited(prose)):
            return
        # What a sentence without facts last spoke of, such as a heading, holds for the next.
        topic: dict[str, list[str]] = {}
        for sentence, facts in self._sentences(self._slotted(prose), cited):
            for aspect in self._rivals:
                named = self._named(aspect, sentence, facts)
                owners = _runs([plain(f.about[aspect]) for f in facts if aspect in f.about])
                if named:
                    topic[aspect] = named if not facts and len(named) == 1 else []
                elif owners:
                    named = topic.get(aspect, [])
                if facts and named and named != owners:
                    yield _mismatch(aspect, named, facts)

    def _named(self, aspect: str, sentence: str, facts: Sequence[Fact]) -> list[str]:
        """The values of one aspect that a sentence names, in order."""
        values = self._rivals[aspect]
        # In "mean AGE by ARM", ARM names the grouping of the fact and is no rival of AGE.
        others = {w for f in facts for pair in f.about.items() if pair[0] != aspect for w in pair}
        own = {plain(f.about[aspect]).casefold() for f in facts if aspect in f.about}
        spared = {word for word in map(plain, others) if word.casefold() not in own}
        if aspect in self._screen.identifying:
            sentence = re.sub(phrases(spared), " ", sentence)
            values = values | set(self._screen.named(aspect, sentence))
        ignored = {word.casefold() for word in spared}
        short = _short_names(values)
        found = mentions(sentence, {*values, *spared, *short})
        return _runs([short.get(name, name) for name in found if name not in ignored])

    @staticmethod
    def _slotted(text: str) -> str:
        return plain(CITATION.sub(_SLOT, text))

    @staticmethod
    def _sentences(slotted: str, cited: Sequence[Fact]) -> Iterator[tuple[str, list[Fact]]]:
        remaining = iter(cited)
        for sentence in _SENTENCE_END.split(slotted):
            yield sentence, [next(remaining) for _ in range(sentence.count(_SLOT))]


def _prose(text: str) -> str:
    """The lines that the runtime does not label itself."""
    return "\n".join(line for line in text.split("\n") if not LONE_CITATION.fullmatch(line))


def _short_names(values: Collection[str]) -> dict[str, str]:
    """The words that tell one group from the others, as `high` does `Drug High Dose`."""
    groups = {value.casefold() for value in values}
    if not 1 < len(groups) <= MAX_SHORTENED:
        return {}
    words = [(word, group) for group in groups for word in set(re.findall("[a-z]{3,}", group))]
    uses = Counter(word for word, _ in words)
    return {word: group for word, group in words if uses[word] == 1 and terms(word)}


def _is_worded(group: str) -> bool:
    return not re.fullmatch(r"[\d.,]*", group)


def _runs(names: Sequence[str]) -> list[str]:
    return [name for name, _ in groupby(names, str.casefold)]


def _mismatch(aspect: str, named: Sequence[str], facts: Sequence[Fact]) -> str:
    def owner(about: Mapping[str, str]) -> str:
        return about.get(aspect, f"no particular {aspect}")

    belongs = ", ".join(f"{{{fact.key}}} belongs to {owner(fact.about)}" for fact in facts[:3])
    return (
        f"A sentence speaks of {', '.join(named[:3])}, but {belongs}. "
        "Put each {key} on a line of its own, where it is labelled for you."
    )
