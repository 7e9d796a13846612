"""The executor for a study's items: this process for a small study, else the machine's cores."""

import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

#: Below this, starting processes takes longer than the work.
MIN_PARALLEL_BYTES = 24 * 2**20
MAX_WORKERS = 61  # The most that Windows allows.


@contextmanager
def default_executor(given: Executor | None, jobs: int | None, n_bytes: int) -> Iterator[Executor]:
    if given is not None:
        yield given
        return
    n_workers = jobs or (_cores() if n_bytes >= MIN_PARALLEL_BYTES else 1)
    if n_workers == 1:
        from clinic.agent.runner import InlineExecutor

        yield InlineExecutor()
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(min(n_workers, MAX_WORKERS), context, _follow_parent, (lifeline,))
    try:
        yield pool
        pool.shutdown()
    finally:
        held.close()
        lifeline.close()
        pool.shutdown(cancel_futures=True)


def _cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1


def _follow_parent(lifeline: "Connection") -> None:
    """Leave Ctrl-C to the parent, and end when it lets go or is killed."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
