"""What a SAS log shows of the files that its program read and wrote, and what it hides.

Notes say what was really written. They leave out what PROC SQL and %INCLUDE read, so the echoed
source and the MPRINT lines are read too.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from clinic.qc.independence.result import Action
from clinic.qc.independence.sas_notes import Timeline
from clinic.qc.independence.sas_run import Include, Names, SasRun
from clinic.qc.independence.sas_source import Reference, Splitter, Statement
from clinic.qc.independence.sas_work import Leftovers
from clinic.qc.logs.sas import Entry, Part, sas_entries, sas_gap

_STEP_NOTE = re.compile(r"NOTE: (?:PROCEDURE (\w+)|DATA statement) used")
_INCLUDE_NOTE = re.compile(r"NOTE: %INCLUDE \(level \d+\) (?:file .* is file (.*)\.$|ending)")
_SYMBOL = re.compile(r"SYMBOLGEN: +Macro variable (\w+) resolves to ?(.*)")
#: Ways to reach files, or to run code, that leave no trace of it in the log.
_UNSEEN = re.compile(
    r"^(x(?= ?'| [a-z]\w* )|%sysexec|systask|rsubmit|connect to"
    r"|proc printto(?=.*\blog ?= ?(?!log\b)\S)"
    r"|proc (?:python|lua|groovy|iml|ds2|fedsql|http|cimport)\b)"
    r"|^filename \w+ (pipe|url|ftp|sftp|socket|dde|zip|clipbrd)\b"
    r"|(?<=.)\b(system|fcopy|fopen|mopen|dosubl|libname|rename(?= ?\( ?['\w]+ ?,)) ?\("
)
# SAS Studio puts this around every program, to hide only its own set-up.
_STUDIO = "options nonotes nostimer nosource nosyntaxcheck"
_DERIVE_NOTHING = ("format", "options", "template", "printto")


def read_sas_log(lines: Sequence[str]) -> SasRun:
    entries = sas_entries(lines)
    reader = _Reader()
    for entry in _symbols_first(entries):
        reader.take(entry)
    run = reader.finish()
    if gap := sas_gap(lines, entries):
        run.gaps[f"left a log that cannot be relied on: {gap}"] = None
    return run


def _symbols_first(entries: Sequence[Entry]) -> Iterator[Entry]:
    """SYMBOLGEN tells a macro variable's value only after the line that used it."""
    held: list[Entry] = []
    for entry in entries:
        if entry.part is not Part.TRACE:
            yield from held
            held = []
        if entry.part in (Part.SOURCE, Part.INCLUDED):
            held = [entry]
        else:
            yield entry
    yield from held


class _Reader:
    def __init__(self) -> None:
        self._run = SasRun()
        self._names = Names()
        self._timeline = Timeline(self._names, self._run.accesses)
        self._echo, self._mprint = Splitter(), Splitter()
        self._line = 0
        self._step = ""
        #: The steps whose source was shown, and whose closing note has not come yet.
        self._shown: Counter[str] = Counter()
        self._definitions = 0
        #: The file in which each echoed macro is defined. None for the program itself.
        self._homes: dict[str, str | None] = {}
        self._mprint_on = False
        self._unprinted: dict[str, int] = {}
        self._requested: list[Include] = []
        self._including: list[Include] = []
        self._work = Leftovers()
        #: What PROC IMPORT reads, while neither its source nor a note has said which file that is.
        self._imported = ""
        self._studio_line = 0

    def take(self, entry: Entry) -> None:
        self._line = entry.line
        if entry.part is Part.MESSAGE:
            self._message(entry)
        elif symbol := _SYMBOL.match(entry.text):
            self._names.symbols[symbol[1].lower()] = symbol[2]
        elif entry.part is Part.MPRINT:
            self._mprint_on = True
            self._unprinted.pop(entry.label, None)
            for text in self._mprint.feed(entry.text):
                self._statement(text, entry.label)
        elif entry.part in (Part.SOURCE, Part.INCLUDED):
            self._follow_includes(entry.part)
            for text in self._echo.feed(entry.text):
                self._echoed(text)

    def finish(self) -> SasRun:
        self._timeline.finish()
        self._report_unprinted()
        for include in self._run.includes:
            if not include.shown:
                self._gap(f"included {include.path} without its source. Use SOURCE2.", include.line)
        for access in self._run.accesses:
            if access.library and not access.paths:
                what = f"used the libref {access.library.name.upper()}"
                self._gap(f"{what}, which is not resolved. Assign it in the program.", access.line)
        for name, line in self._work.found().items():
            self._gap(
                f"read WORK.{name.upper()}, which it did not make. Run it in a fresh session.", line
            )
        if self._echo.awaited or self._definitions:
            self._gap("left a quote, a comment or a macro open, which hides the source after it.")
        if not self._step:
            self._run.gaps["left a log without the source of any step. Use SOURCE and MPRINT."] = (
                None
            )
        return self._run

    def _gap(self, what: str, line: int | None = None) -> None:
        self._run.gaps.setdefault(what, line or self._line)

    def _message(self, entry: Entry) -> None:
        if entry.label == "ERROR" or "was not replaced because" in entry.text:
            self._gap("had errors, so it may not have done what it shows. See `clinic logs`.")
        elif step := _STEP_NOTE.match(entry.text):
            self._timeline.end_step()
            name = (step[1] or "data").lower()
            if name == "import" and self._imported:
                self._gap(f"imported {self._imported}, which is not resolved. Use SYMBOLGEN.")
            if self._shown[name]:
                self._shown[name] -= 1
            elif name != "printto" and (name, self._step) not in (
                ("data", "import"),
                ("data", "export"),
            ):
                self._gap("ran a step whose source is hidden. Use SOURCE, SOURCE2 and MPRINT.")
        elif include := _INCLUDE_NOTE.match(entry.text):
            self._include_note(include[1])
        else:
            self._timeline.note(entry.line, entry.text)
            self._work.note(entry.line, entry.text)
            if entry.text.startswith("NOTE: The infile"):
                self._imported = ""

    def _echoed(self, text: str) -> None:
        """A macro's definition is echoed too, but nothing in it runs until it is called."""
        if self._including:
            self._including[-1].statements.add(text)
        else:
            self._run.statements.append(text)
        if name := re.match(r"%macro (\w+)", text, re.IGNORECASE):
            self._definitions += 1
            self._homes[name[1].upper()] = self._including[-1].path if self._including else None
        if self._definitions:
            self._names.volatile.update(map(str.lower, re.findall(r"(?i)%let (\w+)", text)))
            self._definitions -= bool(re.search(r"(?i)%mend\b", text))
        else:
            self._statement(text)

    def _statement(self, text: str, macro: str = "") -> None:
        statement = Statement(self._names.resolved(text))
        self._names.learn(statement)
        for name in () if self._mprint_on else statement.calls:
            self._unprinted.setdefault(name, self._line)
        if found := _UNSEEN.search(statement.code):
            self._gap(
                f"used {found[found.lastindex or 0].upper()}, whose effects a log does not show."
            )
        if statement.keyword in ("data", "proc"):
            self._begin_step(statement, macro)
        elif self._step == "sql":
            self._timeline.begin_step()  # Each statement of PROC SQL runs by itself.
        if statement.keyword in ("option", "options"):
            self._options(statement.code, macro)
        elif statement.keyword in ("%inc", "%include"):
            self._include(statement)
        else:
            self._references(statement)

    def _begin_step(self, statement: Statement, macro: str) -> None:
        procedure = re.match(r"proc (\w+)", statement.code)
        self._step = procedure[1] if procedure else "data"
        self._shown[self._step] += 1
        if self._studio_line:
            self._gap("set NONOTES between two steps. Give the log of one run.", self._studio_line)
        self._timeline.begin_step()
        self._timeline.keeps_file = False
        in_place = re.fullmatch(r"proc sort data ?= ?(\w+\.\w+)", statement.code)
        self._timeline.sorted_in_place = in_place[1] if in_place else ""
        if self._step not in _DERIVE_NOTHING:
            for include in self._including:
                include.ran_steps = True
            if macro and (home := self._homes.get(macro, "")) is not None:
                self._run.macros.setdefault(macro, home)

    def _references(self, statement: Statement) -> None:
        if statement.keyword == "where":
            self._timeline.sorted_in_place = ""
        elif statement.keyword == "file" and re.search(r"\bmod\b", statement.code):
            self._timeline.keeps_file = True
        # Any other step has a note for what it read, and PROC SQL for what it wrote.
        silent = (
            self._step == "sql"
            or statement.keyword.startswith("%")
            or re.search(r"\b(point|key) ?=", statement.code)
        )
        for reference in statement.references(self._step):
            self._reference(reference, bool(silent) and not reference.writes)

    def _reference(self, reference: Reference, has_no_note: bool) -> None:
        name = reference.name or reference.path
        resolved = "&" not in name and not name.endswith(":")
        action = Action.CHANGE if reference.writes else Action.READ
        access = self._names.access(action, self._line, reference) if resolved else None
        if self._step == "import" and reference.is_file:
            self._imported = "" if access else reference.name.upper() or name
        if access:
            self._timeline.named(access)
        elif has_no_note and not resolved:
            self._gap(f"read {name}, which is not resolved. Use SYMBOLGEN.")
        elif has_no_note and self._step == "sql":
            self._work.queried(self._line, *self._names.in_full(name))

    def _options(self, code: str, macro: str) -> None:
        if (hiding := re.search(r"\bno(source|notes)\b", code)) and code != _STUDIO:
            self._gap(f"set {hiding[0].upper()}, which hides what it did. Leave that out.")
        if code == _STUDIO and self._step:
            self._studio_line = self._line
        if setting := re.search(r"\b(no)?mprint\b", code):
            self._report_unprinted()
            self._mprint_on = not setting[1]
            if setting[1] and macro:
                self._unprinted[macro] = self._line
                self._report_unprinted()

    def _report_unprinted(self) -> None:
        for name, line in self._unprinted.items():
            self._gap(f"called %{name}, whose source is hidden. Use MPRINT.", line)
        self._unprinted.clear()

    def _include(self, statement: Statement) -> None:
        listed = statement.code.partition("/")[0][len(statement.keyword) :]
        for name, member in re.findall(r"('\d+'|[\w&.]+) ?(?:\( ?([^ )]*) ?\))?", listed):
            path = statement.reference(name).path or self._names.filerefs.get(name) or name
            if member:
                inner = statement.reference(member)
                path += f"/{(inner.path or inner.name).removesuffix('.sas')}.sas"
            self._run.includes.append(Include(self._line, path))
            self._requested.append(self._run.includes[-1])

    def _include_note(self, path: str | None) -> None:
        if path is None:
            del self._including[-1:]
            return
        if not self._requested:
            self._run.includes.append(Include(self._line, path))
        self._including.append(
            self._requested.pop(0) if self._requested else self._run.includes[-1]
        )
        self._including[-1].path = path

    def _follow_includes(self, part: Part) -> None:
        if part is Part.SOURCE:
            self._including, self._requested = [], []
            return
        if self._requested and not self._including:
            self._including.append(self._requested.pop(0))
        if self._including:
            self._including[-1].shown = True
