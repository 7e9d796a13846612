"""The layout of a SAS log: its messages, its echoed source, and the pages that interrupt both."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

_MESSAGE = re.compile(
    r"(ERROR|FATAL|WARNING|NOTE|INFO)(?: \d+(?:-\d+)?)? ?(?:\([^()]{0,80}\))?:", re.IGNORECASE
)
# The line number fills five columns or more, so only a long one is followed by a single blank.
_SOURCE = re.compile(r"\d+(?: *+!? *+(\+)| *!|  |\t| ?$|(?<=\d{4}) )")
_MPRINT = re.compile(r"MPRINT\(([\w.]+)\):")
_TRACE = re.compile(r"MLOGIC\(|SYMBOLGEN:|MAUTOLOCDISPLAY\(")
_PAGE = re.compile(r"\f|\d+ +The SAS System(?: {2,}|$)")
# Enterprise Guide and PROC PRINTTO write page headers too, but no closing note.
_NOT_BATCH = re.compile(r"_CLIENTTASKLABEL|%_eg_|PROCEDURE PRINTTO used", re.IGNORECASE)
_TRANSLATED_PREFIX = re.compile(
    r"(HINWEIS|FEHLER|WARNUNG|ERREUR|AVERTISSEMENT|REMARQUE|NOTA|ERRORE|AVVISO|AVISO|ADVERTENCIA"
    r"|UWAGA|BŁĄD|ОШИБКА|ПРИМЕЧАНИЕ|错误|警告|注意|오류|경고)( \d+-\d+)? ?[:：]"
)
_ENGLISH = re.compile(r"real time|observations|data set|\brows?\b|Libref", re.IGNORECASE)
_FOREIGN = re.compile(r"[^\x00-\x7f]|\bWORK\.\w| \d+[.,]\d\d (?!seconds)\w+$")
#: No log is narrower, so a shorter line was not wrapped.
_MIN_LINE_SIZE = 56


class Part(Enum):
    MESSAGE = auto()
    SOURCE = auto()
    #: Source that %INCLUDE or CALL EXECUTE brought in.
    INCLUDED = auto()
    MPRINT = auto()
    TRACE = auto()
    OTHER = auto()


@dataclass
class Entry:
    """A part of a log, with its wrapped lines joined. Source has no line number in its text."""

    part: Part
    line: int
    text: str
    #: ERROR, WARNING, NOTE or INFO for a message; the macro's name for MPRINT.
    label: str = ""


def is_sas_line(line: str) -> bool:
    start = _MESSAGE.match(line)
    return bool(
        (start and start[1].isupper()) or _MPRINT.match(line) or _TRANSLATED_PREFIX.match(line)
    )


def sas_entries(lines: Sequence[str]) -> list[Entry]:
    entries: list[Entry] = []
    pieces: list[list[str]] = []
    previous = ""
    for number, line in _without_page_breaks(lines):
        if line.strip():
            entry = _entry(number, line)
            if previous and entry.part is Part.OTHER and _continues(entries[-1], previous, line):
                pieces[-1].append(line.strip())
            else:
                entries.append(entry)
                pieces.append([entry.text.strip()])
        previous = line if line.strip() else ""
    for entry, texts in zip(entries, pieces, strict=True):
        entry.text = " ".join(texts)
    return entries


def sas_gap(lines: Sequence[str], entries: Sequence[Entry]) -> str:
    """Why the log cannot be relied on to show all that happened, if there is a reason."""
    notes = [entry.text for entry in entries if entry.label == "NOTE"]
    if any(map(_TRANSLATED_PREFIX.match, lines)) or (
        any(map(_FOREIGN.search, notes)) and not any(map(_ENGLISH.search, notes))
    ):
        return "its messages are not in English. Run SAS with LOGLANGENG or LOCALE=en_US."
    batch = any(map(_PAGE.match, lines)) and not any(map(_NOT_BATCH.search, lines))
    if batch and not any(note.startswith("NOTE: The SAS System used") for note in notes):
        return (
            "it is a batch log that does not end with 'The SAS System used'. "
            "Let the job finish, or run it again."
        )
    return ""


def _without_page_breaks(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    after_header = False
    for number, line in enumerate(lines, 1):
        bare = line.lstrip("\f")
        if _PAGE.match(line) and not _MESSAGE.match(bare):
            after_header = True
        elif bare.strip() or not after_header:
            after_header = False
            yield number, bare


def _entry(number: int, line: str) -> Entry:
    if found := _MESSAGE.match(line):
        return Entry(Part.MESSAGE, number, line, found[1].upper().replace("FATAL", "ERROR"))
    if found := _SOURCE.match(line):
        return Entry(Part.INCLUDED if found[1] else Part.SOURCE, number, line[found.end() :])
    if found := _MPRINT.match(line):
        return Entry(Part.MPRINT, number, line[found.end() :], found[1].upper())
    return Entry(Part.TRACE if _TRACE.match(line) else Part.OTHER, number, line)


def _continues(entry: Entry, previous: str, line: str) -> bool:
    if entry.part is Part.MPRINT:
        return not previous.rstrip().endswith(";")
    if entry.part not in (Part.MESSAGE, Part.TRACE):
        return False
    # SAS indents the rest of its own messages. What %PUT wrote just breaks after a blank.
    broken = previous.endswith(" ") and len(previous) >= _MIN_LINE_SIZE and "_ERROR_=" not in line
    return line[0] in " \t" or broken
