"""A direct call of a tool, with no agent between: redacted and audited as the agent's calls are."""

import time
from dataclasses import dataclass, replace

from clinic.agent.audit import AuditLog, new_rid
from clinic.agent.registry import ToolRegistry
from clinic.agent.retry import ErrorKind
from clinic.agent.tools import SideEffect, ToolResult
from clinic.config import Config
from clinic.errors import ClinicError
from clinic.records import to_plain
from clinic.results import Json, digest_of
from clinic.toolbox.build import build_registry
from clinic.toolbox.workspace import REDACTOR

#: A failure, at either door.
ERROR_SCHEMA: Json = {
    "type": "object",
    "properties": {
        "error": {"type": "string"},
        "kind": {"type": "string"},
        "hint": {"type": ["string", "null"]},
        "options": {"type": "array", "items": {}, "description": "Valid choices, nearest first."},
        "rid": {"type": "string", "description": "The request's id in the logs."},
    },
    "required": ["error", "kind", "hint", "options", "rid"],
}


@dataclass(frozen=True)
class Outcome:
    result: ToolResult
    data_version: str
    seconds: float


@dataclass(frozen=True)
class Caller:
    registry: ToolRegistry
    audit: AuditLog
    timeout: float

    @classmethod
    def open(cls, config: Config, door: str, subject_level: bool = True) -> "Caller":
        """The study's tools and audit log. The first record shows that the log can be written."""
        study = config.study
        registry = build_registry(config=config, subject_level=subject_level)
        sides = filter(None, (study.data, study.against, study.sdtm))
        if study.out.resolve() in (side.resolve() for side in sides):
            raise ClinicError(f"{study.out}: holds data, and is never written to. Change --out.")
        audit = AuditLog.in_folder(study.out, REDACTOR)
        audit.append("opened", new_rid(), door=door, data_version=registry.data_version())
        return cls(registry, audit, config.budget.max_seconds)

    def call(self, name: str, args: Json, rid: str, by: str, key: str | None = None) -> Outcome:
        """Call a tool of the registry. If the audit log cannot take the call, that raises."""
        began, version = time.monotonic(), self.registry.data_version()
        # A key that comes again with other arguments is another effect.
        effect = digest_of(by, key or rid, self.registry.identity(name, args))[:32]

        def log(event: str, **details: object) -> None:
            details |= {"by": by, "data_version": version}
            self.audit.append(
                event, rid, step_index=1, tool_name=name, tool_args=args, tokens=0, **details
            )

        if self.registry[name].side_effect is SideEffect.WRITE:
            log("decision", decision="intent", key=effect)
        result = self.registry.call(name, args, idempotency_key=effect, timeout=self.timeout)
        if self.registry.data_version() != version and result.ok and self._reads(name):
            result = ToolResult.fail("The data changed during the call.", ErrorKind.TRANSIENT)
        clean = REDACTOR.value
        result = replace(
            result,
            data=clean(result.data),
            error=clean(result.error),
            hint=clean(result.hint),
            options=clean(result.options),
            facts=(),
        )
        log("tool_call", ok=result.ok, kind=result.kind, result=digest_of(to_plain(result)))
        return Outcome(result, version, time.monotonic() - began)

    def _reads(self, name: str) -> bool:
        return self.registry[name].side_effect is SideEffect.READ
