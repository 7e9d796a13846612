"""A run step by step: what the audit log says happened, and whether the saved run agrees."""

from collections.abc import Iterator
from dataclasses import dataclass

from clinic.agent.audit import AuditCheck
from clinic.agent.models import Step
from clinic.agent.state import AgentState
from clinic.records import to_plain
from clinic.report.answer import arguments_text
from clinic.report.answer import as_text as answer_text
from clinic.report.text import visible
from clinic.results import Json, Verdict, counted, digest_of

_MAX_FACTS = 8
_DEEDS = {
    "answer": "answered",
    "proposal": "proposed a plan",
    "malformed": "sent a reply that could not be read",
}


@dataclass(frozen=True)
class Trace:
    state: AgentState
    records: tuple[Json, ...]
    chain: AuditCheck

    def step_of(self, record: Json) -> Step | None:
        """The saved call that a record of the log vouches for."""
        steps = (s for s in self.state.steps if s.index == record["step_index"])
        return next(
            (s for s in steps if digest_of(to_plain(s.result)) == record.get("result")), None
        )

    @property
    def problems(self) -> list[str]:
        problems = list(self.chain.problems)
        if not self.records:
            return [*problems, "The audit log has no record of this run. Check --out."]
        vouched = [
            self.step_of(record) for record in self.records if record["event"] == "tool_call"
        ]
        problems += (
            f"Step {step.index} of the saved run is not the result that the log recorded."
            for step in self.state.steps
            if step not in vouched
        )
        decided = {record["digest"] for record in self.records if record["event"] == "approval"}
        problems += (
            f"The log has no record of the decision on {intent.tool} that the saved run holds."
            for intent in self.state.intents
            if intent.approved and intent.approved not in decided
        )
        ends = [record["answer"] for record in self.records if record["event"] == "end"]
        if self.state.answer and digest_of(self.state.answer) not in ends[-1:]:
            problems.append("The saved answer is not the one that the log recorded.")
        return problems

    @property
    def verdict(self) -> Verdict:
        return Verdict.FAIL if self.problems else self.chain.verdict


def as_json(trace: Trace) -> Json:
    return {
        "verdict": trace.verdict.value,
        "rid": trace.state.rid,
        "goal": trace.state.goal,
        "records": list(trace.records),
        "problems": trace.problems,
    }


def as_text(trace: Trace) -> str:
    state = trace.state
    lines = [f"Run {state.rid}: {visible(state.goal)}"]
    if trace.records:
        lines += [f"Begun on {trace.records[0]['ts'][:10]}. Times are UTC.", ""]
    for record in trace.records:
        first, *rest = _told(record, trace)
        step = f"step {record['step_index']}" if record["step_index"] else ""
        lines.append(f"{record['ts'][11:23]}  {step:7}  {visible(first)}")
        lines += (f"{'':25}{visible(line)}" for line in rest)
    spent = f"{counted(state.spent.steps, 'step')}, {counted(state.spent.tokens, 'token')}"
    lines += ["", *map(visible, answer_text(state).split("\n")), ""]
    lines.append(f"Spent: {spent}, {state.spent.seconds:.1f} s.")
    agreed = ["The log's chain is whole, and the saved run agrees with it."]
    sound = trace.verdict is Verdict.PASS
    return "\n".join([*lines, *trace.chain.notes, *(agreed if sound else trace.problems)])


def _told(record: Json, trace: Trace) -> Iterator[str]:
    event, tool = record["event"], record["tool_name"]
    if event == "model_call":
        did = f"chose {tool}" if tool else _DEEDS.get(record["action"], "replied")
        yield f"{record['model']} {did} ({counted(record['tokens'], 'token')})"
    elif event == "tool_call":
        step = trace.step_of(record)
        outcome = "ok" if record["ok"] else f"failed, {record['kind']}"
        yield f"{tool}({arguments_text(step.args if step else record['tool_args'])}): {outcome}"
        facts = (step and step.result.facts) or ()
        yield from (f"{fact.key} = {fact.shown[:100]}" for fact in facts[:_MAX_FACTS])
        if len(facts) > _MAX_FACTS:
            yield f"and {counted(len(facts) - _MAX_FACTS, 'more fact')}"
        if step and step.result.error:
            yield step.result.error
    elif event == "approval":
        yield f"{record['by']} {'approved' if record['approved'] else 'rejected'} {tool}"
    elif event == "decision":
        yield f"the runtime recorded: {record['decision'].replace('_', ' ')} {tool or ''}".strip()
    elif event == "start":
        began = "started" if record is trace.records[0] else "resumed"
        yield f"{began} on data version {record['data_version'][:12]}"
    else:
        stop = f", stopped by {record['stopped_by']}" if record.get("stopped_by") else ""
        yield f"{event}: {record.get('status', '')}{stop}"
