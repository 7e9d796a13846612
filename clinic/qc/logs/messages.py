"""The messages of a SAS, logrx or Rout log, without the source that it echoes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from clinic.files import DEFAULT_ENCODING, read_bytes
from clinic.qc.logs.kinds import DATA_ERROR
from clinic.qc.logs.sas import Entry, Part, is_sas_line, sas_entries, sas_gap
from clinic.results import Severity

_LEVELS = {"ERROR": Severity.ERROR, "WARNING": Severity.WARNING}
_CLOSING_NOTES = ("NOTE: SAS Institute Inc.", "NOTE: The SAS System used")
_SAS_STEP = re.compile(r"(^|;)\s*(data|proc)\s", re.IGNORECASE)
_NONOTES = re.compile(r"(^|;)\s*options?\s[^;]*\bnonotes\b", re.IGNORECASE)

_BANNER = re.compile(r"-\s+(\S.*?)\s+-\s*$")
_R_PROMPT = re.compile(r"[>+]( |$)")
_R_ERROR = re.compile(r"Error( in | ?:| during wrapup)|Fatal error:", re.IGNORECASE)
_R_WARNING = re.compile(
    r"(In addition: )?(Warning( in | ?:)|There were \d+( or more)? warnings)", re.IGNORECASE
)
_R_HEADING = re.compile(r"(In addition: )?(Warning messages?): ?")
_R_NUMBER = re.compile(r"\d+: ")
_R_AFTERWARDS = re.compile(r"\s*$|\s*\[\d+\] |Backtrace:|Calls: |Execution halted")
_R_FRAME = re.compile(r" *\d+\. +[│├└|+\\]")
#: The line above it, such as `Error: Within`, names a stratum.
_R_ANOVA = re.compile(r" +Df +Sum Sq ")
_R_TRANSLATED = re.compile(
    r"Fehler( in |:)|Warn(meldung|ung)|Erreur( dans | ?:)|Messages? d'avis|Errore( in |:)|Aviso"
    r"|Mensajes? de aviso|错误|錯誤|警告|エラー|경고|Ошибка|Предупреждени"
)
_MAX_R_LINES = 12


@dataclass
class Message:
    line: int
    text: str
    #: Where the log itself calls it an error or a warning.
    level: Severity | None = None


@dataclass(frozen=True)
class Log:
    format: str | None
    messages: Sequence[Message] = ()
    gap: str = ""


def read_lines(path: Path, encoding: str | None) -> list[str]:
    """A log's lines. Logs quote data in any encoding, so a stray byte must not stop the reading."""
    text = read_bytes(path).decode(encoding or DEFAULT_ENCODING, "replace").removeprefix("\ufeff")
    text = text.replace("\0", "\ufffd")  # A path in a log is looked up, and none may hold a NUL.
    # Not splitlines: a form feed starts a page, but not a line.
    lines = re.split(r"\r*\n|\r", text.rstrip("\r\n")) if text else []
    # Copied from SAS Studio, every line but perhaps the first starts with a blank.
    if all(line.startswith(" ") for line in lines[1:] if line):
        return [line.removeprefix(" ") for line in lines]
    return lines


def parse_log(lines: Sequence[str], suffix: str) -> Log:
    if not any(line.strip() for line in lines):
        return Log(None, gap="it is empty. Run the program again.")
    if {"logrx Metadata", "Errors and Warnings"} & {title for title, _, _ in _sections(lines)}:
        return _logrx(lines)
    batch = suffix.lower() == ".rout"
    n_sas = sum(map(is_sas_line, lines))
    n_r = sum(line.startswith(("> ", "R version ", "Execution halted")) for line in lines)
    if n_sas > n_r and not batch:
        return _sas(lines)
    if n_r or any(map(_r_level, lines)):
        return _rout(lines, batch)
    return Log(
        None,
        gap="it is not a SAS, logrx or Rout log. If it is one, give its encoding with --encoding.",
    )


def _sas(lines: Sequence[str]) -> Log:
    entries = sas_entries(lines)
    messages = []
    for entry in entries:
        if entry.part is Part.MESSAGE:
            messages.append(Message(entry.line, entry.text, _LEVELS.get(entry.label)))
        elif entry.part is Part.OTHER and re.search(DATA_ERROR.pattern, entry.text):
            # The line itself is a subject's data, which has no place in a report.
            messages.append(Message(entry.line, "A row was dumped to the log with _ERROR_=1."))
    summaries = [m for m in messages if m.text.startswith("ERROR: Errors printed on page")]
    if sum(message.level is Severity.ERROR for message in messages) > len(summaries):
        messages = [message for message in messages if message not in summaries]
    return Log("sas", messages, sas_gap(lines, entries) or _silenced(entries))


def _silenced(entries: Sequence[Entry]) -> str:
    """A macro may turn notes off for a moment. A program that leaves them off hides its faults."""
    since, steps = None, False
    for entry in entries:
        if entry.label == "NOTE" and not entry.text.startswith(_CLOSING_NOTES):
            since, steps = None, False
        elif entry.part in (Part.SOURCE, Part.INCLUDED, Part.MPRINT):
            since = since or (entry.line if _NONOTES.search(entry.text) else None)
            steps = steps or bool(since and _SAS_STEP.search(entry.text))
    return f"NONOTES hides the notes from line {since:,} on. Run it with NOTES." if steps else ""


def _sections(lines: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    """The title of each section of a logrx log, with the range of its lines."""
    banners = [
        (title[1], index)
        for index in range(1, len(lines) - 1)
        if lines[index - 1].startswith("-----")
        and lines[index + 1].startswith("-----")
        and (title := _BANNER.match(lines[index]))
    ]
    ends = [index - 1 for _, index in banners[1:]] + [len(lines)]
    return ((title, index + 2, end) for (title, index), end in zip(banners, ends, strict=False))


def _logrx(lines: Sequence[str]) -> Log:
    ranges = {title: range(start, end) for title, start, end in _sections(lines)}
    messages: list[Message] = []
    level, headings = Severity.ERROR, set()
    for index in ranges.get("Errors and Warnings", ()):
        line = lines[index]
        if line.rstrip() in ("Errors:", "Warnings:"):
            level = Severity.ERROR if line.startswith("E") else Severity.WARNING
            headings.add(level)
        elif line.strip():
            # A run has one error at most, and each warning starts on an indented line.
            fresh = level is Severity.WARNING and line.startswith("\t")
            if fresh or not messages or messages[-1].level is not level:
                messages.append(Message(index + 1, line.strip(), level))
            else:
                messages[-1].text += f" {line.strip()}"
    gap = "its section of errors and warnings is missing or cut off. Run the program again."
    return Log("logrx", messages, "" if len(headings) == 2 else gap)


def _r_level(line: str) -> Severity | None:
    if _R_ERROR.match(line):
        return Severity.ERROR
    return Severity.WARNING if _R_WARNING.match(line) or _R_HEADING.match(line) else None


def _rout(lines: Sequence[str], batch: bool) -> Log:
    messages: list[Message] = []
    room, listing = 0, False  # How many more lines the last message may take.
    for number, line in enumerate(lines, 1):
        if _R_PROMPT.match(line):
            room, listing = 0, False
        elif _R_FRAME.match(line) or _R_ANOVA.match("".join(lines[number : number + 1])):
            room = 0
        elif level := _r_level(line):
            messages.append(Message(number, line.removeprefix("In addition: ").strip(), level))
            room, listing = _MAX_R_LINES, bool(_R_HEADING.match(line))
        elif listing and (item := _R_NUMBER.match(line)):
            if _R_HEADING.fullmatch(messages[-1].text):
                messages.pop()
            text = f"Warning message: {line[item.end() :].strip()}"
            messages.append(Message(number, text, Severity.WARNING))
            room = _MAX_R_LINES
        elif room and not _R_AFTERWARDS.match(line):
            messages[-1].text += f" {line.strip()}"
            room -= 1
        else:
            room = 0
            halted = line.startswith("Execution halted")
            unexplained = halted and not any(m.level is Severity.ERROR for m in messages)
            messages.append(Message(number, line.strip(), Severity.ERROR if unexplained else None))
    return Log("rout", messages, _rout_gap(lines, batch))


def _rout_gap(lines: Sequence[str], batch: bool) -> str:
    if any(map(_R_TRANSLATED.match, lines)):
        return "its messages are not in English. Run R with LANGUAGE=en."
    ending = [line for line in lines if line.strip()][-8:]
    if batch and not any(line.startswith(("> proc.time()", "Execution halted")) for line in ending):
        return "it does not end with proc.time(). Let the job finish, and leave out --no-timing."
    return ""
