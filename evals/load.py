"""Many clients submit jobs on loopback while the service is killed and restarted.

    python -m evals.load [--clients 20] [--jobs 500] [--kills 3]

It exits 1 unless every accepted job finishes once, with the right answer.
"""

import csv
import json
import os
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from clinic.agent.audit import AuditLog
from clinic.agent.http import HttpClient, HttpError, Response
from clinic.agent.retry import ErrorKind
from clinic.results import Json

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "data" / "production"


@dataclass(frozen=True)
class Measured:
    seconds: float
    n_accepted: int
    n_resumed: int
    #: Requests that met a full queue, and those that met a dead server.
    n_refused: int
    n_unanswered: int
    problems: list[str]


class Rig:
    """One service process at a time, on one output folder and one port."""

    def __init__(self, out: Path, n_clients: int, max_queue: int, seconds: float) -> None:
        self.out = out
        self.tokens = [os.urandom(16).hex() for _ in range(n_clients)]
        self.env = os.environ | {
            "CLINIC_SERVE_TOKENS": ",".join(f"client{n}={t}" for n, t in enumerate(self.tokens)),
            "CLINIC_SERVE_MAX_QUEUE": str(max_queue),
            "CLINIC_MODEL_URL": "",
        }
        self.deadline = time.monotonic() + seconds
        self.url = "http://127.0.0.1:0"
        self.failures: list[ErrorKind] = []

    def start(self) -> None:
        words = ["serve", "--json", "--data", str(DATA), "--out", str(self.out)]
        command = [sys.executable, "-m", "clinic", *words, "--port", self.url.split(":")[2]]
        with open(self.out / "service.log", "ab") as log:
            self.process = subprocess.Popen(
                command, cwd=ROOT, env=self.env, stdout=subprocess.PIPE, stderr=log
            )
        assert self.process.stdout
        with self.process.stdout as stdout:
            said = stdout.readline()
        if not said:
            raise RuntimeError((self.out / "service.log").read_text(encoding="utf-8")[-2000:])
        self.url = json.loads(said)["url"]

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def pause(self, seconds: float) -> None:
        if time.monotonic() > self.deadline:
            raise TimeoutError("the run did not end in the time allowed")
        time.sleep(seconds)

    def send(self, client: int, path: str, body: object = None, key: str | None = None) -> Response:
        """Tries until it is answered, and sooner than a polite client would."""
        while True:
            http = HttpClient(self.url, token=self.tokens[client], retries=0)
            try:
                return http.request("POST" if body else "GET", path, body, idempotency_key=key)
            except HttpError as error:
                if error.kind not in (ErrorKind.TRANSIENT, ErrorKind.RATE_LIMITED):
                    raise
                self.failures.append(error.kind)
                self.pause(0.5)


def measure(out: Path, n_clients: int, n_jobs: int, n_kills: int, seconds: float) -> Measured:
    # A short queue keeps the clients submitting through every kill.
    rig, began = Rig(out, n_clients, max(n_jobs // 5, 1), seconds), time.monotonic()
    ids: dict[int, str] = {}

    def submit(number: int) -> str:
        job = {"kind": "question", "goal": f"mean age in adsl where AGE >= {_age(number)}"}
        return str(rig.send(number % n_clients, "jobs", job, f"job-{number}").json()["id"])

    def client(first: int) -> None:
        for number in range(first, n_jobs, n_clients):
            ids[number] = submit(number)

    rig.start()
    try:
        with ThreadPoolExecutor(n_clients) as pool:
            clients = [pool.submit(client, first) for first in range(n_clients)]
            for kill in range(1, n_kills + 1):
                while len(ids) < n_jobs * kill // (n_kills + 1):
                    rig.pause(0.005)
                rig.kill()
                rig.start()
            for future in clients:
                future.result()
        while any(rig.send(0, "healthz").json()["jobs"].values()):
            rig.pause(0.1)
        taken = time.monotonic() - began
        jobs = {number: rig.send(0, f"jobs/{ids[number]}").json() for number in ids}
        problems = [f"job {n}: its key made another job" for n in ids if submit(n) != ids[n]]
        metrics = rig.send(0, "metrics").body.decode().splitlines()
    finally:
        rig.kill()
    counted = [line for line in metrics if line.startswith("clinic_jobs_total")]
    if counted != [f'clinic_jobs_total{{kind="question",outcome="done"}} {n_jobs}']:
        problems.append(f"the metrics count {counted}")
    problems += _wrong_answers(jobs) + _audit_problems(AuditLog.in_folder(out), list(ids.values()))
    n_resumed = sum(job["interruptions"] > 0 for job in jobs.values())
    n_refused = rig.failures.count(ErrorKind.RATE_LIMITED)
    return Measured(taken, len(ids), n_resumed, n_refused, len(rig.failures) - n_refused, problems)


def _age(number: int) -> int:
    return 60 + number % 20


def _wrong_answers(jobs: dict[int, Json]) -> list[str]:
    with open(DATA / "adsl.csv", encoding="utf-8-sig", newline="") as stream:
        ages = [float(row["AGE"]) for row in csv.DictReader(stream) if row["AGE"].strip(".")]
    problems = []
    for number, job in jobs.items():
        mean = fmean(age for age in ages if age >= _age(number))
        values = [fact["value"] for fact in (job["result"] or {}).get("facts", ())]
        if not any(isinstance(value, float) and abs(value - mean) < 1e-9 for value in values):
            problems.append(f"job {number} is {job['status']}, without the mean {mean}")
    return problems


def _audit_problems(audit: AuditLog, ids: list[str]) -> list[str]:
    ends = Counter(record["rid"] for record in audit.records() if record["event"] == "job_status")
    wrong = [job for job in sorted({*ids, *ends}) if (ends[job], ids.count(job)) != (1, 1)]
    return [*audit.verify().problems, *(f"job {job} ended {ends[job]} times" for job in wrong)]


def main() -> int:
    parser = ArgumentParser(prog="python -m evals.load", description=__doc__)
    for name, default in {"clients": 20, "jobs": 500, "kills": 3, "seconds": 600}.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    args = parser.parse_args()
    with TemporaryDirectory() as out:
        measured = measure(Path(out), args.clients, args.jobs, args.kills, args.seconds)
    print(f"{measured.n_accepted} jobs from {args.clients} clients in {measured.seconds:.1f} s")
    print(f"{args.kills} kills; {measured.n_resumed} jobs resumed")
    print(f"{measured.n_refused} requests met a full queue, {measured.n_unanswered} a dead server")
    print("\n".join(measured.problems) or "Every job finished once, with the right answer.")
    return 1 if measured.problems else 0


if __name__ == "__main__":
    sys.exit(main())
