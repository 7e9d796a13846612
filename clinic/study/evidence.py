"""The output folder: its files, the audit records that vouch for them, and their verification.

The log names a set of files before they are written and again after. So a kill or a full disk
leaves a folder that is known to be unfinished, which is not the same as one that was changed.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

import clinic
from clinic.agent.audit import AuditCheck, AuditLog, new_rid
from clinic.errors import ClinicError
from clinic.files import file_digest, read_bytes, write_atomic
from clinic.locks import locked
from clinic.qc.overview import Overview, Signature
from clinic.records import from_plain, to_plain
from clinic.results import Json, Verdict
from clinic.study.scope import Scope

T = TypeVar("T")

VERSION = 1
EVIDENCE = "evidence.json"
REPORT = "report.html"
#: The folders whose files belong to single items.
ITEM_FOLDERS = ("results", "differences")

_AGAIN = "Restore it, or run clinic qc again."
_PAIR_AGAIN = "Restore it, or run clinic pair again."


@dataclass(frozen=True)
class Verification:
    verdict: Verdict
    problems: tuple[str, ...]
    notes: tuple[str, ...]
    #: The SHA-256 of `evidence.json`. Empty where no QC run has finished.
    evidence: str
    n_files: int
    log: AuditCheck
    #: Those of the current evidence.
    signatures: tuple[Signature, ...]


@dataclass
class Journal:
    """What the audit log says of the folder."""

    scope: Scope | None = None
    #: The files of each item that was ever done, by a digest of all that the item rests on.
    done: dict[str, Mapping[str, str]] = field(default_factory=dict)
    published: Mapping[str, str] = field(default_factory=dict)
    #: The files of every publication that was begun since, and not finished.
    begun: list[Mapping[str, str]] = field(default_factory=list)
    signatures: list[Signature] = field(default_factory=list)
    signed_files: dict[str, str] = field(default_factory=dict)
    #: Signed reports that a later run found changed or missing.
    lost: list[str] = field(default_factory=list)
    #: The fingerprint of each acceptance that was made here.
    accepted: set[str] = field(default_factory=set)
    #: A run has started and not ended.
    running: bool = False
    #: What `clinic pair` last saved of each pair.
    pair_files: dict[str, str] = field(default_factory=dict)

    @property
    def evidence(self) -> str:
        return self.published.get(EVIDENCE, "")

    def signatures_of(self, evidence: str) -> tuple[Signature, ...]:
        return tuple(signature for signature in self.signatures if signature.evidence == evidence)

    def note(self, record: Json, source: str) -> None:
        def part(kind: type[T], key: str) -> T:
            return from_plain(kind, record.get(key), f"{source}, {key}")

        match record.get("event"):
            case "qc_start":
                self.scope, self.running = part(Scope, "scope"), True
            case "qc_end":
                self.running = False
            case "acceptance":
                self.accepted.add(part(str, "digest"))
            case "signed_report_lost":
                self.lost.append(part(str, "file"))
                self.signed_files.pop(self.lost[-1], None)
            case "qc_item":
                self.done[part(str, "key")] = part(dict[str, str], "files")
            case "evidence_begun":
                self.begun.append(part(dict[str, str], "files"))
            case "evidence" if self.begun:
                self.published, self.begun = self.begun[-1], []
            case "pair":
                self.pair_files |= part(dict[str, str], "files")
            case "signature":
                self.signatures.append(part(Signature, "signature"))
                self.signed_files |= part(dict[str, str], "files")


class Folder:
    def __init__(self, out: Path, rid: str | None = None) -> None:
        self.out = out
        self.log = AuditLog.in_folder(out)
        self.rid = rid or new_rid()
        self.journal = Journal()

    @classmethod
    def existing(cls, out: Path) -> "Folder":
        folder = cls(out)
        if not any((out / name).exists() for name in (folder.log.path.name, EVIDENCE, REPORT)):
            raise ClinicError(
                f"{out}: holds no evidence. Run clinic qc first, or give the --out or the "
                "--config that it ran with."
            )
        return folder

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keeps other runs out, and builds on no log that was changed."""
        with locked(self.out / ".lock"):
            if self.log.path.exists():
                check = self.log.verify()
                if check.problems:
                    raise ClinicError(
                        f"{check.problems[0]} Restore the log from a copy, or keep this folder "
                        "as it is and use a new one (--out)."
                    )
            self._read_journal()
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        with ExitStack() as held:
            # An auditor's copy may be read-only, and a long run should not stop a look.
            with suppress(ClinicError):
                held.enter_context(locked(self.out / ".lock", timeout=2))
            yield

    def record(self, event: str, **details: Any) -> Json:
        record = self.log.append(event, self.rid, **details)
        self.journal.note(record, str(self.log.path))
        return record

    def write(self, name: str, content: str) -> dict[str, str]:
        write_atomic(self.out / name, _encoded(content))
        return {name: sha256(content)}

    def vouch_for_pair(self, path: Path) -> None:
        """Put what `clinic pair` saved into the log. `clinic qc` relies on no other such file."""
        with self.writing():
            name = path.resolve().relative_to(self.out.resolve()).as_posix()
            self.record("pair", files={name: file_digest(path)})

    def note_lost_signed_reports(self) -> None:
        """One may have been moved to an archive. The log says so for good, and work can go on."""
        for name, digest in list(self.journal.signed_files.items()):
            if not self.holds({name: digest}):
                self.record("signed_report_lost", file=name)

    def holds(self, files: Mapping[str, str]) -> bool:
        return all(self._digest(name) == digest for name, digest in files.items())

    def publish(self, new: Mapping[str, str], kept: Mapping[str, str]) -> None:
        """Make these files, `new` by content and `kept` by digest, the current evidence."""
        files = {**kept, **{name: sha256(content) for name, content in new.items()}}
        self.record("evidence_begun", files=files)
        for name, content in new.items():
            self.write(name, content)
        self.record("evidence", evidence=files[EVIDENCE], clinic=clinic.__version__)
        made = {name for files_of_item in self.journal.done.values() for name in files_of_item}
        for name in made - files.keys():
            if PurePosixPath(name).parent.name in ITEM_FOLDERS and _is_inside(name):
                with suppress(OSError):
                    (self.out / name).unlink()

    def overview(self) -> Overview:
        """That of the last run that finished."""
        if not self.journal.evidence:
            return Overview(())
        return load(Overview, self.out / EVIDENCE)

    def verify(self) -> Verification:
        check = self.log.verify()
        problems, notes = list(check.problems), list(check.notes)
        if not problems:
            self._read_journal()
        journal = self.journal
        files = {**journal.published, **journal.signed_files, **journal.pair_files}
        for name, digest in files.items():
            found = self._digest(name)
            if found != digest and all(begun.get(name) != found for begun in journal.begun):
                what = "changed since it was written" if found else "missing"
                cure = _PAIR_AGAIN if name in journal.pair_files else _AGAIN
                problems.append(f"{self.out / name}: {what}. {cure}")
        notes += [f"{name} was changed or moved after it was signed." for name in journal.lost]
        unfinished = bool(journal.begun or journal.running)
        if unfinished:
            notes.append("The last run did not finish. Run clinic qc again.")
        elif not problems:
            posing = self._strays(files, EVIDENCE, REPORT, "signed/*")
            problems += [f"{p}: the log does not vouch for it. Move it away." for p in posing]
            others = self._strays(files, *(f"{folder}/*" for folder in ITEM_FOLDERS))
            notes += [f"{path} is no part of the evidence." for path in others]
        verdicts = [check.verdict, Verdict.INCOMPLETE if unfinished else Verdict.PASS]
        return Verification(
            Verdict.FAIL if problems else Verdict.worst(verdicts),
            tuple(problems),
            tuple(notes),
            journal.evidence,
            len(files),
            check,
            journal.signatures_of(journal.evidence),
        )

    def _strays(self, known: Mapping[str, str], *patterns: str) -> list[Path]:
        """Files that could be taken for evidence. A file browser's own are not such."""
        paths = sorted(path for pattern in patterns for path in self.out.glob(pattern))
        return [
            path
            for path in paths
            if path.relative_to(self.out).as_posix() not in known
            and not path.name.lower().startswith((".", "~$", "thumbs.db", "desktop.ini"))
        ]

    def _read_journal(self) -> None:
        self.journal = Journal()
        for record in self.log.records():
            self.journal.note(record, f"{self.log.path} line {record.get('seq')}")

    def _digest(self, name: str) -> str:
        path = self.out / name
        return file_digest(path) if _is_inside(name) and path.is_file() else ""


def dump(content: object, indent: int | None = None) -> str:
    """The text of a stored file. Indenting is several times slower."""
    plain = {"version": VERSION, **to_plain(content)}
    return json.dumps(plain, indent=indent, allow_nan=False) + "\n"


def load(kind: type[T], path: Path) -> T:
    try:
        data = json.loads(read_bytes(path))
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict) or "version" not in data:
        raise ClinicError(f"{path}: damaged. {_AGAIN}")
    if (version := data.pop("version")) != VERSION:
        raise ClinicError(f"{path}: format {version!r:.20} is newer than this clinic. Upgrade it.")
    return from_plain(kind, data, str(path))


def sha256(content: str) -> str:
    return hashlib.sha256(_encoded(content)).hexdigest()


def _encoded(content: str) -> bytes:
    return content.encode("utf-8", "backslashreplace")


def _is_inside(name: str) -> bool:
    return not Path(name).anchor and ".." not in Path(name).parts
