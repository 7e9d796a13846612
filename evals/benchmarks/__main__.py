"""`python -m evals.benchmarks [PART...]`, from the checkout. Exits 1 if a target is missed.

Each tool runs as a whole process, and is measured by `os.wait4`, which Windows lacks. This process
holds no data, because a child's peak memory starts from its parent's.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CLINIC = (sys.executable, "-m", "clinic")
MILLION = 27  # Copies of 37,000 rows.

#: Title, case, copies, format, and the least that polars' time and memory may be over ours.
Race = tuple[str, str, int, str, float, float]
SMALL: tuple[Race, ...] = (
    ("ADSL, XPT", "adsl", 1, "xpt", 5, 0),
    ("37k XPT, shuffled", "shuffled", 1, "xpt", 3, 4),
    ("37k CSV, shuffled", "shuffled", 1, "csv", 2, 4),
)
LARGE: tuple[Race, ...] = (
    ("1M XPT, same order", "ordered", MILLION, "xpt", 6, 10),
    ("1M XPT, shuffled", "shuffled", MILLION, "xpt", 1.5, 10),
    ("1M CSV, shuffled", "shuffled", MILLION, "csv", 1, 5),
)
SHAPES = (
    ("every cell differs", "all-differ", 50_000),
    ("no key matches", "no-match", 50_000),
    ("all values distinct", "distinct", 50_000),
    ("1,000 variables", "wide", 5_000),
)
_HASH = "import hashlib, sys\nfor p in sys.argv[1:]: hashlib.file_digest(open(p, 'rb'), 'sha256')"
# The least that reading a CSV can cost in Python, if types are to be told from all its values.
_SPLIT = """import sys
for path in sys.argv[1:]:
    with open(path) as file:
        seen = set()
        while lines := file.readlines(2**15):
            seen.update(",".join(lines).split(","))
"""

#: A line of the table, and whether its target was met.
Line = tuple[str, bool]


@dataclass(frozen=True)
class Run:
    cpu: float
    wall: float
    mib: float
    out: str

    def __str__(self) -> str:
        return f"{self.cpu:.2f} s / {self.mib:,.0f} MiB"


@dataclass(frozen=True)
class Bench:
    folder: Path
    peer_python: str
    engines: Sequence[str]
    repeats: int

    def data(self, case: str, size: int, format_: str) -> Path:
        folder = self.folder / f"{case}-{size}-{format_}"
        if not (folder / "done").exists():
            _measure((sys.executable, "-m", "evals.benchmarks.data", folder, case, size, format_))
            (folder / "done").touch()
        return folder

    def races(self, races: Sequence[Race], repeats: int) -> Iterator[Line]:
        for title, case, copies, format_, speed, memory in races:
            files = sorted(self.data(case, copies, format_).glob("*/ad*"))
            keys = "USUBJID" if case == "adsl" else "USUBJID,PARAMCD,AVISITN"
            script = Path(__file__).with_name("peer.py")
            ours, *others = _in_turn(
                repeats,
                (*CLINIC, "compare", *files, "--keys", keys, "--json"),
                *((self.peer_python, script, engine, *files, keys) for engine in self.engines),
                *[(sys.executable, "-c", _SPLIT, *files)] * (format_ == "csv"),
            )
            found = json.loads(ours.out)["datasets"][0]
            text, met = f"{title}: clinic {ours} (wall {ours.wall:.2f} s)", True
            for engine, peer in zip(self.engines, others, strict=False):
                expected = json.loads(peer.out)
                if not found["unequal"] or any(found[k] != v for k, v in expected.items()):
                    sys.exit(f"{title}: {engine} found {expected}, but clinic {found['unequal']}.")
                ratios = peer.cpu / ours.cpu, peer.mib / ours.mib
                text += f"; {engine} {peer} (wall {peer.wall:.2f} s)"
                text += f" = {ratios[0]:.1f}x / {ratios[1]:.1f}x"
                if engine == "polars":
                    text += f", target {speed}x" + f" / {memory}x" * bool(memory)
                    met = ratios[0] >= speed and ratios[1] >= memory
            if format_ == "csv":
                text += f"; only splitting and hashing each cell {others[-1].cpu:.2f} s"
            yield text, met

    def small(self) -> Iterator[Line]:
        return self.races(SMALL, self.repeats)

    def large(self) -> Iterator[Line]:
        return self.races(LARGE, min(self.repeats, 2))

    def scaling(self) -> Iterator[Line]:
        for title, case, n_rows in SHAPES:
            folders = [self.data(case, n, "xpt") for n in (n_rows, 10 * n_rows)]
            jobs = [(*CLINIC, "compare", folder / "base", folder / "other") for folder in folders]
            few, many = _in_turn(2, *jobs)
            ratio = many.cpu / few.cpu
            text = f"{title}: {n_rows:,} rows {few}; ten times as many {many} = {ratio:.1f}x"
            yield f"{text}, target 12x at most", ratio <= 12

    def rules(self) -> Iterator[Line]:
        for format_ in ("xpt", "sas7bdat"):
            (run,) = _in_turn(2, (*CLINIC, "check", self.data("study", MILLION, format_) / "base"))
            text = f"all rules on 1M {format_.upper()}: {run}, target 15 s / 400 MiB"
            yield text, run.cpu < 15 and run.mib <= 400

    def start(self) -> Iterator[Line]:
        bare, ours = _in_turn(20, (sys.executable, "-c", "pass"), (*CLINIC, "--help"))
        text = f"clinic --help: {ours.cpu * 1000:.0f} ms; bare Python {bare.cpu * 1000:.0f} ms"
        yield f"{text} = {ours.cpu / bare.cpu:.1f}x, target 3x at most", ours.cpu <= 3 * bare.cpu

    def again(self) -> Iterator[Line]:
        """A second `qc` may cost its start, and a few times what hashing its files costs."""
        base, out = self.data("study", MILLION, "xpt") / "base", self.folder / "qc-out"
        shutil.rmtree(out, ignore_errors=True)
        qc = (*CLINIC, "qc", base, "--out", out)
        first = _measure(qc)
        second, hashing = _in_turn(3, qc, (sys.executable, "-c", _HASH, *base.iterdir()))
        text = f"clinic qc on 1M XPT: {first}; again {second}; hashing its files {hashing}"
        yield text, second.cpu <= 0.5 + 2 * hashing.cpu


def _in_turn(repeats: int, *commands: Sequence[object]) -> list[Run]:
    """For each command, the run that took least CPU time. By turns, so that all meet one load."""
    rounds = [list(map(_measure, commands)) for _ in range(repeats)]
    return [min(runs, key=lambda run: run.cpu) for runs in zip(*rounds, strict=True)]


def _measure(command: Sequence[object]) -> Run:
    words = list(map(str, command))
    # Compiled modules are cached, as they are in any installation.
    env = {k: v for k, v in os.environ.items() if not k.startswith(("CLINIC_", "PYTHONDONT"))}
    started = os.times().elapsed
    with subprocess.Popen(words, cwd=ROOT, env=env, stdout=subprocess.PIPE, text=True) as child:
        out = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    # clinic exits 1 on a difference, as Python does on a crash, after which nothing is printed.
    if child.returncode and not out:
        sys.exit(f"{' '.join(words)} failed with exit code {child.returncode}.")
    mib = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Run(usage.ru_utime + usage.ru_stime, os.times().elapsed - started, mib, out)


def main() -> int:
    parts = ("small", "large", "scaling", "rules", "start", "again")
    parser = ArgumentParser(prog="python -m evals.benchmarks", description="Time clinic.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    parser.add_argument("--data", type=Path, help="keep the files here, and use them again")
    parser.add_argument("--peers", default="polars,pandas", help="default: polars,pandas")
    parser.add_argument("--peer-python", default=sys.executable, help="a Python with datacompy")
    parser.add_argument("--repeats", type=int, default=5, help="runs of each small case")
    args = parser.parse_args()
    if unknown := [part for part in args.parts if part not in parts]:
        parser.error(f"no part {unknown[0]!r}")
    all_met = True
    with tempfile.TemporaryDirectory() as scratch:
        engines = [name for name in args.peers.split(",") if name]
        bench = Bench(Path(args.data or scratch).resolve(), args.peer_python, engines, args.repeats)
        for part in args.parts or parts:
            for text, met in getattr(bench, part)():
                print(f"{'ok    ' if met else 'MISSED'} {text}", flush=True)
                all_met &= met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
