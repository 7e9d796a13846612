"""A real signal to a real run, on worker processes."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from clinic.study.demo import make_study


@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_leaves_no_worker_and_goes_on_where_it_was(cli, name):
    make_study(100, faults=False).write(Path("study"))
    log = Path("clinic-out/audit.jsonl")
    process = subprocess.Popen(
        [sys.executable, "-m", "clinic", "qc", "study", "--jobs", "2"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A shell's background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while process.poll() is None and not (log.exists() and b'"qc_item"' in log.read_bytes()):
        time.sleep(0.002)
    process.send_signal(getattr(signal, name))
    # The pipes close only when every worker has gone too.
    _, errors = process.communicate(timeout=120)
    assert b"Traceback" not in errors
    assert cli("verify").code in (0, 3)
    first = next(r["item"] for r in map(json.loads, log.read_bytes().splitlines()) if "item" in r)
    result = cli("qc", "study", "--json").json
    assert result["verdict"] == "pass"
    assert first not in result["redone"]
    assert cli("verify").code == 0
