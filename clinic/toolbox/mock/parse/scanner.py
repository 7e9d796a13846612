"""From a question's atoms to terms. Every atom becomes part of a term, or is reported."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from clinic.toolbox.mock.parse.comparisons import Comparisons
from clinic.toolbox.mock.parse.cursor import Cursor
from clinic.toolbox.mock.parse.implied import Implied
from clinic.toolbox.mock.words.atoms import Atom, Shape, atoms_of, is_chinese
from clinic.toolbox.mock.words.phrasebook import phrasebook
from clinic.toolbox.mock.words.spelling import normalized
from clinic.toolbox.mock.words.terms import (
    TOPICS,
    Field,
    NotUnderstood,
    Role,
    Term,
    Word,
    is_word,
)
from clinic.toolbox.mock.words.vocabulary import Vocabulary

# A filter that holds one of these is left to the expression language, with its order of operators.
_NEEDS_PARSER = r"(?i)\bor\b|[|+*/]|\s-\s|(?<!in)(?<!in )\(|\d\s*[<>]=?\s*\w+\s*[<>]"
_MAX_EXPRESSION_ATOMS = 120


class Alias(str):
    """Words that take the place of those typed."""


Meaning = Term | Alias | NotUnderstood


def scan(text: str, vocabulary: Vocabulary) -> list[Term]:
    """The terms of normalized text, without its fillers."""
    return Scanner(text, atoms_of(text), vocabulary).terms()


class Scanner:
    def __init__(self, text: str, atoms: list[Atom], vocabulary: Vocabulary) -> None:
        self.text = text
        self.atoms = atoms
        self.vocabulary = vocabulary
        cursor = Cursor(atoms, vocabulary, self.term_at)
        self.comparisons = Comparisons(cursor)
        self.implied = Implied(cursor, self.comparisons)
        #: Atoms that an alias gave are not looked up as aliases again.
        self._final: set[Atom] = set()

    def terms(self) -> list[Term]:
        terms: list[Term] = []
        unknown: list[int] = []
        failures: list[NotUnderstood] = []
        at = 0
        while at < len(self.atoms):
            try:
                found = self._next(at, terms)
            except NotUnderstood as failure:
                failures.append(failure)
                found = self._longest(at)[0], Word(Role.FILLER)
            if found is None:
                unknown.append(at)
            elif not is_word(found[1], Role.FILLER):
                terms.append(found[1])
            at = found[0] if found else at + 1
        if failures or unknown:
            raise self._failure(failures, unknown)
        return terms

    def term_at(self, at: int) -> tuple[int, Term] | None:
        """The longest phrase at an atom, as one term, and where it ends."""
        end, meaning = self._longest(at)
        if isinstance(meaning, NotUnderstood):
            raise meaning
        if not isinstance(meaning, Alias):
            return None if meaning is None else (end, meaning)
        start = self.atoms[at].start
        self.atoms[at:end] = [replace(atom, start=start) for atom in atoms_of(normalized(meaning))]
        self._final.update(atom for atom in self.atoms if atom.start == start)
        return self.term_at(at)

    def _next(self, at: int, before: list[Term]) -> tuple[int, Term] | None:
        last = before[-1] if before else None
        may_begin = is_word(last, Role.VERB, "with", "have") or self.atoms[at].text.isupper()
        if may_begin and (found := self._expression(at)):
            return found
        if found := self.implied.at(at, before):
            return found
        if (found := self.term_at(at)) is None:
            return None
        end, term = found
        if isinstance(term, Field):
            return self.comparisons.after(term, end) or found
        if is_word(term, Role.NOUN, "subjects"):
            return self.implied.subject_id(end) or found
        if is_word(term, Role.DOMAIN) and (topic := self.vocabulary.first(*TOPICS)):
            return self.comparisons.containing(topic, end) or found
        if is_word(term, Role.BECAUSE):
            return self.implied.reason(end)
        return found

    def _longest(self, at: int) -> tuple[int, Meaning | None]:
        """Of meanings that reach equally far, the first is taken."""
        meanings = list(self._meanings(at)) if at < len(self.atoms) else []
        if not meanings:
            return at + 1, None
        meanings.sort(key=lambda found: -found[0])
        # Chinese has no spaces, so the longest phrase may take the start of the next word.
        leading_on = (found for found in meanings if not self._is_dead_end(found[0]))
        end, meaning = next(leading_on, meanings[0])
        if isinstance(meaning, Word):
            meaning = replace(meaning, text=self._typed(at, end))
        elif isinstance(meaning, Field):
            meaning = replace(meaning, said=self._typed(at, end))
        return end, meaning

    def _is_dead_end(self, at: int) -> bool:
        is_han = at < len(self.atoms) and is_chinese(self.atoms[at].text)
        return is_han and next(self._meanings(at), None) is None

    def _meanings(self, at: int) -> Iterator[tuple[int, Meaning]]:
        book, vocabulary, atoms = phrasebook(), self.vocabulary, self.atoms
        typed = atoms[at].text
        # VISIT is that variable, but `visit` is the analysis visit.
        named = vocabulary.field(typed) if atoms[at].shape is Shape.WORD else None
        if named and typed.isupper():
            yield at + 1, named
        if typed.lower() in vocabulary.workspace.catalog and typed.lower() != "ae":
            yield at + 1, Word(Role.DATASET, typed.lower())
        for end, words in book.words.at(atoms, at):
            if self._is_fixed(words[0], at, end):
                yield end, self._in_domain(words[0], at, end)
        absent = []
        for end, meaning in self._of_the_field(at):
            if meaning is None:
                absent.append((end, NotUnderstood("absent", self._typed(at, end), weight=1)))
            else:
                yield end, meaning
        for end, reasons in book.unsupported.at(atoms, at):
            yield end, NotUnderstood(reasons[0], self._typed(at, end), weight=-9)
        if named := named or vocabulary.field(atoms[at].key):
            yield at + 1, named
        yield from self._of_the_study(at)
        # `age group` is not `age` with a filler, even where the study has no age groups.
        yield from absent

    def _of_the_field(self, at: int) -> Iterator[tuple[int, Meaning | None]]:
        if self.atoms[at] not in self._final:
            for end, wordings in phrasebook().aliases.at(self.atoms, at):
                yield end, next(filter(self._reads, map(Alias, wordings[0].split("; "))), None)
        for end, concepts in phrasebook().concepts.at(self.atoms, at):
            yield end, self.vocabulary.concept(concepts[0])

    def _of_the_study(self, at: int) -> Iterator[tuple[int, Meaning]]:
        vocabulary, atom = self.vocabulary, self.atoms[at]
        for end, conditions in vocabulary.populations.at(self.atoms, at):
            yield end, conditions[0]
        for end, fields in vocabulary.labels.at(self.atoms, at):
            yield end, fields[0]
        values = list(vocabulary.bare_values.at(self.atoms, at))
        if atom.shape is Shape.QUOTED:
            inner = atoms_of(normalized(atom.unquoted))
            phrase = tuple(part.key for part in inner)
            yield from ((at + 1, field) for field in vocabulary.labels.get(phrase)[:1])
            whole = vocabulary.bare_values.get(phrase)
            values = [(at + 1, whole)] if whole else []
        if codes := vocabulary.codes(atom.text):
            values.append((at + 1, codes))
        for end, meanings in values[:1]:
            try:
                yield end, vocabulary.chosen(meanings, self._typed(at, end))
            except NotUnderstood as failure:
                yield end, failure

    def _is_fixed(self, word: Word, at: int, end: int) -> bool:
        """Whether these atoms are the fixed word that they are spelt as."""
        atoms, typed = self.atoms, self.atoms[at].text
        if word.role is Role.BOUND and typed.isascii():
            # The `or over` of `under 65 or over 80` is two words.
            return end == len(atoms) or atoms[end].shape is not Shape.NUMBER
        if word.role not in (Role.FILLER, Role.PADDING) or end > at + 1:
            return True
        if typed.lower() in ("a", "i"):
            # The letter of `group A` is no article.
            _, before = next(phrasebook().words.at(atoms, at - 1), (0, [])) if at else (0, [])
            return end < len(atoms) and not (before and before[0].role is Role.PADDING)
        return self.vocabulary.field(atoms[at].key) is None or atoms[at].key == "domain"

    def _in_domain(self, word: Word, at: int, end: int) -> Meaning:
        name = self.vocabulary.name
        if word.role is Role.DOMAIN and not name.startswith(word.kind) and name != word.kind[2:]:
            return NotUnderstood("absent", self._typed(at, end), weight=2)
        return word

    def _reads(self, wording: str) -> bool:
        inner = Scanner(wording, atoms_of(normalized(wording)), self.vocabulary)
        inner._final.update(inner.atoms)
        at = 0
        with suppress(NotUnderstood):
            while found := inner.term_at(at):
                at = found[0]
        return at == len(inner.atoms)

    def _expression(self, at: int) -> tuple[int, Term] | None:
        """A filter that is written in the expression language and needs its parser."""
        vocabulary, start = self.vocabulary, self.atoms[at].start
        for end in range(min(len(self.atoms), at + _MAX_EXPRESSION_ATOMS), at + 2, -1):
            text = self.text[start : self.atoms[end - 1].end]
            if not re.search(_NEEDS_PARSER, re.sub(r"""'[^']*'|"[^"]*\"""", "", text)):
                return None
            if condition := vocabulary.expression(text):
                return end, replace(condition, text=f"({text})", explicit=True)
        return None

    def _typed(self, at: int, end: int) -> str:
        atoms = self.atoms[at:end]
        return ("" if is_chinese(atoms[0].text) else " ").join(atom.text for atom in atoms)

    def _failure(self, failures: list[NotUnderstood], unknown: list[int]) -> NotUnderstood:
        runs: list[list[int]] = []
        for at in unknown:
            if runs and runs[-1][-1] == at - 1:
                runs[-1].append(at)
            else:
                runs.append([at])
        words = [self._typed(run[0], run[-1] + 1) for run in runs]
        failure = min(failures, key=lambda f: f.weight, default=NotUnderstood("unknown", *words))
        if failure.reason in ("unit", "no_value"):
            # The variable was found, and the words that are left over are its value.
            unknown = []
        failure.weight = sum(2 + max(f.weight, 0) for f in failures) + 2 * len(unknown)
        return failure
