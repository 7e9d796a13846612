"""Threads that run queued jobs, and that take over those of workers who have died.

A worker holds the lock of its number for as long as it lives, and the system frees it at its
death. So no lease has to run out, and a worker that is merely slow is never taken for dead.
"""

import itertools
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from clinic.locks import BusyError, locked
from clinic.serve.jobs import Job, JobStore
from clinic.serve.log import Log

#: How soon a job that another process queued, or left behind, is noticed.
POLL_SECONDS = 0.25
PURGE_SECONDS = 3_600


class Workers:
    def __init__(
        self, store: JobStore, run: Callable[[Job], None], log: Log, retention_days: int | None
    ) -> None:
        self._store = store
        self._run = run
        self._log = log
        self._retention_days = retention_days
        self._next_purge = 0.0
        self._threads: list[threading.Thread] = []
        self._wake = threading.Event()
        self._stop = threading.Event()

    def start(self, n: int) -> None:
        # Daemons, since an exit in mid-job is no worse than a kill: the job resumes.
        self._threads = [threading.Thread(target=self._live, daemon=True) for _ in range(n)]
        for thread in self._threads:
            thread.start()

    def wake(self) -> None:
        self._wake.set()

    def stop(self) -> None:
        """Wait for the jobs in hand, and take no more."""
        self._stop.set()
        self._wake.set()
        for thread in self._threads:
            thread.join()

    def _live(self) -> None:
        while not self._stop.is_set():
            try:
                with self._number() as number:
                    self._store.release(number)
                    self._work(number)
            except Exception as error:
                # Such as a full disk. Giving the number up puts the job in hand back in the queue.
                self._log.fault(self._log.rid, error)
                self._stop.wait(5)

    def _work(self, number: int) -> None:
        while not self._stop.is_set():
            if self._retention_days and self._store.clock() >= self._next_purge:
                self._next_purge = self._store.clock() + PURGE_SECONDS
                self._store.purge(self._retention_days)
            for other in set(self._store.busy_workers()):
                with suppress(BusyError), locked(self._lock_path(other), timeout=0):
                    self._store.release(other)
            if job := self._store.claim(number):
                self._run(job)
            elif self._wake.wait(POLL_SECONDS):
                self._wake.clear()

    @contextmanager
    def _number(self) -> Iterator[int]:
        with ExitStack() as held:
            for number in itertools.count():
                with suppress(BusyError):
                    held.enter_context(locked(self._lock_path(number), timeout=0))
                    break
            yield number

    def _lock_path(self, number: int) -> Path:
        return self._store.path.with_name(f"worker-{number}.lock")
