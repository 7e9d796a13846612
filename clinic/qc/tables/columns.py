"""Which arm, or which test, each printed column stands for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from clinic.qc.tables.cohort import Arm
from clinic.qc.tables.figures import without_sizes
from clinic.qc.tables.labels import Stat, Stats, is_p_value, is_total, key, split_statistics, words

_VERSUS = re.compile(r"\b(?:vs|versus)\b\.?", re.I)
_SHORT = {"pbo": "placebo"}


@dataclass(frozen=True)
class Meaning:
    """A column of one arm's figures, or of p-values between arms. With no arms it is unknown."""

    arms: tuple[Arm, ...] = ()
    stats: Stats = ()

    @property
    def is_test(self) -> bool:
        return self.stats == (Stat.P,)


def names_and_statistics(texts: Sequence[str]) -> tuple[list[str], Stats]:
    """What a column's headings name, from the top down, and the statistics that they announce."""
    names: list[str] = []
    stats: Stats = ()
    for text in texts:
        bare = re.sub(r"\(\s*\)", " ", without_sizes(text))
        name, own = split_statistics(" ".join(bare.split()))
        # An arm may well be called `E`, `M` or `Patients`.
        if own and not name and not names and len(texts) == 1 and len(own) == 1:
            name, own = bare, ()
        stats = tuple(dict.fromkeys(own if len(own) >= len(stats) else stats + own))
        if words(name):
            names.append(name)
    return names, stats


def meaning_of(texts: Sequence[str], arms: Sequence[Arm], reference: Arm | None) -> Meaning:
    if any(map(is_p_value, texts)):
        return Meaning(_tested(texts, arms, reference), (Stat.P,))
    names, stats = names_and_statistics(texts)
    arm = None if any(map(_VERSUS.search, names)) else find_arm(names, arms)
    return Meaning((arm,) if arm else (), stats)


def find_arm(names: Sequence[str], arms: Sequence[Arm]) -> Arm | None:
    """The one arm that headings name, whole or abridged. Those over the lowest may be spanners."""
    tails = [" ".join(names[start:]) for start in range(len(names))]
    for tail in tails:
        if same := [arm for arm in arms if key(tail) in map(key, arm.names)]:
            return same[0] if len(same) == 1 else None
    if names and is_total(names[-1]):
        # Under a heading such as the drug's name, it is the total of some arms only.
        is_partial = any(_covers(words(n), words(a.names[0])) for n in names[:-1] for a in arms)
        return None if is_partial else next((arm for arm in arms if arm.is_total), None)
    named = [(arm, words(name)) for arm in arms if not arm.is_total for name in arm.names]
    for printed in map(words, tails):
        if len(abridged := {arm for arm, full in named if _covers(printed, full)}) == 1:
            return abridged.pop()
    for printed in map(words, reversed(tails)):
        longer = {arm for arm, full in named if _covers(full, printed)}
        # Some of its name must stand in the lowest heading, or that one divides the arm.
        if len(longer) == 1 and any(
            set(f) & set(words(names[-1])) for a, f in named if a in longer
        ):
            return longer.pop()
    return None


def _covers(some: Sequence[str], full: Sequence[str]) -> bool:
    """Whether each word is one of `full`, or the start of one: `Xan Low`."""
    return bool(some) and all(
        _SHORT.get(word, word) in full
        or (word.isalpha() and len(word) > 2 and any(other.startswith(word) for other in full))
        for word in some
    )


def _tested(texts: Sequence[str], arms: Sequence[Arm], reference: Arm | None) -> tuple[Arm, ...]:
    """The arms that a p-value column compares: those that it names, or else all."""
    singles = tuple(arm for arm in arms if arm.is_single)
    own = " ".join(re.sub(r"(?i)\bp[- ]?values?", " ", text) for text in texts[-1:])
    if len(sides := _VERSUS.split(own)) == 2:
        above = find_arm(texts[:-1], arms)
        pair = [find_arm([side], arms) if words(side) else above for side in sides]
        if pair[0] and pair[1]:
            return (pair[0], pair[1])
        return singles if len(singles) == 2 else ()
    named = find_arm([own] if words(own) else texts[:-1], arms)
    if named and not named.is_total:
        return (reference, named) if reference else ()
    return singles if reference is None or len(singles) == 2 else ()
