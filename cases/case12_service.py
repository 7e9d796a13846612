"""The service: submit a job, kill the server in mid-run, restart it, and get the answer.

python cases/case12_service.py
"""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from clinic import HttpClient  # noqa: E402

CLINIC = [sys.executable, "-m", "clinic"]
TOKEN = os.urandom(16).hex()

in_mid_run = threading.Event()


class StallingModel(BaseHTTPRequestHandler):
    """Stands in for a model server. It stalls once, so that the kill lands between two steps."""

    def do_GET(self) -> None:
        self.send_error(404)

    def do_POST(self) -> None:
        chat = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        action: object = {"answer": "{adsl.n_rows}"}
        if not any(message["role"] == "assistant" for message in chat):
            action = {"tool": "describe_dataset", "args": {"dataset": "adsl"}}
        elif not in_mid_run.is_set():
            in_mid_run.set()
            threading.Event().wait()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(
            json.dumps({"choices": [{"message": {"content": json.dumps(action)}}]}).encode()
        )

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def service(out: str, model_url: str) -> Iterator[HttpClient]:
    """`clinic serve`, which is killed at the end of the block with no chance to tidy up."""
    words = ["--data", "data/production", "--out", out, "--model-url", model_url, "--port", "0"]
    with subprocess.Popen(
        [*CLINIC, "serve", "--json", *words],
        cwd=ROOT,
        env=os.environ | {"CLINIC_SERVE_TOKENS": f"programmer={TOKEN}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            assert process.stdout
            yield HttpClient(json.loads(process.stdout.readline())["url"], token=TOKEN)
        finally:
            process.kill()


def show(out: str, model_url: str) -> None:
    question = {"kind": "question", "goal": "How many rows does adsl have?"}
    with service(out, model_url) as client:
        job = client.post("jobs", question, idempotency_key="question-1")
        print("1. Submitted:", question["goal"])
        in_mid_run.wait(30)
        print("2. The server is killed while the job is", client.get(f"jobs/{job['id']}")["status"])

    with service(out, model_url) as client:
        again = client.post("jobs", question, idempotency_key="question-1")
        print("3. Restarted. The same key gives the same job:", again["id"] == job["id"])
        while not (job := client.get(f"jobs/{job['id']}"))["finished"]:
            time.sleep(0.05)
        print(f"4. {job['status']} after {job['interruptions']} interruption:")
        print(job["result"]["answer"])
        events = [record["event"] for record in client.get(f"jobs/{job['id']}/trace")["records"]]
        print("5. Tool calls in its trace:", events.count("tool_call"))
        print("6. Metrics:")
        for line in client.request("GET", "metrics").body.decode().splitlines():
            if "_total" in line and not line.startswith("#"):
                print("  ", line)


if __name__ == "__main__":
    with ThreadingHTTPServer(("127.0.0.1", 0), StallingModel) as model, TemporaryDirectory() as out:
        threading.Thread(target=model.serve_forever, args=(0.01,), daemon=True).start()
        show(out, f"http://127.0.0.1:{model.server_port}")
        model.shutdown()
    print("7. Evals:", flush=True)
    sys.exit(subprocess.run([*CLINIC, "eval"], cwd=ROOT).returncode)
