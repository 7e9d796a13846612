"""A run step by step: what the audit log says happened, and whether the saved run agrees."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from clinic.agent.audit import AuditCheck, AuditLog
from clinic.agent.models import Step
from clinic.agent.state import AgentState
from clinic.records import to_plain
from clinic.report.answer import arguments_text
from clinic.report.answer import as_text as answer_text
from clinic.report.text import visible
from clinic.results import Json, Verdict, counted, digest_of

_MAX_FACTS = 8
_DETAILS = {"item": "", "status": "", "stopped_by": "stopped by ", "by": "by "}
_DEEDS = {
    "answer": "answered",
    "proposal": "proposed a plan",
    "malformed": "sent a reply that could not be read",
}


@dataclass(frozen=True)
class Trace:
    rid: str
    records: tuple[Json, ...]
    chain: AuditCheck
    #: The log holds only digests of results, so their values come from here.
    state: AgentState | None

    @classmethod
    def of(cls, log: AuditLog, rid: str, state: AgentState | None = None) -> "Trace":
        """Nothing is replayed from a log whose chain is broken."""
        chain = log.verify()
        return cls(rid, () if chain.problems else tuple(log.records(rid)), chain, state)

    def step_of(self, record: Json) -> Step | None:
        """The saved call that a record of the log vouches for."""
        for step in self.state.steps if self.state else ():
            same_turn = step.index == record.get("step_index")
            if same_turn and digest_of(to_plain(step.result)) == record.get("result"):
                return step
        return None

    @property
    def problems(self) -> list[str]:
        if self.chain.problems:
            return list(self.chain.problems)
        if not self.records:
            return ["The audit log has no record of this run. Check --out."]
        return list(self._disagreements(self.state)) if self.state else []

    @property
    def verdict(self) -> Verdict:
        return Verdict.FAIL if self.problems else self.chain.verdict

    def _disagreements(self, state: AgentState) -> Iterator[str]:
        vouched = [self.step_of(record) for record in self._events("tool_call")]
        for step in state.steps:
            if step not in vouched:
                yield f"Step {step.index} of the saved run is not the result that the log recorded."
        decided = [record.get("digest") for record in self._events("approval")]
        for intent in state.intents:
            if intent.approved and intent.approved not in decided:
                yield f"The log has no record of the approval of {intent.tool}."
        ends = [record.get("answer") for record in self._events("end")]
        if state.answer and digest_of(state.answer) not in ends[-1:]:
            yield "The saved answer is not the one that the log recorded."

    def _events(self, event: str) -> Iterator[Json]:
        return (record for record in self.records if record.get("event") == event)


def as_json(trace: Trace) -> Json:
    return {
        "verdict": trace.verdict.value,
        "rid": trace.rid,
        "goal": trace.state and trace.state.goal,
        "records": list(trace.records),
        "problems": trace.problems,
    }


def as_text(trace: Trace) -> str:
    state = trace.state
    lines = [f"Run {trace.rid}: {state.goal}" if state else f"Run {trace.rid}"]
    if trace.records:
        lines += [f"Begun on {_texts(trace.records[0])['ts'][:10]}. Times are UTC.", ""]
    for record in trace.records:
        said, (first, *rest) = _texts(record), _told(record, trace)
        step = f"step {said['step_index']}" if record.get("step_index") else ""
        lines.append(f"{said['ts'][11:23]}  {step:7}  {first}")
        lines += (f"{'':25}{line}" for line in rest)
    if state and not trace.problems:
        spent = f"{counted(state.spent.steps, 'step')}, {counted(state.spent.tokens, 'token')}"
        lines += ["", *answer_text(state).split("\n")]
        lines += ["", f"Spent: {spent}, {state.spent.seconds:.1f} s."]
    lines += ["", *trace.chain.notes, *trace.problems]
    if trace.verdict is Verdict.PASS:
        agreed = ", and the saved run agrees with it" if state else ""
        lines.append(f"The log's chain is whole{agreed}.")
    return "\n".join(map(visible, lines))


def _texts(record: Json) -> defaultdict[str, str]:
    """Without its key a log cannot be verified, so a record may lack anything."""
    return defaultdict(str, {name: str(v) for name, v in record.items() if v is not None})


def _told(record: Json, trace: Trace) -> Iterator[str]:
    said = _texts(record)
    event, tool = said["event"], said["tool_name"]
    if event == "model_call":
        did = f"chose {tool}" if tool else _DEEDS.get(said["action"], "replied")
        yield f"{said['model']} {did} ({said['tokens']} tokens)"
    elif event == "tool_call":
        yield from _told_call(record, trace.step_of(record))
    elif event == "approval":
        yield f"{said['by']} {'approved' if record.get('approved') else 'rejected'} {tool}"
    elif event == "decision":
        yield f"the runtime recorded: {said['decision'].replace('_', ' ')} {tool}".strip()
    elif event == "start":
        earlier = trace.records[: trace.records.index(record)]
        again = any(other.get("event") == "start" for other in earlier)
        yield f"{'resumed' if again else 'started'} on data version {said['data_version'][:12]}"
    else:
        details = (said[name] and f"{words}{said[name]}" for name, words in _DETAILS.items())
        yield ", ".join(filter(None, (event.replace("_", " "), *details)))


def _told_call(record: Json, step: Step | None) -> Iterator[str]:
    said, args = _texts(record), step.args if step else record.get("tool_args")
    outcome = "ok" if record.get("ok") else f"failed, {said['kind']}"
    given = arguments_text(args) if isinstance(args, dict) else ""
    yield f"{said['tool_name']}({given}): {outcome}"
    facts = (step and step.result.facts) or ()
    yield from (f"{fact.key} = {fact.shown[:100]}" for fact in facts[:_MAX_FACTS])
    if len(facts) > _MAX_FACTS:
        yield f"and {counted(len(facts) - _MAX_FACTS, 'more fact')}"
    if step and step.result.error:
        yield step.result.error
