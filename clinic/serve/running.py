"""The running of one job, from its saved state to its next status."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from clinic.agent.audit import AuditLog
from clinic.agent.loop import Agent
from clinic.agent.state import AgentState, Status, Stop
from clinic.config import Config
from clinic.errors import ClinicError
from clinic.files import read_text
from clinic.report import answer
from clinic.results import Verdict, digest_of
from clinic.serve import metrics
from clinic.serve.jobs import Ending, Job, JobKind, JobStatus, JobStore, StoreError
from clinic.serve.log import Log
from clinic.toolbox.runs import verdict_of

#: A job that itself kills its worker, as by using all memory, must not do so for ever.
MAX_INTERRUPTIONS = 10


@dataclass(frozen=True)
class JobRunner:
    config: Config
    settings_file: Path | None
    agent: Agent
    store: JobStore
    audit: AuditLog
    log: Log

    def run(self, job: Job) -> None:
        self.log.write("job_start", job.id, person=job.person, interruptions=job.interruptions)
        try:
            if job.interruptions >= MAX_INTERRUPTIONS:
                raise ClinicError(f"Its worker died {job.interruptions} times. See the log.")
            ending = self._answer(job) if job.kind is JobKind.QUESTION else self._qc(job)
        except StoreError:
            raise  # Not the job's fault: it goes back to the queue.
        except ClinicError as error:
            ending = Ending(JobStatus.FAILED, error=str(error))
        except Exception as error:
            self.log.fault(job.id, error)
            ending = Ending(JobStatus.FAILED, error="A fault in clinic. See the service's log.")
        with self.store.transaction():
            if ending.status is JobStatus.WAITING and self._cancelled(job):
                ending = Ending(JobStatus.CANCELLED)
            self.settle(job, ending)

    def settle(self, job: Job, ending: Ending) -> None:
        # The audit record comes first, so the attempt that was killed may have written it.
        earlier = self.audit.records(job.id) if job.interruptions else ()
        if not any(r["event"] == "job_status" and r["status"] == ending.status for r in earlier):
            digest = digest_of(ending.result)
            self.audit.append("job_status", job.id, status=ending.status, result=digest)
        self.store.settle(job, ending)
        self.log.write("job_status", job.id, status=ending.status)

    def save(self, job: Job, state: AgentState) -> None:
        self.store.save(job.id, state.to_json(), state.spent.tokens, _tally(job, state))

    def over_budget(self, person: str) -> str | None:
        limit = self.config.serve.daily_tokens
        if limit and self.store.tokens_in_last_day().get(person, 0) >= limit:
            return f"{person} has spent the budget of {limit:,} tokens in 24 hours (daily_tokens)."
        return None

    def _answer(self, job: Job) -> Ending:
        # The budget may have gone on jobs that were ahead in the queue.
        if job.state is None and (spent := self.over_budget(job.person)):
            raise ClinicError(spent)
        state = self.agent.run(
            job.goal,
            AgentState.from_json(job.state) if job.state else AgentState(rid=job.id),
            save=lambda state: self.save(job, state),
            cancelled=lambda: self._cancelled(job),
        )
        status = JobStatus.WAITING if state.status is Status.WAITING else JobStatus.DONE
        if state.stopped_by is Stop.CANCELLED:
            status = JobStatus.CANCELLED
        result = {"verdict": verdict_of(state), **answer.as_json(state)}
        return Ending(status, result, complete=state.verdict is Verdict.PASS)

    def _qc(self, job: Job) -> Ending:
        from clinic.report import study  # Both are slow to import, and questions need neither.
        from clinic.study.run import run_study

        try:
            result = run_study(
                self.config,
                settings_file=self.settings_file,
                rid=job.id,
                cancelled=lambda: self._cancelled(job),
            )
        except ClinicError:
            if self._cancelled(job):
                return Ending(JobStatus.CANCELLED)
            raise
        # A copy, since the next run replaces the file.
        page, complete = read_text(result.report), result.verdict is not Verdict.INCOMPLETE
        shown = study.as_json(result) | {"report": f"/jobs/{job.id}/report"}
        return Ending(JobStatus.DONE, shown, report=page, complete=complete)

    def _cancelled(self, job: Job) -> bool:
        return (self.store.get(job.id) or job).cancelling


def _tally(job: Job, state: AgentState) -> Counter[str]:
    """All that a run has added to the metrics so far."""
    tally = Counter(name for step in state.steps for name in metrics.called(step.result))
    tally["steps_total"] = state.spent.steps
    tokens = metrics.series("tokens_total", person=job.person, project=job.project)
    tally[tokens] = state.spent.tokens
    sent_back = sum(not step.tool and not step.ok for step in state.history)
    tally[metrics.series("contract_violations_total", source="reply")] = sent_back
    asked = sum(bool(intent.by) or intent in state.waiting for intent in state.intents)
    tally["handovers_total"] = asked + (state.stopped_by is Stop.PERSON)
    if state.stopped_by in (Stop.STEPS, Stop.TOKENS, Stop.SECONDS):
        tally[metrics.series("budget_stops_total", gate=state.stopped_by)] = 1
    return tally
