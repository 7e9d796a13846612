"""Looks at the atoms of a question by their place. Past the end there is nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from clinic.toolbox.mock.words.atoms import Atom, Shape, phrase_of
from clinic.toolbox.mock.words.phrasebook import phrasebook
from clinic.toolbox.mock.words.terms import NotUnderstood, Role, Term, Word
from clinic.toolbox.mock.words.vocabulary import Vocabulary


@dataclass(frozen=True)
class Cursor:
    atoms: list[Atom]
    vocabulary: Vocabulary
    #: The longest phrase at an atom: where it ends, and its term.
    term_at: Callable[[int], tuple[int, Term] | None]

    def key(self, at: int) -> str:
        return self.atoms[at].key if at < len(self.atoms) else ""

    def shape(self, at: int) -> Shape | None:
        return self.atoms[at].shape if at < len(self.atoms) else None

    def word(self, at: int) -> tuple[int, Word]:
        """The fixed word at an atom. Where there is none, a filler of no length."""
        found = next(phrasebook().words.at(self.atoms, at), None)
        if found is None:
            return at, Word(Role.FILLER)
        return found[0], replace(found[1][0], text=self.atoms[at].text)

    def peek(self, at: int) -> tuple[int, Term | None]:
        try:
            return self.term_at(at) or (at, None)
        except NotUnderstood:
            return at, None

    def skip(self, at: int, *keys: str) -> int:
        while self.key(at) in keys:
            at += 1
        return at

    def past(self, at: int, *phrases: str) -> int:
        for phrase in map(phrase_of, phrases):
            if tuple(map(self.key, range(at, at + len(phrase)))) == phrase:
                return at + len(phrase)
        return at
