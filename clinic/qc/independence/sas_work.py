"""WORK datasets that a log uses and never makes. In an open session, they may be production's."""

import re

_MEMBER = re.compile(r"\bWORK\.(\w+)", re.IGNORECASE)
_READ = re.compile(r"observations? (read|were selected) from|No observations in")


class Leftovers:
    def __init__(self) -> None:
        self._made: set[str] = set()
        self._read_first: dict[str, int] = {}
        self._queried: dict[str, int] = {}

    def note(self, line: int, text: str) -> None:
        # A note of a copy, an append or a new name ends with its target.
        for name in map(str.lower, _MEMBER.findall(text)[-1:]):
            if not _READ.search(text):
                self._made.add(name)
            elif name not in self._made:
                self._read_first.setdefault(name, line)

    def queried(self, line: int, libref: str, member: str) -> None:
        """SAS may echo a query before it writes the note of the step that made its table."""
        if libref == "work" and member.isidentifier() and member != "_last_":
            self._queried.setdefault(member, line)

    def found(self) -> dict[str, int]:
        """Each with the line that first reads it."""
        unmade = {name: line for name, line in self._queried.items() if name not in self._made}
        return unmade | self._read_first
