import json

import pytest

from clinic.agent.schema import violations
from clinic.errors import ClinicError
from clinic.serve.calls import ERROR_SCHEMA
from tests.loopback import refusing
from tests.serve.conftest import TOKENS


def test_a_tool_call_has_one_id_in_its_reply_its_log_and_the_audit(client):
    reply = client("POST", "/tools/describe_dataset", {"dataset": "adsl"}, person="bo")
    rid = reply.headers["X-Request-Id"]
    assert (reply.json["data"]["n_rows"], reply.json["rid"]) == (3, rid)
    assert json.loads(client.log.getvalue())["rid"] == rid
    [record] = client.service.audit.records(rid)
    assert (record["tool_name"], record["by"]) == ("describe_dataset", "bo")


def test_a_misspelt_dataset_gets_the_options(client):
    reply = client("POST", "/tools/describe_dataset", {"dataset": "adls"})
    assert reply.status in (400, 404) and reply.json["options"] == ["adsl"]


def test_direct_identifiers_reach_no_reply_and_no_log(client):
    rows = client("POST", "/tools/look_up_rows", {"dataset": "adsl", "where": "AGE > 1"})
    assert "S-001" in rows.text
    where = "PATNAME = 'Ann Lee' or VAR1 = 'one@example.org'"
    filtered = client("POST", "/tools/look_up_rows", {"dataset": "adsl", "where": where})
    counts = client("POST", "/tools/frequencies", {"dataset": "adsl", "variable": "PATNAME"})
    client("GET", "/jobs/one@example.org")
    logs = client.log.getvalue() + client.service.audit.path.read_text(encoding="utf-8")
    for text in (rows.text, filtered.text, counts.text, logs):
        assert "example.org" not in text and "Ann Lee" not in text
    assert TOKENS["ann"] not in logs


def test_every_route_needs_a_token(client):
    for path, operations in client("GET", "/openapi.json").json["paths"].items():
        for header in ("", "Bearer ", "Bearer wrong\xe9", f"Basic {TOKENS['ann']}"):
            reply = client(next(iter(operations)).upper(), path, HTTP_AUTHORIZATION=header)
            assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("localhost:8750", None, 200),
        ("[::1]:8750", None, 200),
        ("QC.example:443", "https://qc.example:443", 200),
        ("other.example", None, 403),
        ("localhost.other.example", None, 403),
        ("localhost:8750", "http://other.example", 403),
        ("localhost:8750", "http://localhost:3000", 403),
        ("localhost:8750", "null", 403),
    ],
)
def test_host_and_origin_are_checked(connect, host, origin, status):
    headers = {"HTTP_HOST": host} | ({"HTTP_ORIGIN": origin} if origin else {})
    assert connect(allowed_hosts=("qc.example",))("GET", "/metrics", **headers).status == status


@pytest.mark.parametrize(
    ("path", "body", "environ", "status"),
    [
        ("/jobs", b"{", {}, 400),
        ("/jobs", b"\xff", {}, 400),
        ("/jobs", b"[]", {}, 400),
        ("/jobs", b"[" * 100_000, {}, 400),
        ("/jobs", b'{"kind": "question", "goal": "\\ud800"}', {}, 400),
        ("/jobs", {"kind": "question", "goal": " "}, {}, 400),
        ("/jobs", {"kind": "qc", "data": "elsewhere"}, {}, 400),
        ("/jobs", {"kind": "qc"}, {"HTTP_IDEMPOTENCY_KEY": "k" * 201}, 400),
        ("/jobs", {"kind": "qc"}, {"CONTENT_LENGTH": "99"}, 400),
        ("/jobs", b"", {"CONTENT_LENGTH": "", "HTTP_TRANSFER_ENCODING": "chunked"}, 411),
        ("/jobs", b"", {"CONTENT_LENGTH": "99999999"}, 413),
        ("/tools/list_datasets", b'{"a":' * 30 + b"1" + b"}" * 30, {}, 400),
        ("/tools/list_datasets", b'{"a": NaN}', {}, 400),
        ("/tools/nothing", {}, {}, 404),
        ("/jobs/0123/cancel", {}, {}, 404),
        ("/nothing", {}, {}, 404),
        ("/healthz", {}, {}, 405),
    ],
    ids=lambda value: str(value)[:25],
)
def test_bad_requests_get_json_errors_and_queue_nothing(client, path, body, environ, status):
    reply = client("POST", path, body, **environ)
    assert (reply.status, list(violations(ERROR_SCHEMA, reply.json))) == (status, [])
    assert reply.json["rid"] == reply.headers["X-Request-Id"]
    assert not any(client.service.store.open_jobs().values())


def test_a_bug_shows_its_place_in_the_log_and_nothing_to_the_client(client, monkeypatch):
    monkeypatch.setattr(client.service, "measures", lambda: {}["a cell"])
    reply = client("GET", "/metrics")
    fault = json.loads(client.log.getvalue().splitlines()[0])
    assert (reply.status, fault["type"], fault["rid"]) == (500, "KeyError", reply.json["rid"])
    assert "a cell" not in reply.text + client.log.getvalue() and ".py" not in reply.text


def test_nothing_is_done_that_the_audit_log_cannot_record(client):
    client("POST", "/tools/list_datasets")
    client.service.audit.path.write_bytes(b"")
    assert client("POST", "/tools/list_datasets").status == client.ask().status == 503
    assert client("GET", "/healthz").json["status"] == "down"
    assert not any(client.service.store.open_jobs().values())


def test_health_shows_each_part_and_no_secret(connect, config, data):
    assert connect()("GET", "/healthz").json["status"] == "ok"
    with refusing() as url:
        client = connect(config.override("model", url=url, api_key="model-secret"))
        reply = client("GET", "/healthz")
        assert (reply.json["status"], reply.json["model"]["ok"]) == ("degraded", False)
        assert "weak token: ann, bo" in str(reply.json["settings"])
        assert "model-secret" not in reply.text and TOKENS["ann"] not in reply.text
        (data / "adsl.csv").unlink()
        data.rmdir()
        assert client("GET", "/healthz").status == 503


def test_the_service_does_not_start_without_a_token_or_inside_the_data(connect, config, data):
    with pytest.raises(ClinicError, match="needs a token"):
        connect(tokens=())
    with pytest.raises(ClinicError, match="--out"):
        connect(config.override("study", out=data))
    assert [path.name for path in data.iterdir()] == ["adsl.csv"]


def test_openapi_is_valid_and_describes_the_real_replies(client):
    document = client("GET", "/openapi.json").json
    job = client.ask().json
    client.work()
    described = client("POST", "/tools/describe_dataset", {"dataset": "adsl"}).json
    for path, method, reply in [
        ("/jobs/{id}", "get", client.job(job["id"])),
        ("/jobs/{id}/trace", "get", client("GET", f"/jobs/{job['id']}/trace").json),
        ("/healthz", "get", client("GET", "/healthz").json),
        ("/tools/describe_dataset", "post", described),
    ]:
        content = document["paths"][path][method]["responses"]["200"]["content"]
        assert list(violations(content["application/json"]["schema"], reply)) == []
    for tool in client.service.registry:
        body = document["paths"][f"/tools/{tool.name}"]["post"]["requestBody"]
        assert body["content"]["application/json"]["schema"] == json.loads(json.dumps(tool.schema))
    pytest.importorskip("openapi_spec_validator").validate(document)
