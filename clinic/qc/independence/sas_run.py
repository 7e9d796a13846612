"""A SAS program's accesses to files, under the names that its log gives them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from clinic.qc.independence.result import Action
from clinic.qc.independence.sas_source import Reference, Statement

_TEMPORARY = ("work", "sashelp", "dictionary", "maps", "mapsgfk", "webwork")
_ONE_FILE = re.compile(r"\.(xpt|xls\w?|xml|json)$", re.IGNORECASE)
_ASSIGNED = re.compile(r"""symputx? ?\( ?['"](\w+)|%let (\w+)|(?:\binto|,) ?: ?(\w+)""", re.I)
_MAX_STATEMENT = 65_534


@dataclass(eq=False)
class Library:
    """A libref's folders, or its one file. The note that gives them comes after the statement."""

    name: str
    paths: Sequence[str] = ()
    awaits_note: bool = False


@dataclass
class Access:
    action: Action
    line: int
    #: A member of the library, or else a file's path.
    name: str
    library: Library | None = None
    rows: int | None = None
    #: What it was called before, for a move.
    source: "Access | None" = None

    @property
    def paths(self) -> list[str]:
        """One for each level of a concatenated library, and none if the libref is unresolved."""
        if self.library is None:
            return [self.name]
        member = f"/{self.name}.sas7bdat"
        return [path if _ONE_FILE.search(path) else path + member for path in self.library.paths]


@dataclass
class Include:
    line: int
    path: str
    shown: bool = False
    #: Most set-up files only assign librefs and define macros.
    ran_steps: bool = False
    statements: set[str] = field(default_factory=set)


@dataclass
class SasRun:
    accesses: list[Access] = field(default_factory=list)
    includes: list[Include] = field(default_factory=list)
    #: The macros from outside the program that ran steps, each with its file if that is known.
    macros: dict[str, str] = field(default_factory=dict)
    #: Each as the rest of a sentence about the side, with the first line that shows it.
    gaps: dict[str, int | None] = field(default_factory=dict)
    statements: list[str] = field(default_factory=list)


class Names:
    """What each libref, fileref and macro variable stands for at this point of the log."""

    def __init__(self) -> None:
        self.libraries: dict[str, Library] = {}
        self.filerefs: dict[str, str] = {}
        self.symbols: dict[str, str] = {}
        #: The macro variables that the body of some macro sets.
        self.volatile: set[str] = set()

    def resolved(self, text: str) -> str:
        for _ in range(3):  # &&NAME&I takes several passes.
            text = re.sub(
                r"&(\w+)\.?", lambda name: self.symbols.get(name[1].lower(), name[0]), text
            )
            text = text[:_MAX_STATEMENT]
        return text

    def learn(self, statement: Statement) -> None:
        # A value is trusted only until something that cannot be followed may have changed it.
        changed = {"".join(names).lower() for names in _ASSIGNED.findall(statement.text)}
        for name in changed | (self.volatile if statement.calls else set()):
            self.symbols.pop(name, None)
        literal = statement.strings[0] if statement.strings else "&"
        if let := re.fullmatch(r"%let (\w+) ?= ?([^%]*)", statement.text, re.IGNORECASE):
            self.symbols[let[1].lower()] = let[2]
        elif found := re.match(r"libname (\w+)\b(?! list$) ?(?:\w+ ?)?('0')?", statement.code):
            known = found[2] and not re.search("[&%]", literal)
            self.libraries[found[1]] = Library(found[1], [literal] if known else [], True)
        elif found := re.match(r"filename (\w+) ?('0')?", statement.code):
            self.filerefs[found[1]] = literal if found[2] else ""
        elif found := re.match(r"options? .*\buser ?= ?(\S+)", statement.code):
            self.libraries["user"] = self.libraries.get(found[1], Library("user"))

    def assign(self, libref: str, paths: Sequence[str]) -> None:
        library = self.libraries.get(libref)
        if not (library and library.awaits_note):
            library = self.libraries[libref] = Library(libref)
        library.paths, library.awaits_note = paths or library.paths, False

    def in_full(self, name: str) -> tuple[str, str]:
        """A dataset's libref and member."""
        libref, _, member = name.lower().rpartition(".")
        return libref or ("user" if "user" in self.libraries else "work"), member

    def access(self, action: Action, line: int, reference: Reference) -> Access | None:
        """None for what lasts no longer than the session, and for a fileref that is unknown."""
        if reference.path or reference.is_file:
            path = reference.path or self.filerefs.get(reference.name, "")
            if path and not reference.is_file and not re.search(r"\.\w+$", path):
                path += ".sas7bdat"
            return Access(action, line, path) if path and "&" not in path else None
        libref, member = self.in_full(reference.name)
        if libref in _TEMPORARY or member == "_null_":
            return None
        library = self.libraries.setdefault(libref, Library(libref))
        return Access(action, line, re.sub(r"^'(.*)'n$", r"\1", member), library)
