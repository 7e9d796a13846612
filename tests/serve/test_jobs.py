import json
import re
import sqlite3
import threading
from contextlib import closing

import pytest

from clinic.errors import ClinicError
from clinic.serve.jobs import DAY
from clinic.serve.running import MAX_INTERRUPTIONS
from clinic.settings.budget import Budget

DESCRIBE = {"tool": "describe_dataset", "args": {"dataset": "adsl"}}
QUERY = {"tool": "add_query", "args": {"dataset": "adsl", "text": "Please confirm the age."}}
ANSWER = {"answer": "{adsl.n_rows}"}
DONE = 'jobs_total{kind="question",outcome="done"}'


class Killed(BaseException):
    pass


def queries(config):
    texts = (path.read_text(encoding="utf-8") for path in config.study.out.glob("quer*"))
    return sum(text.count("Please confirm") for text in texts)


def waiting_job(client):
    client.script(QUERY, {"answer": "The query was added."})
    job_id = client.ask("add a query on adsl").json["id"]
    client.work()
    return client.job(job_id)


def test_a_question_goes_from_submission_to_answer_report_and_trace(client):
    reply = client.ask()
    job_id = reply.json["id"]
    assert (reply.status, reply.headers["Location"]) == (202, f"/jobs/{job_id}")
    assert client("GET", f"/jobs/{job_id}/report").status == 409
    client.work()
    job = client.job(job_id)
    assert job["status"] == "done" and "71.0" in job["result"]["answer"]
    assert "71.0" in client("GET", f"/jobs/{job_id}/report").text
    events = [r["event"] for r in client("GET", f"/jobs/{job_id}/trace").json["records"]]
    assert (events[0], events[-1]) == ("job_submitted", "job_status") and "tool_call" in events
    logged = map(json.loads, client.log.getvalue().splitlines())
    assert [line["event"] for line in logged if line["rid"] == job_id] == [
        "request",
        "job_start",
        "job_status",
    ]


def test_a_qc_job_keeps_its_own_report_and_two_take_turns(client, config):
    first, second = (client("POST", "/jobs", {"kind": "qc"}).json["id"] for _ in range(2))
    running = client.service.store.claim(0)
    assert client.service.store.claim(1) is None
    client.service._runner.run(running)
    client.work()
    assert [client.job(job)["result"]["verdict"] for job in (first, second)] == ["fail", "fail"]
    (config.study.out / "report.html").unlink()
    assert "ADSL" in client("GET", f"/jobs/{first}/report").text
    assert "qc_start" in [record["event"] for record in client.service.audit.records(first)]
    assert client.service.audit.verify().verdict == "pass"


def test_a_key_makes_a_repeat_harmless_for_its_person_across_a_restart(connect):
    key = {"HTTP_IDEMPOTENCY_KEY": "k1"}
    first, client = connect().ask(**key), connect()
    again = client.ask(**key)
    assert (again.status, again.json["id"]) == (200, first.json["id"])
    assert client.ask("another goal", **key).status == 409
    assert client.ask(person="bo", **key).status == 202


def test_a_full_queue_answers_429_but_still_knows_its_keys(connect):
    client = connect(max_queue=1)
    assert client.ask(HTTP_IDEMPOTENCY_KEY="k").status == 202
    refused = client.ask()
    assert refused.status == 429 and int(refused.headers["Retry-After"]) > 0
    assert client.ask(HTTP_IDEMPOTENCY_KEY="k").status == 200
    client.work()
    assert client.ask().status == 202


def test_an_irreversible_action_happens_once_and_only_after_its_approval(client, config):
    assert client("POST", "/tools/add_query", QUERY["args"]).status == 403
    job = waiting_job(client)
    [action], path = job["waiting"], f"/jobs/{job['id']}/approve"
    assert client("POST", path).status == 400
    assert client("POST", path, {"digest": "0" * 64}).status == 409
    client.work()
    assert (client.job(job["id"])["status"], queries(config)) == ("waiting", 0)
    assert client("POST", path, {"digest": action["digest"]}, person="bo").status == 200
    assert client("POST", path, {"digest": action["digest"]}).status == 409
    client.work()
    assert (client.job(job["id"])["status"], queries(config)) == ("done", 1)
    approvals = [r for r in client.service.audit.records(job["id"]) if r["event"] == "approval"]
    assert [record["by"] for record in approvals] == ["bo"]
    assert client.metrics()["handovers_total"] == 1


def test_an_approval_does_not_carry_over_to_changed_data(client, config, data):
    job = waiting_job(client)
    client("POST", f"/jobs/{job['id']}/approve", {"digest": job["waiting"][0]["digest"]})
    (data / "adsl.csv").write_text("USUBJID,AGE\nS-001,61\n", encoding="utf-8")
    client.work()
    assert (client.job(job["id"])["status"], queries(config)) == ("waiting", 0)


def test_a_job_can_be_cancelled_while_waiting_queued_or_running(client, config):
    waiting, queued = waiting_job(client)["id"], client.ask().json["id"]
    for job_id in (waiting, queued, queued):
        assert client("POST", f"/jobs/{job_id}/cancel").json["status"] == "cancelled"
    running = client.ask().json["id"]
    model = client.script(lambda _: client("POST", f"/jobs/{running}/cancel") and DESCRIBE, ANSWER)
    client.work()
    assert (client.job(running)["status"], len(model.requests)) == ("cancelled", 1)
    assert client.metrics()['jobs_total{kind="question",outcome="cancelled"}'] == 3
    assert queries(config) == 0


def test_a_dead_workers_job_resumes_and_repeats_nothing(connect):
    dying, heir = connect(), connect()
    dying.script(DESCRIBE, Killed())
    job_id = dying.ask("rows of adsl").json["id"]
    with pytest.raises(Killed):
        dying.service._runner.run(dying.service.store.claim(7))
    model = heir.script(ANSWER)
    heir.service.start()
    job = heir.until(job_id, "done")
    assert (job["interruptions"], len(model.requests[0].steps)) == (1, 1)
    metrics = heir.metrics()
    assert (metrics[DONE], metrics["tool_calls_total"], metrics["steps_total"]) == (1, 1, 2)
    assert metrics['tokens_total{person="ann",project="study"}'] == 200


def test_a_slow_workers_job_is_left_to_it(connect):
    slow, other, go_on = connect(workers=1), connect(), threading.Event()
    slow.script(lambda _: go_on.wait(30) and DESCRIBE, ANSWER)
    slow.service.start()
    job_id = slow.ask("rows of adsl").json["id"]
    slow.until(job_id, "running")
    other.service.start()
    other.until(other.ask().json["id"], "done")
    go_on.set()
    assert other.until(job_id, "done")["interruptions"] == 0


def test_a_job_that_keeps_killing_its_worker_fails(client):
    job_id = client.ask().json["id"]
    for _ in range(MAX_INTERRUPTIONS):
        client.service.store.claim(0)
        client.service.store.release(0)
    client.work()
    assert "died" in client.job(job_id)["error"]


def test_a_persons_daily_budget_stops_new_and_queued_questions(connect):
    client = connect(daily_tokens=150)
    client.script(DESCRIBE, ANSWER)
    first, second = (client.ask("rows of adsl").json["id"] for _ in range(2))
    client.work()
    assert [client.job(job)["status"] for job in (first, second)] == ["done", "failed"]
    assert (client.ask().status, client.ask(person="bo").status) == (429, 202)
    assert client.metrics()['daily_budget_used_ratio{person="ann"}'] == pytest.approx(200 / 150)
    now = client.service.store.clock()
    client.service.store.clock = lambda: now + DAY + 1
    assert client.ask().status == 202


def test_retention_deletes_old_finished_jobs_alone(connect):
    client = connect(retention_days=1)
    waiting, old = waiting_job(client)["id"], client.ask("a goal to forget").json["id"]
    client("POST", f"/jobs/{old}/cancel")
    now = client.service.store.clock()
    client.service.store.clock = lambda: now + DAY + 1
    client.script(DESCRIBE, ANSWER)
    client.service.start()
    client.until(client.ask().json["id"], "done")
    client.service._workers.stop()
    assert [client("GET", f"/jobs/{job}").status for job in (old, waiting)] == [404, 200]
    assert b"to forget" not in client.service.store.path.read_bytes()
    assert list(client.service.audit.records(old))


def test_metrics_count_what_happened_in_valid_lines(connect):
    client = connect(project='a "b"\\\n')
    client.script(DESCRIBE, ANSWER, "not JSON", {"tool": "nothing"})
    client.service.agent.budget = Budget(max_steps=2)
    client.ask(), client.ask()
    client.work()
    for args in (DESCRIBE["args"], {"no": 1}):
        client("POST", "/tools/describe_dataset", args)
    expected = {
        "job_success_ratio": 0.5,
        'job_seconds_bucket{le="+Inf"}': 2,
        "tool_seconds_count": 2,
        'budget_stops_total{gate="steps"}': 1,
        'tool_errors_total{kind="not_found"}': 1,
        'contract_violations_total{source="reply"}': 1,
        'contract_violations_total{source="arguments"}': 1,
        "cache_hits_total": 1,
        "cache_entries": 1,
    }
    assert {name: client.metrics().get(name) for name in expected} == expected
    sample = r'# .*|clinic_\w+(\{(\w+="([^"\\]|\\[\\"n])*",?)+\})? [0-9.e+-]+'
    assert all(re.fullmatch(sample, line) for line in client("GET", "/metrics").text.splitlines())


def test_a_newer_or_damaged_job_file_is_refused(connect):
    path = connect().service.store.path
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(ClinicError, match="newer"):
        connect()
    path.write_bytes(b"not a database" * 99)
    with pytest.raises(ClinicError, match="cannot be used"):
        connect()


def test_an_approver_finds_what_waits_among_the_unfinished_jobs(client, monkeypatch):
    client.ask()
    waiting = client.ask("add a query on adsl: please confirm").json["id"]
    client.work()
    queued = client.ask().json["id"]
    listed = client("GET", "/jobs").json
    assert ([job["id"] for job in listed["jobs"]], listed["more"]) == ([waiting, queued], False)
    assert listed["jobs"][0]["waiting"][0]["tool"] == "add_query"
    monkeypatch.setattr("clinic.serve.app.MAX_LISTED_JOBS", 1)
    assert client("GET", "/jobs").json["more"]
    assert client("DELETE", "/jobs").headers["Allow"] == "POST, GET"
