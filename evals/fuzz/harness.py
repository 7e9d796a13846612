"""Runs a target on damaged inputs, in a process whose memory and time are capped."""

import faulthandler
import json
import os
import signal
import subprocess
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from clinic.errors import ClinicError
from evals.fuzz.mutations import Mutation

MAX_MEMORY_BYTES = 2**30
MAX_SECONDS = 20

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Trial:
    """Clean files, each of which `read` reads, and how to damage them."""

    files: Sequence[Path]
    read: Callable[[Path], object]
    damage: Mutation


#: Makes its files in the working folder.
Target = Callable[[], Trial]


@dataclass
class Tally:
    n_read: int = 0
    n_refused: int = 0
    #: How often each kind of fault came up, and the number of its first input.
    faults: Counter[str] = field(default_factory=Counter)
    firsts: dict[str, int] = field(default_factory=dict)

    @property
    def n_inputs(self) -> int:
        return self.n_read + self.n_refused + self.faults.total()

    def add(self, outcome: str) -> None:
        if outcome == "read":
            self.n_read += 1
        elif outcome == "refused":
            self.n_refused += 1
        else:
            self.firsts.setdefault(outcome, self.n_inputs)
            self.faults[outcome] += 1


def cap(seconds: float = MAX_SECONDS) -> None:
    """End this process once it has worked so long from now, or waited ten times as long.

    Processor time, unlike the clock, does not grow on a busy machine. It and memory are capped on
    Linux only.
    """
    faulthandler.dump_traceback_later(10 * seconds, exit=True, file=sys.__stderr__ or 2)
    if sys.platform == "linux":
        import resource

        faulthandler.register(signal.SIGPROF, file=sys.__stderr__ or 2, chain=True)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))


def run_capped(*words: str) -> subprocess.CompletedProcess[str]:
    """Python with these arguments, under none of the developer's settings. It must call `cap`."""
    env = {name: text for name, text in os.environ.items() if not name.startswith("CLINIC_")}
    # The C library would set 64 MiB of the address space aside for each thread.
    env |= {"PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "utf-8", "MALLOC_ARENA_MAX": "1"}
    command = [sys.executable, *words]
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=env, check=False)


def fuzz(name: str, seed: int, n_inputs: int, keep: Path) -> Tally:
    """An input that ends its process counts as a fault, and a new process takes up the rest."""
    tally = Tally()
    while tally.n_inputs < n_inputs:
        with TemporaryDirectory() as folder:
            words = [name, seed, tally.n_inputs, n_inputs, folder, keep.absolute()]
            done = run_capped("-m", "evals.fuzz.worker", *map(str, words))
        ready, *outcomes = done.stdout.splitlines() or [""]
        if not ready:
            raise RuntimeError(f"{name} fails on its clean files:\n{done.stderr}")
        for outcome in outcomes:
            tally.add(json.loads(outcome))
        if done.returncode:
            where = [line.strip() for line in done.stderr.splitlines() if "clinic" in line]
            tally.add(f"no end within the caps: {''.join(where[:1])}")
    return tally


def outcomes(target: Target, seed: int, numbers: range, folder: Path, keep: Path) -> Iterator[str]:
    """`ready`, and then for each input `read`, `refused` or a fault, whose file goes to `keep`.

    An input follows from the target, the seed and its number alone.
    """
    keep.mkdir(parents=True, exist_ok=True)
    with _quietly_in(folder):
        trial = target()
        clean = {path: path.read_bytes() for path in trial.files}
        for path in trial.files:
            trial.read(path)
    yield "ready"
    for number in numbers:
        rng = Random(f"{target.__name__} {seed} {number}")
        path = rng.choice(trial.files)
        damaged = trial.damage(rng, clean[path])
        # Saved beforehand, since the input may end the process.
        kept = keep / f"{target.__name__}-{seed}-{number}-{path.name}"
        kept.write_bytes(damaged)
        with _quietly_in(folder):
            path.write_bytes(damaged)
            outcome = _outcome(trial, path)
            path.write_bytes(clean[path])
        if outcome in ("read", "refused"):
            kept.unlink()
        yield outcome


@contextmanager
def _quietly_in(folder: Path) -> Iterator[None]:
    with chdir(folder), redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        yield


def _outcome(trial: Trial, path: Path) -> str:
    try:
        trial.read(path)
    except ClinicError:
        return "refused"
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        last = [frame for frame in frames if Path(frame.filename).is_relative_to(ROOT)][-1]
        place = f"{Path(last.filename).relative_to(ROOT).as_posix()}:{last.lineno}"
        return f"{type(error).__name__} at {place}: {error!s:.90}"
    return "read"
