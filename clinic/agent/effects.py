"""Side effects that happen once: intents, idempotency keys and approvals, saved with their run."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import ClassVar, Self

from clinic.agent.audit import AuditLog, new_rid
from clinic.agent.registry import ToolRegistry
from clinic.agent.retry import ErrorKind
from clinic.agent.schema import MAX_DEPTH, plain_problem
from clinic.agent.tools import Tool, ToolResult
from clinic.errors import ClinicError
from clinic.files import StrPath, read_text, write_atomic
from clinic.records import from_plain, to_plain
from clinic.results import Json, digest_of

VERSION = 1
MAX_FILE_BYTES = 256 * 2**20


class Stage(StrEnum):
    #: Not begun, and free to begin.
    READY = auto()
    WAITING = auto()
    #: Saved before the tool is called. Found on resuming, the effect may or may not have happened.
    STARTED = auto()
    #: Done, or refused by a person. The result says which.
    SETTLED = auto()


@dataclass
class Intent:
    """One side effect that a run means to have."""

    tool: str
    args: Json
    data_version: str
    #: The same for every attempt at this effect in this run.
    key: str
    stage: Stage = Stage.READY
    #: The digest that a person approved, and who decided.
    approved: str = ""
    by: str = ""
    result: ToolResult | None = None

    @property
    def digest(self) -> str:
        """What an approval binds to."""
        return digest_of(self.tool, self.args, self.data_version)


@dataclass(kw_only=True)
class Resumable:
    """What an agent's run and a plan share: a stored form, and a ledger of their side effects."""

    FORMAT: ClassVar[str]

    rid: str = field(default_factory=new_rid)
    intents: list[Intent] = field(default_factory=list)

    @property
    def waiting(self) -> list[Intent]:
        """The actions that await a person."""
        return [intent for intent in self.intents if intent.stage is Stage.WAITING]

    def approve(self, by: str, digest: str | None = None, audit: AuditLog | None = None) -> None:
        """Allow the waiting action whose digest starts so, or all that are waiting."""
        for intent in self._decided(by, digest, audit, approved=True):
            intent.stage, intent.approved = Stage.READY, intent.digest

    def reject(self, by: str, digest: str | None = None, audit: AuditLog | None = None) -> None:
        """Refuse it for the rest of the run."""
        for intent in self._decided(by, digest, audit, approved=False):
            refusal = f"A person refused to allow {intent.tool}."
            intent.stage = Stage.SETTLED
            intent.result = ToolResult.fail(refusal, ErrorKind.PERMISSION, "It was not done.")

    def _decided(
        self, by: str, digest: str | None, audit: AuditLog | None, approved: bool
    ) -> list[Intent]:
        if not by.strip():
            raise ClinicError("A decision needs the name of the person who makes it.")
        if not self.waiting:
            raise ClinicError(f"Nothing in run {self.rid} is waiting for approval.")
        chosen = [intent for intent in self.waiting if intent.digest.startswith(digest or "")]
        if not chosen:
            raise ClinicError(
                f"No waiting action has the digest {digest}. Its arguments or the data may have "
                "changed: look again at what is waiting."
            )
        for intent in chosen:
            if audit:
                audit.append(
                    "approval",
                    self.rid,
                    tool_name=intent.tool,
                    tool_args=intent.args,
                    by=by,
                    approved=approved,
                    digest=intent.digest,
                    data_version=intent.data_version,
                )
            intent.by = by
        return chosen

    def _intend(self, registry: ToolRegistry, tool: Tool, args: Json, ask: bool) -> Intent:
        """The ledger's entry for a call, at the stage that says what to do with it now."""
        key = digest_of(self.rid, registry.identity(tool.name, args))[:32]
        intent = next((intent for intent in self.intents if intent.key == key), None)
        if intent is None:
            self.intents.append(intent := Intent(tool.name, args, "", key))
        if intent.stage is Stage.STARTED and not tool.repeatable:
            intent.stage = Stage.SETTLED
            intent.result = ToolResult.fail(
                f"{tool.name} was cut short, so its effect may or may not have happened.",
                ErrorKind.TIMEOUT,
                "It takes no idempotency_key, so it is not run again. A person must check.",
            )
        if intent.stage is not Stage.SETTLED:
            intent.args, intent.data_version = args, registry.data_version()
            intent.stage = (
                Stage.WAITING if ask and intent.approved != intent.digest else Stage.READY
            )
        return intent

    def _settle(self, intent: Intent, result: ToolResult) -> None:
        if result.ok:
            intent.stage, intent.result = Stage.SETTLED, result
        elif result.kind is not ErrorKind.TIMEOUT:
            # The tool has ended, and an approval is good for one attempt.
            intent.stage, intent.approved = Stage.READY, ""

    def _keep(self, save: StrPath | Callable[[Self], object] | None) -> None:
        if callable(save):
            save(self)
        elif save is not None:
            self.save(save)

    def to_json(self) -> Json:
        return {"format": self.FORMAT, "version": VERSION, **to_plain(self)}

    @classmethod
    def from_json(cls, data: object, source: str = "the saved state") -> Self:
        if not isinstance(data, dict) or data.get("format") != cls.FORMAT:
            raise ClinicError(f"{source}: not a saved {cls.FORMAT}. Check the path.")
        if data.get("version") != VERSION:
            raise ClinicError(
                f"{source}: has format version {data.get('version')!r:.20}, and this clinic reads "
                f"version {VERSION}. If a newer clinic wrote it, upgrade."
            )
        if problem := plain_problem(data, MAX_DEPTH + 10):
            raise ClinicError(f"{source}: damaged: {problem}. Start a new run.")
        fields = {key: value for key, value in data.items() if key not in ("format", "version")}
        return from_plain(cls, fields, source)

    def save(self, path: StrPath) -> None:
        write_atomic(path, json.dumps(self.to_json(), ensure_ascii=False, allow_nan=False) + "\n")

    @classmethod
    def load(cls, path: StrPath) -> Self:
        cure = "Check the path, or delete the file to start again."
        try:
            data = json.loads(read_text(path, limit=MAX_FILE_BYTES, cure=cure))
        except (ValueError, RecursionError) as error:
            raise ClinicError(f"{path}: not a saved {cls.FORMAT} ({error}). {cure}") from None
        return cls.from_json(data, str(path))
