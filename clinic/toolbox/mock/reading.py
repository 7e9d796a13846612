"""A question as it was read against one dataset."""

from dataclasses import dataclass, field

from clinic.toolbox.mock.terms import Condition, Field, Role, Term, Word, is_word
from clinic.toolbox.mock.vocabulary import Vocabulary


@dataclass
class Reading:
    vocabulary: Vocabulary
    #: In the question's order. Those that group the answer are not among them.
    terms: list[Term]
    by: list[Field] = field(default_factory=list)
    text: str = ""

    @property
    def fields(self) -> list[Field]:
        """The variables that are neither in a condition nor group the answer."""
        return list(dict.fromkeys(term for term in self.terms if isinstance(term, Field)))

    @property
    def conditions(self) -> list[Condition]:
        return [term for term in self.terms if isinstance(term, Condition)]

    @property
    def asks(self) -> set[str]:
        return set(self.kinds(Role.ASK))

    def kinds(self, role: Role) -> list[str]:
        return [term.kind for term in self.terms if isinstance(term, Word) and term.role is role]

    def place(self, role: Role, *kinds: str) -> int | None:
        return next((i for i, t in enumerate(self.terms) if is_word(t, role, *kinds)), None)

    def condition_on(self, *names: str) -> Condition | None:
        return next((c for c in self.conditions if c.name in names), None)
