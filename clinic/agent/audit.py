"""The audit log: JSON lines in a hash chain, and a head file that says where the chain ends.

A chain alone cannot show that its last lines are gone, so each append also replaces the head. The
line is written first. A kill can therefore leave one line, whole or in part, past the head, and
nothing else: the next append adopts a whole one and drops a part.
"""

import hashlib
import hmac
import json
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from clinic.agent.redaction import Redactor
from clinic.errors import ClinicError
from clinic.files import StrPath, read_bytes, reading, write_atomic
from clinic.locks import locked
from clinic.records import from_plain, to_plain
from clinic.results import Json, Verdict, counted, digest_of

VERSION = 1
FILE_NAME = "audit.jsonl"
KEY_VARIABLE = "CLINIC_AUDIT_KEY"

#: Longer text in a tool's arguments is a payload, and is logged as its digest.
MAX_ARGUMENT_CHARS = 200
MAX_PROBLEMS = 20

_ENDING_BYTES = len(',"hash":""}\n') + 64
_RESTORE = "Restore it from a copy, or keep this folder as it is and use a new one (--out)."


def new_rid() -> str:
    """An id for a run or a request."""
    return os.urandom(8).hex()


@dataclass(frozen=True)
class AuditCheck:
    verdict: Verdict
    n_records: int
    #: The last hash. Kept elsewhere, it vouches for every line up to it.
    head: str
    keyed: bool
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Head:
    version: int
    keyed: bool
    n_records: int
    n_bytes: int
    hash: str
    seal: str = ""

    def opening(self) -> bytes:
        """How the next line must begin."""
        return f'{{"version":{VERSION},"seq":{self.n_records + 1},"prev":"{self.hash}",'.encode()

    def after(self, line: bytes) -> "_Head":
        size = self.n_bytes + len(line)
        return replace(self, n_records=self.n_records + 1, n_bytes=size, hash=_stated_hash(line))


class AuditLog:
    """One log, which any number of threads and processes may append to."""

    def __init__(
        self,
        path: StrPath,
        key: bytes | None = None,
        clock: Callable[[], float] = time.time,
        redactor: Redactor | None = None,
    ) -> None:
        self.path = Path(path)
        self._head_path = self.path.with_suffix(".head")
        self._lock_path = self.path.with_name(f".{self.path.stem}.lock")
        self._key = key or None
        self._clock = clock
        self._redactor = redactor or Redactor()
        # The file lock is taken by polling, so threads queue here first.
        self._turn = threading.Lock()

    @classmethod
    def in_folder(cls, folder: StrPath, redactor: Redactor | None = None) -> "AuditLog":
        """The log of an output folder, keyed if the environment holds a key."""
        key = os.environ.get(KEY_VARIABLE, "").encode("utf-8", "surrogateescape")
        return cls(Path(folder, FILE_NAME), key, redactor=redactor)

    def append(
        self,
        event: str,
        rid: str,
        *,
        step_index: int | None = None,
        tool_name: str | None = None,
        tool_args: Mapping[str, object] | None = None,
        tokens: int = 0,
        **details: object,
    ) -> Json:
        """Add a record, which is on disk when this returns. `details` are stored as given."""
        if taken := details.keys() & {"version", "seq", "prev", "ts", "hash"}:
            raise ValueError(f"the audit log itself sets {sorted(taken)}")
        fields = {
            "event": event,
            "rid": rid,
            "step_index": step_index,
            "tool_name": tool_name and _without_payloads(self._redactor.text(tool_name)),
            "tool_args": _without_payloads(self._redactor.value(to_plain(tool_args))),
            "tokens": tokens,
            **to_plain(details),
        }
        with self._turn, locked(self._lock_path):
            head = self._head_to_extend()
            ts = datetime.fromtimestamp(self._clock(), UTC).isoformat(timespec="milliseconds")
            body = head.opening() + _compact({"ts": ts, **fields})[1:-1]
            line = self._closed(body)
            self._write_line(head.n_bytes, line)
            self._write_head(head.after(line))
        record: Json = json.loads(line)
        return record

    def check_end(self) -> None:
        """Raise the `ClinicError` that an append would, if the log's end is not as it was left."""
        with self._turn, locked(self._lock_path):
            self._head_to_extend()

    def records(self, rid: str | None = None) -> Iterator[Json]:
        """The records, or those of one run, oldest first. Only `verify` vouches for them."""
        mark = b"" if rid is None else _compact({"rid": rid})[1:-1]
        for number, line in enumerate(self._lines(), 1):
            if mark not in line or not line.endswith(b"\n"):
                continue
            record = self._parse(line, f"{self.path} line {number:,}")
            if record is None:
                raise ClinicError(f"{self.path} line {number:,}: not a record. {_RESTORE}")
            if rid is None or record.get("rid") == rid:
                yield record

    def verify(self) -> AuditCheck:
        """Find any line that was edited, removed, added, moved or cut off."""
        if not self.path.is_file():
            return AuditCheck(Verdict.FAIL, 0, "", False, (f"{self.path}: the log is missing.",))
        with ExitStack() as stack:
            # An auditor's copy may be read-only, and then nothing is appending to it.
            with suppress(ClinicError):
                stack.enter_context(locked(self._lock_path))
            head, size = self._read_head(), self.path.stat().st_size
        keyed = head.keyed if head else self._key is not None
        blind = keyed and self._key is None
        end, at_head, problems = self._walk(head, size, keyed)
        notes = []
        if head is None:
            problems.append(f"{self._head_path}: missing or damaged, so the log's end is unproven.")
        elif not blind and (fault := self._head_fault(head)):
            problems.insert(0, fault)
        elif end.n_records < head.n_records:
            lost = counted(head.n_records - end.n_records, "line")
            problems.append(f"{self.path}: {lost} of {head.n_records:,} missing or cut off.")
        elif not problems and (at_head != replace(head, seal="") or _overshoots(end, head)):
            problems.append(f"{self.path}: does not end where {self._head_path.name} says.")
        elif size > head.n_bytes and not problems:
            notes.append("The last append was interrupted. The next one mends that.")
        if blind:
            notes.append(f"The log is keyed: set {KEY_VARIABLE} to check its content.")
        verdict = Verdict.FAIL if problems else Verdict.INCOMPLETE if blind else Verdict.PASS
        if not problems and not end.n_records:
            verdict, notes = Verdict.INCOMPLETE, ["The log holds no record."]
        return AuditCheck(verdict, end.n_records, end.hash, keyed, tuple(problems), tuple(notes))

    def _walk(self, head: _Head | None, size: int, keyed: bool) -> tuple[_Head, _Head, list[str]]:
        """Where the chain ends, where it stood at the head's line, and its faults."""
        end = at_head = _Head(VERSION, keyed, 0, 0, "")
        problems: list[str] = []
        for line in self._lines():
            if end.n_bytes >= size:
                break
            if head and end.n_records == head.n_records and _is_torn(line, end):
                break
            place = f"{self.path} line {end.n_records + 1:,}"
            if len(problems) < MAX_PROBLEMS and (fault := self._line_fault(line, end, place)):
                problems.append(f"{place}: {fault}.")
            end = end.after(line)
            if head and end.n_records == head.n_records:
                at_head = end
        return end, at_head, problems

    def _line_fault(self, line: bytes, before: _Head, place: str) -> str:
        if not line.endswith(b"\n"):
            return "cut off"
        if line.endswith(b"\r\n"):
            return "its line end was changed, as an editor or git on Windows does"
        checkable = self._key is not None or not before.keyed
        if checkable and line != self._closed(line[:-_ENDING_BYTES]):
            return "edited, or written with another key" if self._key else "edited"
        record = self._parse(line, place)
        if record is None:
            return "not a record"
        if record.get("prev") != before.hash:
            return "does not follow the line before it: a line was removed, added or moved"
        return ""

    def _head_fault(self, head: _Head) -> str:
        if head.keyed and self._key is None:
            return f"{self.path}: the log is keyed, and {KEY_VARIABLE} is not set."
        if self._key is not None and not head.keyed:
            return f"{self.path}: {KEY_VARIABLE} is set, but the log was written without a key."
        if head != self._sealed(head):
            cause = "edited, or written with another key" if head.keyed else "edited"
            return f"{self._head_path}: {cause}."
        return ""

    def _head_to_extend(self) -> _Head:
        """The end of the chain. Appending must never paper over a loss, so that is refused."""
        size = self.path.stat().st_size if self.path.is_file() else 0
        head = self._read_head()
        if head is None:
            if size or self._head_path.exists():
                raise ClinicError(f"{self._head_path}: missing or damaged. {_RESTORE}")
            return self._write_head(_Head(VERSION, self._key is not None, 0, 0, ""))
        if fault := self._head_fault(head):
            raise ClinicError(f"{fault} Use the key that it began with, or a new folder (--out).")
        if size == head.n_bytes:
            return head
        if size > head.n_bytes:
            with reading(self.path) as stream:
                stream.seek(head.n_bytes)
                tail = stream.read()
            if _is_torn(tail, head):
                return head
            if not self._line_fault(tail, head, str(self.path)):
                return self._write_head(head.after(tail))
        raise ClinicError(f"{self.path}: changed since it was written. {_RESTORE}")

    def _write_line(self, position: int, line: bytes) -> None:
        try:
            with open(self.path, "ab") as stream:
                stream.truncate(position)
                stream.write(line)
                stream.flush()
                os.fsync(stream.fileno())
        except OSError as error:
            raise ClinicError(
                f"{self.path}: cannot be written ({error.strerror}). "
                "Free some space or close the program that has it open. No earlier record is lost."
            ) from None

    def _write_head(self, head: _Head) -> _Head:
        write_atomic(self._head_path, _compact(to_plain(self._sealed(head))) + b"\n")
        return head

    def _read_head(self) -> _Head | None:
        if not self._head_path.is_file():
            return None
        data = self._parse(read_bytes(self._head_path), str(self._head_path))
        try:
            return from_plain(_Head, data, "")
        except ClinicError:
            return None

    def _lines(self) -> Iterator[bytes]:
        if self.path.exists():
            with reading(self.path) as stream:
                yield from stream

    def _sealed(self, head: _Head) -> _Head:
        return replace(head, seal=self._digest(_compact(to_plain(replace(head, seal="")))))

    def _closed(self, body: bytes) -> bytes:
        return body + f',"hash":"{self._digest(body)}"}}\n'.encode()

    def _digest(self, data: bytes) -> str:
        if self._key is None:
            return hashlib.sha256(data).hexdigest()
        return hmac.digest(self._key, data, "sha256").hex()

    @staticmethod
    def _parse(text: bytes, place: str) -> Json | None:
        try:
            data = json.loads(text)
        except (ValueError, RecursionError):
            return None
        if not isinstance(data, dict) or not isinstance(data.get("version"), int):
            return None
        if data["version"] > VERSION:
            raise ClinicError(
                f"{place}: format {data['version']} is newer than this clinic reads. Upgrade it."
            )
        return data


def _compact(data: Json) -> bytes:
    return json.dumps(data, separators=(",", ":"), default=str).encode("ascii")


def _stated_hash(line: bytes) -> str:
    return line.rstrip(b"\r\n")[-66:-2].decode("ascii", "replace")


def _is_torn(tail: bytes, head: _Head) -> bool:
    """Whether `tail` is the first part of the line that would have come next."""
    opening = head.opening()
    return b"\n" not in tail and opening.startswith(tail[: len(opening)])


def _overshoots(end: _Head, head: _Head) -> bool:
    return end.n_records > head.n_records + 1


def _without_payloads(value: object) -> object:
    if isinstance(value, dict):
        return {_without_payloads(key): _without_payloads(item) for key, item in value.items()}
    if isinstance(value, list):
        value = [_without_payloads(item) for item in value]
    if isinstance(value, str | list) and len(str(value)) > MAX_ARGUMENT_CHARS:
        return f"sha256:{digest_of(value)}"
    return value
