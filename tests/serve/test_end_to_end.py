import json
import subprocess
import sys

from clinic.agent.http import HttpClient
from evals.load import measure


def test_jobs_finish_once_through_a_kill(tmp_path):
    measured = measure(tmp_path, n_clients=3, n_jobs=10, n_kills=1, seconds=120)
    assert (measured.n_accepted, measured.problems) == (10, [])


def test_a_token_is_made_at_start_where_none_is_set(data):
    command = [sys.executable, "-m", "clinic", "serve", "--data", data, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            ready = json.loads(process.stdout.readline())
            health = HttpClient(ready["url"], token=ready["token"]).get("healthz")
        finally:
            process.kill()
    assert ready["url"].startswith("http://127.0.0.1:") and health["status"] == "ok"
