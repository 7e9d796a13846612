"""Finds which dataset a question is about, and what kind of job it asks for."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from clinic.agent.actions import Call
from clinic.errors import ClinicError
from clinic.toolbox.mock.errands.data import data_errands
from clinic.toolbox.mock.errands.errand import Errand
from clinic.toolbox.mock.errands.jobs import as_count, job_errands
from clinic.toolbox.mock.errands.worded import without_saving, worded_errands
from clinic.toolbox.mock.parse.grammar import read
from clinic.toolbox.mock.parse.reading import Reading
from clinic.toolbox.mock.parts import OF_PEOPLE, one_for_each, questions_in, stands_alone
from clinic.toolbox.mock.words.atoms import atoms_of, phrase_of
from clinic.toolbox.mock.words.phrasebook import phrasebook
from clinic.toolbox.mock.words.spelling import QUOTED, normalized
from clinic.toolbox.mock.words.terms import (
    VISITS,
    NotUnderstood,
    Role,
)
from clinic.toolbox.mock.words.vocabulary import Vocabulary
from clinic.toolbox.workspace import Workspace

MAX_QUESTION_CHARACTERS = 1_000
#: A question that fits several datasets is answered for each, up to this many.
MAX_DATASETS = 3

# Nearly every dataset has these, so they point to none.
_COMMON = (*VISITS, "ABLFL", "ADT", "ADY", "ANL01FL", "DTYPE")


class Reader:
    """Reads questions about one version of a study."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._vocabularies: dict[str, Vocabulary] = {}

    def errands(self, question: str) -> list[Errand]:
        """The calls that answer all of a question. Raises `NotUnderstood` if there are none."""
        if len(question) > MAX_QUESTION_CHARACTERS:
            raise NotUnderstood("long")
        question, saving = without_saving(question)
        errands = worded_errands(question, self.workspace) or self._each(normalized(question))
        return errands + saving

    def _each(self, text: str) -> list[Errand]:
        """Several questions are answered only where no filter of one could be meant for another."""
        parts = questions_in(text)
        if len(parts) < 2:
            return self._read(parts[0]) if parts else self._read(text)
        errands: list[Errand] = []
        for part in parts:
            is_narrowed = any({"where", "among", "by"} & e.call.args.keys() for e in errands)
            if errands and not stands_alone(part, text, is_narrowed):
                raise NotUnderstood("several")
            last = errands[-1].call.args.get("dataset", "adsl") if errands else "adsl"
            carried = last != "adsl" and not self.workspace.dataset_names(part)
            errands += self._read(f"{part} in {last}" if carried else part)
        return errands

    def _read(self, text: str) -> list[Errand]:
        catalog = self.workspace.catalog
        words = [atom.text.lower() for atom in atoms_of(text)]
        named = [word for word in dict.fromkeys(words) if word in catalog and word != "ae"]
        for name in self.workspace.dataset_names(re.sub(QUOTED, "", text)):
            if name not in catalog:
                # The tool's refusal is the evidence, and holds the valid names.
                return [Errand(Call("describe_dataset", {"dataset": name}))]
        if len(named) > 1 and (each := one_for_each(text, named)):
            return [errand for part in each for errand in self._read(part)]
        others = [name for name in named if name != "adsl"]
        if len(others) > 1 and not re.search(OF_PEOPLE, text):
            raise NotUnderstood("two_datasets")
        failures = []
        for tier in [others[:1] or named] if named else self._tiers(text):
            answers: dict[str, list[Errand]] = {}
            for name in tier:
                try:
                    answers[name] = self._in_dataset(text, name, is_named=bool(named))
                except NotUnderstood as failure:
                    failures.append(failure)
                except ClinicError:
                    if named:
                        return [Errand(Call("describe_dataset", {"dataset": name}))]
                    failures.append(NotUnderstood("unreadable", name.upper(), weight=-20))
            if answers:
                return _chosen(answers)
        raise self._nearest_failure(failures, named)

    def _tiers(self, text: str) -> Iterator[list[str]]:
        """ADSL first; then the datasets that a noun points to, or adverse events; then the rest."""
        atoms, names = atoms_of(text), self.workspace.catalog.names
        found = (
            words[0] for at in range(len(atoms)) for _, words in phrasebook().words.at(atoms, at)
        )
        kinds = tuple(word.kind for word in found if word.role is Role.DOMAIN) or ("adae",)
        first = [name for name in names if name in ("adsl", "dm")][:1]
        second = [name for name in names if name.startswith(kinds) or f"ad{name}" in kinds]
        yield from (first, second, [name for name in names if name not in first + second])

    def _in_dataset(self, text: str, name: str, is_named: bool) -> list[Errand]:
        if name not in self._vocabularies:
            self._vocabularies[name] = Vocabulary(self.workspace, name)
        vocabulary = self._vocabularies[name]
        reading = as_count(read(text, vocabulary))
        meant = is_named or bool(reading.kinds(Role.DOMAIN))
        if errands := job_errands(reading, meant):
            return errands
        if not (meant or _points_here(reading)):
            raise NotUnderstood("which_dataset", weight=0)
        return data_errands(reading)

    def _nearest_failure(self, failures: list[NotUnderstood], named: list[str]) -> NotUnderstood:
        failure = min(failures, key=lambda failure: failure.weight)
        if failure.reason == "absent" and named:
            return NotUnderstood("absent_from", failure.words[0], named[-1].upper())
        if failure.reason == "unknown" and len(failure.words) == 1:
            phrase = phrase_of(failure.words[0])
            if any(words.bare_values.get(phrase) for words in self._vocabularies.values()):
                return NotUnderstood("absent", failure.words[0])
            is_name = re.fullmatch(r"[A-Z][A-Z0-9_]{3,}", failure.words[0])
            tried = [v for name, v in self._vocabularies.items() if name in named or not named]
            names = [name for words in tried for name in words.names]
            close = get_close_matches(failure.words[0], names, cutoff=0.8)
            if close and not re.search(r"\d", close[0]):
                return NotUnderstood("misspelt", failure.words[0], close[0])
            if is_name and named:
                return NotUnderstood("no_variable", failure.words[0], named[-1].upper())
        return failure


def _points_here(reading: Reading) -> bool:
    """Whether a question that names no dataset holds something particular to this one."""
    fields = [*reading.by, *reading.fields, *(f for c in reading.conditions for f in c.fields)]
    if reading.vocabulary.name in ("adsl", "dm"):
        return bool(fields) or "records" not in reading.kinds(Role.NOUN)
    own = [field for field in fields if field.twin is None]
    return any(field.name not in _COMMON or field in reading.fields for field in own)


def _chosen(answers: dict[str, list[Errand]]) -> list[Errand]:
    different = list({str(errands): errands for errands in answers.values()}.values())
    if len(different) > MAX_DATASETS:
        raise NotUnderstood("which_of", ", ".join(answers).upper())
    return [errand for errands in different for errand in errands]
