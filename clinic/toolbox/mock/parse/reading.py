"""A question as it was read against one dataset."""

from dataclasses import dataclass, field

from clinic.toolbox.mock.words.terms import (
    Condition,
    Field,
    NotUnderstood,
    Role,
    Term,
    Word,
    is_word,
    text_of,
)
from clinic.toolbox.mock.words.vocabulary import Vocabulary


@dataclass
class Reading:
    vocabulary: Vocabulary
    #: In the question's order. Those that group the answer are not among them.
    terms: list[Term]
    by: list[Field] = field(default_factory=list)
    text: str = ""
    #: `highest` or `lowest`, where the groups are to be ranked.
    order: str = ""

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

    @property
    def groups(self) -> list[str]:
        """The variables of `by`, and those whose values were listed to be seen side by side."""
        listed = [condition.name for condition in self.conditions if condition.split]
        return list(dict.fromkeys([*listed, *(field.name for field in self.by)]))

    def refuse(self, *roles: Role) -> None:
        """Nothing would account for a word of these roles, and none may be dropped."""
        for term in self.terms:
            if isinstance(term, Word) and term.role in roles:
                raise NotUnderstood("placed", term.text)

    def allow_asks(self, kinds: str) -> None:
        """Refuse if anything else is asked for."""
        for term in self.terms:
            if is_word(term, Role.ASK) and not is_word(term, Role.ASK, "show", *kinds.split()):
                raise NotUnderstood("placed", text_of(term))

    def condition_on(self, *names: str) -> Condition | None:
        return next((c for c in self.conditions if c.name in names), None)
