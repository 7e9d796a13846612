"""Jobs, their saved state and the service's counters, in one SQLite file that processes share."""

import json
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from enum import StrEnum
from pathlib import Path
from typing import Any

from clinic.errors import ClinicError
from clinic.results import Json
from clinic.serve import metrics

VERSION = 1
DAY = 86_400

_TABLES = (
    """CREATE TABLE jobs (
        id TEXT PRIMARY KEY, kind TEXT NOT NULL, goal TEXT NOT NULL, person TEXT NOT NULL,
        project TEXT NOT NULL, key TEXT, status TEXT NOT NULL, submitted REAL NOT NULL,
        finished REAL, worker INTEGER, interruptions INTEGER NOT NULL DEFAULT 0,
        cancelling INTEGER NOT NULL DEFAULT 0, tokens INTEGER NOT NULL DEFAULT 0, error TEXT,
        tally TEXT NOT NULL DEFAULT '{}', result TEXT, state TEXT, report TEXT,
        UNIQUE (person, key))""",
    "CREATE INDEX jobs_by_status ON jobs (status, submitted)",
    "CREATE INDEX jobs_by_time ON jobs (submitted, person, tokens)",
    "CREATE TABLE counters (series TEXT PRIMARY KEY, value REAL NOT NULL)",
    f"PRAGMA user_version = {VERSION}",
)


class JobKind(StrEnum):
    QUESTION = "question"
    QC = "qc"


class JobStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def final(self) -> bool:
        return self in (JobStatus.DONE, JobStatus.FAILED, JobStatus.CANCELLED)


@dataclass(frozen=True)
class Job:
    #: The id of the request that submitted it, and so of its run in the audit log.
    id: str
    kind: JobKind
    goal: str
    person: str
    project: str
    key: str | None = None
    status: JobStatus = JobStatus.QUEUED
    submitted: float = 0.0
    finished: float | None = None
    #: How often its worker has died.
    interruptions: int = 0
    cancelling: bool = False
    error: str | None = None
    result: Json | None = None
    state: Json | None = None


@dataclass(frozen=True)
class Ending:
    """How a spell of work on a job ended."""

    status: JobStatus
    result: Json | None = None
    error: str | None = None
    report: str | None = None
    #: A question got its answer, or a QC its verdict of pass or fail.
    complete: bool = False


class StoreError(ClinicError):
    """The job file cannot be used just now."""


class JobStore:
    """Each method is one transaction, and `transaction` makes one of several."""

    def __init__(self, path: Path, clock: Callable[[], float] = time.time) -> None:
        self.path = path
        self.clock = clock
        self._lock = threading.RLock()
        with self._errors():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(
                path, timeout=30, isolation_level=None, check_same_thread=False
            )
            self._db.execute("PRAGMA secure_delete = ON")
        with self.transaction():
            [(version,)] = self._run("PRAGMA user_version")
            if version > VERSION:
                raise ClinicError(
                    f"{path}: format {version} is newer than this clinic. Upgrade it."
                )
            for statement in () if version else _TABLES:
                self._run(statement)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock:
            if self._db.in_transaction:
                yield
                return
            self._run("BEGIN IMMEDIATE")
            try:
                yield
                self._run("COMMIT")
            finally:
                if self._db.in_transaction:
                    self._run("ROLLBACK")

    def add(self, job: Job) -> None:
        self._run(
            "INSERT INTO jobs (id, kind, goal, person, project, key, status, submitted) "
            "VALUES (?, ?, ?, ?, ?, ?, 'queued', ?)",
            *(job.id, job.kind, job.goal, job.person, job.project, job.key, self.clock()),
        )

    def get(self, job_id: str) -> Job | None:
        return self._first("id = ?", job_id)

    def by_key(self, person: str, key: str | None) -> Job | None:
        return self._first("person = ? AND key = ?", person, key)

    def report(self, job_id: str) -> str | None:
        return next(
            (row[0] for row in self._run("SELECT report FROM jobs WHERE id=?", job_id)), None
        )

    def open_jobs(self) -> dict[JobStatus, int]:
        query = "SELECT count(*) FROM jobs WHERE status = ?"
        return {status: self._run(query, status)[0][0] for status in JobStatus if not status.final}

    def unfinished(self, limit: int) -> list[Job]:
        """Those that wait for a person come first, and then the oldest."""
        order = "ORDER BY status != 'waiting', submitted"
        return self._select(f"status IN ('waiting', 'running', 'queued') {order}", limit)

    def tokens_in_last_day(self) -> dict[str, int]:
        query = "SELECT person, sum(tokens) FROM jobs WHERE submitted > ? GROUP BY person"
        return dict(self._run(query, self.clock() - DAY))

    def claim(self, worker: int) -> Job | None:
        """The oldest queued job, now this worker's. QC runs share a folder, and so take turns."""
        ready = (
            "status = 'queued' AND NOT (kind = 'qc' AND EXISTS "
            "(SELECT 1 FROM jobs WHERE status = 'running' AND kind = 'qc')) ORDER BY submitted"
        )
        if not self._first(ready):  # An idle worker takes no write lock.
            return None
        with self.transaction():
            if job := self._first(ready):
                self._run("UPDATE jobs SET status='running', worker=? WHERE id=?", worker, job.id)
        return job

    def busy_workers(self) -> list[int]:
        return [row[0] for row in self._run("SELECT worker FROM jobs WHERE status = 'running'")]

    def release(self, worker: int) -> None:
        """Queue again the job of a worker that has died."""
        self._run(
            "UPDATE jobs SET status = 'queued', interruptions = interruptions + 1 "
            "WHERE status = 'running' AND worker = ?",
            worker,
        )

    def ask_to_cancel(self, job_id: str) -> None:
        self._run("UPDATE jobs SET cancelling = 1 WHERE id = ?", job_id)

    def save(self, job_id: str, state: Json, tokens: int, tally: Mapping[str, int]) -> None:
        """Keep a run's state, and count whatever its tally has gained since the last save."""
        with self.transaction():
            [(booked,)] = self._run("SELECT tally FROM jobs WHERE id = ?", job_id)
            before = Counter(json.loads(booked))
            self.count(Counter(tally) - before)
            self._run(
                "UPDATE jobs SET state = ?, tokens = ?, tally = ? WHERE id = ?",
                *(json.dumps(state), tokens, json.dumps(before | Counter(tally)), job_id),
            )

    def requeue(self, job_id: str) -> None:
        self._run("UPDATE jobs SET status = 'queued', result = NULL WHERE id = ?", job_id)

    def settle(self, job: Job, ending: Ending) -> None:
        """A final status is counted in the same transaction, and so exactly once."""
        now, status = self.clock(), ending.status
        result = ending.result and json.dumps(ending.result)
        with self.transaction():
            self._run(
                "UPDATE jobs SET status = ?, finished = ?, result = ?, error = ?, report = ? "
                "WHERE id = ?",
                *(status, now if status.final else None, result, ending.error, ending.report),
                job.id,
            )
            if status.final:
                outcome = (
                    "incomplete" if status is JobStatus.DONE and not ending.complete else status
                )
                self.count({metrics.series("jobs_total", kind=job.kind, outcome=outcome): 1})
                self.count(metrics.timed("job_seconds", now - job.submitted))

    def purge(self, days: int) -> None:
        self._run("DELETE FROM jobs WHERE finished < ?", self.clock() - days * DAY)

    def count(self, gains: Mapping[str, float]) -> None:
        with self.transaction():
            for series, gain in gains.items():
                self._run(
                    "INSERT INTO counters VALUES (?, ?) "
                    "ON CONFLICT (series) DO UPDATE SET value = value + excluded.value",
                    *(series, gain),
                )

    def counters(self) -> dict[str, float]:
        return dict(self._run("SELECT series, value FROM counters ORDER BY rowid"))

    def _first(self, condition: str, *values: object) -> Job | None:
        return next(iter(self._select(condition, 1, *values)), None)

    def _select(self, condition: str, limit: int, *values: object) -> list[Job]:
        names = [field.name for field in fields(Job)]
        query = f"SELECT {','.join(names)} FROM jobs WHERE {condition} LIMIT ?"
        jobs = []
        for row in self._run(query, *values, limit):
            job = dict(zip(names, row, strict=True))
            job |= {name: json.loads(job[name] or "null") for name in ("result", "state")}
            job.update(kind=JobKind(job["kind"]), status=JobStatus(job["status"]))
            jobs.append(Job(**job))
        return jobs

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock, self._errors():
            return self._db.execute(statement, values).fetchall()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise StoreError(
                f"{self.path}: cannot be used ({error}). It needs a writable local disk with space."
            ) from None
