"""What the HTTP service does, apart from HTTP: it takes, steers and accounts for jobs and calls."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from clinic.agent.chat import ChatModel
from clinic.agent.retry import ErrorKind
from clinic.agent.state import AgentState
from clinic.config import Config
from clinic.errors import ClinicError
from clinic.report.run_page import run_page
from clinic.results import Json, digest_of
from clinic.serve import metrics
from clinic.serve.calls import Caller, Outcome
from clinic.serve.jobs import Ending, Job, JobKind, JobStatus, JobStore
from clinic.serve.log import Log
from clinic.serve.running import JobRunner
from clinic.serve.web import RequestError
from clinic.serve.workers import Workers
from clinic.toolbox.build import build_agent


class Service:
    """Raises `ClinicError` at once if the settings, the data or the output folder will not do."""

    def __init__(
        self, config: Config, settings_file: Path | None = None, log: Log | None = None
    ) -> None:
        if config.study.data is None:
            raise ClinicError("no data folder. Give it with --data, or in CLINIC_DATA.")
        if not config.serve.tokens:
            raise ClinicError("the service needs a token. Set CLINIC_SERVE_TOKENS to PERSON=TOKEN.")
        self.config = config
        self.log = log or Log()
        self._caller = Caller.open(config, "http")
        self.registry, self.audit = self._caller.registry, self._caller.audit
        self.agent = build_agent(config=config, registry=self.registry, audit=self.audit)
        self.store = JobStore(config.study.out / "service" / "jobs.sqlite")
        self._project = config.serve.project or config.study.data.resolve().name
        self._runner = JobRunner(
            config, settings_file, self.agent, self.store, self.audit, self.log
        )
        self._workers = Workers(self.store, self._runner.run, self.log, config.serve.retention_days)

    def start(self) -> None:
        self._workers.start(self.config.serve.workers)

    def close(self) -> None:
        self._workers.stop()
        self.store.close()

    def call(self, name: str, args: Json, rid: str, person: str, key: str | None) -> Outcome:
        outcome = self._caller.call(name, args, rid, person, key)
        timing = metrics.timed("tool_seconds", outcome.seconds)
        self.store.count({**Counter(metrics.called(outcome.result)), **timing})
        return outcome

    def submit(self, kind: JobKind, goal: str, rid: str, person: str, key: str | None) -> Job:
        """The new job, which is on disk when this returns, or the one that has this key."""
        with self.store.transaction():
            if earlier := self.store.by_key(person, key):
                if (earlier.kind, earlier.goal) != (kind, goal):
                    message = f"That Idempotency-Key belongs to job {earlier.id}, which differs."
                    raise RequestError(409, "conflict", message, "Use a new key for a new job.")
                return earlier
            if self.store.open_jobs()[JobStatus.QUEUED] >= self.config.serve.max_queue:
                raise RequestError(429, ErrorKind.RATE_LIMITED, "The queue is full.")
            if kind is JobKind.QUESTION and (spent := self._runner.over_budget(person)):
                later = {"Retry-After": "3600"}
                raise RequestError(429, ErrorKind.RATE_LIMITED, spent, headers=later)
            self.store.add(Job(rid, kind, goal, person, self._project, key))
            self.audit.append("job_submitted", rid, by=person, kind=kind, goal=digest_of(goal))
        self._workers.wake()
        return self.job(rid)

    def job(self, job_id: str) -> Job:
        if job := self.store.get(job_id):
            return job
        hint = "Check the id. A finished job is deleted after the retention period."
        raise RequestError(404, ErrorKind.NOT_FOUND, "No such job.", hint)

    def waiting(self, job: Job) -> list[Json]:
        """The actions that a person is asked to allow, just as they would be taken."""
        intents = AgentState.from_json(job.state).waiting if job.status is JobStatus.WAITING else []
        return [{"tool": one.tool, "args": one.args, "digest": one.digest} for one in intents]

    def approve(self, job_id: str, person: str, digest: str) -> Job:
        with self.store.transaction():
            job = self.job(job_id)
            if digest not in [action["digest"] for action in self.waiting(job)]:
                message = f"The job is {job.status}, and no action with that digest is waiting."
                raise RequestError(409, "conflict", message, "Get the job, and see `waiting`.")
            state = AgentState.from_json(job.state)
            state.approve(person, digest, self.audit)
            self._runner.save(job, state)
            self.store.requeue(job.id)
        self._workers.wake()
        return self.job(job_id)

    def cancel(self, job_id: str, person: str) -> Job:
        with self.store.transaction():
            job = self.job(job_id)
            if job.status in (JobStatus.DONE, JobStatus.FAILED):
                raise RequestError(409, "conflict", f"The job is already {job.status}.")
            if not job.cancelling:
                self.audit.append("decision", job.id, decision="cancel", by=person)
                self.store.ask_to_cancel(job.id)
            if job.status in (JobStatus.QUEUED, JobStatus.WAITING):
                self._runner.settle(job, Ending(JobStatus.CANCELLED))
        return self.job(job_id)

    def report(self, job_id: str) -> str:
        job = self.job(job_id)
        if job.result is None:
            raise RequestError(409, "conflict", f"The job is {job.status}, and has no report.")
        return self.store.report(job.id) or run_page(AgentState.from_json(job.state))

    def health(self) -> Json:
        """`degraded` still answers, on the mock model. `down` cannot."""
        config = self.config
        data = _probed(lambda: {"version": self.registry.data_version()})
        audit = _probed(self.audit.check_end)
        # A client of its own, so that probes neither trip the agent's breaker nor hide behind it.
        problem = ChatModel(config.model).problem() if config.model.url else None
        place = "mock" if not config.model.url else "remote" if config.model.remote else "local"
        return {
            "status": ("degraded" if problem else "ok") if data["ok"] and audit["ok"] else "down",
            "settings": {"unfit_for_production": config.validate_for_prod()},
            "data": data,
            "audit": audit,
            "model": {"ok": problem is None, "kind": place, "problem": problem},
            "jobs": self.store.open_jobs(),
        }

    def measures(self) -> dict[str, float]:
        cache, values = self.registry.cache, self.store.counters()
        for status, n in self.store.open_jobs().items():
            values[metrics.series("jobs", status=status)] = n
        if limit := self.config.serve.daily_tokens:
            for person, tokens in self.store.tokens_in_last_day().items():
                values[metrics.series("daily_budget_used_ratio", person=person)] = tokens / limit
        return values | {
            "cache_hits_total": cache.hits,
            "cache_misses_total": cache.misses,
            "cache_entries": cache.size,
        }


def _probed(probe: Callable[[], Json | None]) -> Json:
    try:
        return {"ok": True, **(probe() or {})}
    except ClinicError as error:
        return {"ok": False, "problem": str(error)}
