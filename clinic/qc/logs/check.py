"""Logs to findings: each message gets a kind and a severity, and repeats are grouped."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from clinic.errors import ClinicError, unknown_name
from clinic.files import StrPath
from clinic.qc.logs import kinds
from clinic.qc.logs.kinds import Kind
from clinic.qc.logs.messages import Message, parse_log, read_lines
from clinic.qc.logs.result import LogFile, LogFinding, LogsResult
from clinic.results import MAX_LISTED_ROWS, Severity, counted, digest_of
from clinic.settings.logs import LogSettings
from clinic.settings.read import ReadSettings

SUFFIXES = (".log", ".rout")
MAX_MESSAGE_LENGTH = 500
MAX_FINDINGS_PER_KIND = 200

_NUMBER = re.compile(r"\b\d+\b")
# Places in the program move with every edit, and are no part of what a person accepts.
_PLACE = re.compile(r"(?<=\(Line\):\(Column\)\.).*|\bline \d+( column)? \d+(-\d+)?")


def log_files(paths: Iterable[StrPath]) -> list[Path]:
    """The files named, and the logs in and below the folders named, each once."""
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        logs = [path]
        if path.is_dir():
            logs = sorted(
                p for p in path.rglob("*") if _is_log(p.relative_to(path)) and p.is_file()
            )
            if not logs:
                raise ClinicError(f"{path}: holds no .log or .Rout file. Name the logs themselves.")
        for log in logs:
            found.setdefault(log.resolve(), log)
    return list(found.values())


def check_logs(
    paths: Iterable[StrPath], settings: LogSettings, read: ReadSettings | None = None
) -> LogsResult:
    for name in settings.severity:
        if name not in kinds.KIND_NAMES:
            raise unknown_name("kind of finding", name, kinds.KIND_NAMES, "logs.severity")
    findings: list[LogFinding] = []
    files = []
    for path in log_files(paths):
        lines = read_lines(path, (read or ReadSettings()).for_path(path).encoding)
        log = parse_log(lines, path.suffix)
        table = kinds.SAS_KINDS if log.format == "sas" else kinds.R_KINDS
        allowed = _allow_list((*kinds.ALWAYS_ALLOWED, *settings.allow))
        classified = _classified(log.messages, table)
        kept = [(kind, message) for kind, message in classified if not allowed(message.text)]
        findings += _grouped(str(path), kept, settings)
        files.append(
            LogFile(str(path), log.format, len(lines), len(classified) - len(kept), log.gap)
        )
    return LogsResult.of(findings, files, settings.fail_on)


def _is_log(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not any(part.startswith(".") for part in path.parts)


def _allow_list(texts: Iterable[str]) -> Callable[[str], bool]:
    patterns = [" ".join(text.split()).casefold().split("*") for text in texts]

    def holds(message: str, pieces: Sequence[str]) -> bool:
        position = 0
        for piece in pieces:
            position = message.find(piece, position)
            if position < 0:
                return False
            position += len(piece)
        return True

    return lambda text: any(holds(" ".join(text.split()).casefold(), p) for p in patterns)


def _classified(messages: Iterable[Message], table: Sequence[Kind]) -> list[tuple[Kind, Message]]:
    patterns = [(kind, re.compile(kind.pattern, re.IGNORECASE)) for kind in table]

    @cache  # Most of a long log is repeats.
    def kind_of(text: str, level: Severity | None) -> Kind | None:
        text = " ".join(text.split())
        kind = next((kind for kind, pattern in patterns if pattern.search(text)), None)
        if level is Severity.ERROR and not (kind and kind.severity is level):
            return kinds.ANY_ERROR  # So that relaxing a kind of warning never relaxes an error.
        if level is Severity.WARNING and not (kind and kind.severity.fails(level)):
            return kind._replace(severity=level) if kind else kinds.ANY_WARNING
        return kind

    return [(kind, m) for m in messages if (kind := kind_of(m.text, m.level))]


def _grouped(
    file: str, found: Iterable[tuple[Kind, Message]], settings: LogSettings
) -> list[LogFinding]:
    """Messages that differ only in their numbers are repeats."""
    groups: dict[Kind, dict[str, list[Message]]] = {}
    for kind, message in found:
        of_kind = groups.setdefault(kind, {})
        key = _NUMBER.sub("0", _words(message))
        if key not in of_kind and len(of_kind) >= MAX_FINDINGS_PER_KIND:
            key = ""
        of_kind.setdefault(key, []).append(message)
    findings = [
        LogFinding(
            file,
            repeats[0].line,
            settings.severity.get(kind.name, kind.severity),
            _shown(repeats[0].text)
            if key
            else f"{counted(len(repeats), 'more message')} like these.",
            kind.name,
            len(repeats),
            tuple(message.line for message in repeats[:MAX_LISTED_ROWS]),
            digest_of("log", Path(file).name, kind.name, sorted(map(_words, repeats))),
        )
        for kind, of_kind in groups.items()
        for key, repeats in of_kind.items()
    ]
    return sorted(findings, key=lambda finding: finding.line)


def _words(message: Message) -> str:
    return _PLACE.sub("", " ".join(message.text.split()))


def _shown(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= MAX_MESSAGE_LENGTH else f"{text[:MAX_MESSAGE_LENGTH]}..."
