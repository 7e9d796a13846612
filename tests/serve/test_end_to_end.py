import json
import subprocess
import sys

from clinic.agent.http import HttpClient
from evals.load import measure
from tests.conftest import ROOT


def run_case(name):
    command = [sys.executable, ROOT / "cases" / name]
    return subprocess.run(command, capture_output=True, check=True, timeout=200).stdout.decode()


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


def test_the_service_case():
    said = run_case("case12_service.py")
    for words in ("is running", "same job: True", "done after 1", "254 [adsl.n_rows]", "trace: 1"):
        assert words in said


def test_the_http_case():
    said = run_case("case_http_demo.py")
    assert "[1.15, 1.725]" in said and said.count("Stored: 1") == 2 and "circuit is open" in said
