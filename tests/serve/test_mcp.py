import asyncio
import io
import json
import os
import random
import sys

import pytest

from clinic.agent.audit import AuditLog
from clinic.agent.schema import violations

META = "io.modelcontextprotocol/"
STATELESS = {"_meta": {f"{META}protocolVersion": "2026-07-28", f"{META}clientCapabilities": {}}}
DESCRIBE = {"name": "describe_dataset", "arguments": {"dataset": "adsl"}}
MISSPELT = {"name": "describe_dataset", "arguments": {"dataset": "adls"}}


def request(method, params=STATELESS, **more):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params | more}


def call(name, **arguments):
    return request("tools/call", name=name, arguments=arguments)


OPENING = [
    request("initialize", {"protocolVersion": "1999-01-01", "capabilities": {}}),
    {"jsonrpc": "2.0", "method": "notifications/initialized"},
]


@pytest.fixture
def talk(cli, data, monkeypatch):
    def talk(*messages, flags=()):
        lines = (m if isinstance(m, bytes) else json.dumps(m).encode() for m in messages)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"\r\n".join(lines))))
        outcome = cli("mcp", "--data", data, *flags)
        assert outcome.code == 0, outcome.err
        return [json.loads(line) for line in outcome.out.splitlines()]

    return talk


def test_results_and_failures_fit_the_output_schema_and_are_audited(talk):
    listed, good, bad = talk(
        request("tools/list"), request("tools/call", **DESCRIBE), request("tools/call", **MISSPELT)
    )
    tool = next(tool for tool in listed["result"]["tools"] if tool["name"] == DESCRIBE["name"])
    for result in (good["result"], bad["result"]):
        assert list(violations(tool["outputSchema"], result["structuredContent"])) == []
        assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
        [record] = AuditLog.in_folder("clinic-out").records(result["_meta"]["clinic/rid"])
        assert record["ok"] is not result["isError"]
    assert good["result"]["structuredContent"]["n_rows"] == 3
    assert bad["result"]["structuredContent"]["options"] == ["adsl"]


@pytest.mark.parametrize(
    ("flags", "extra"),
    [((), set()), (["--allow-rows"], {"look_up_rows"}), (["--allow-writes"], {"save_report"})],
)
def test_rows_and_writes_need_their_flags_and_irreversible_tools_stay_out(talk, flags, extra):
    guarded = ["add_query", "look_up_rows", "save_report"]
    listed, *calls = talk(request("tools/list"), *map(call, guarded), flags=flags)
    tools = {tool["name"]: tool["annotations"] for tool in listed["result"]["tools"]}
    assert tools.keys() & guarded == extra
    assert {name for name, reply in zip(guarded, calls, strict=True) if "result" in reply} == extra
    assert {name for name in tools if not tools[name]["readOnlyHint"]} == extra - {"look_up_rows"}


def test_no_default_tool_names_a_subject_or_a_person(talk, data, tmp_path):
    other = tmp_path / "qc"
    other.mkdir()
    text = (data / "adsl.csv").read_text(encoding="utf-8")
    changed = text.replace(",60,", ",61,").replace("Lee", "Li").replace("S-003", "S-004")
    (other / "adsl.csv").write_text(changed, encoding="utf-8")
    (data / "adsl.csv").write_text(text + text.splitlines()[2], encoding="utf-8")
    wholes = ["describe_dataset", "run_qc_checks", "compare_datasets"]
    listed, *replies = talk(
        request("tools/list"),
        *(call(name, dataset="adsl") for name in wholes),
        *(call("frequencies", dataset="adsl", variable=v) for v in ("USUBJID", "PATNAME", "VAR1")),
        call("summary_statistics", dataset="adsl", variable="AGE", by=["USUBJID"]),
        flags=["--against", other],
    )
    schemas = {tool["name"]: tool["outputSchema"]["anyOf"][0] for tool in listed["result"]["tools"]}
    for name, reply in zip(wholes, replies, strict=False):
        assert list(violations(schemas[name], reply["result"]["structuredContent"])) == []
    assert [word for word in ("S-00", "Ann L", "example.org") if word in str(replies)] == []


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (b"{", -32700),
        (b"[" * 100_000, -32700),
        (b"1" * 3_000_000, -32600),
        ([request("ping")], -32600),
        (request("ping") | {"id": None}, -32600),
        ({"id": 1, "method": "ping"}, -32600),
        (request("ping"), -32601),
        (request("resources/list"), -32601),
        (request("tools/list", {}), -32602),
        (request("tools/list", _meta={f"{META}protocolVersion": "2026-07-28"}), -32602),
        (request("tools/list", _meta={f"{META}protocolVersion": "2030-01-01"}), -32022),
        (call("nothing"), -32602),
        (request("tools/call", name="list_datasets", arguments=[1]), -32602),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_bad_message_gets_its_code_and_the_next_is_served(talk, message, code):
    refused, served = talk(message, b"", request("server/discover"))
    assert refused["error"]["code"] == code
    assert served["result"]["supportedVersions"] == ["2026-07-28", "2025-11-25"]


def test_no_mangled_request_is_an_internal_error(talk):
    rng, junk = random.Random(8), [None, True, 1.5, "", "x", [], [{}], {}, {"a": None}]

    def mangled(value):
        if rng.random() < 0.12:
            return rng.choice(junk)
        return {k: mangled(v) for k, v in value.items()} if isinstance(value, dict) else value

    replies = talk(*(mangled(request("tools/call", **DESCRIBE)) for _ in range(150)))
    assert len(replies) == 150
    assert -32603 not in {reply.get("error", {}).get("code") for reply in replies}


@pytest.mark.parametrize("revision", ["2025-11-25", "2026-07-28"])
def test_replies_fit_the_published_schemas(talk, shared, revision):
    jsonschema = pytest.importorskip("jsonschema")
    published = json.loads((shared / "data" / "mcp" / revision / "schema.json").read_bytes())
    old = revision == "2025-11-25"
    params = {} if old else STATELESS
    *replies, refused, unreadable = talk(
        *(OPENING if old else [request("server/discover")]),
        request("tools/list", params),
        request("tools/call", params, **DESCRIBE),
        request("tools/call", params, **MISSPELT),
        request("tools/list", _meta={f"{META}protocolVersion": "2030-01-01"}),
        b"{",
        flags=["--allow-rows", "--allow-writes"],
    )
    kinds = ["Initialize" if old else "Discover", "ListTools", "CallTool", "CallTool"]
    checks = [(f"{kind}Result", r["result"]) for kind, r in zip(kinds, replies, strict=True)]
    checks += [("JSONRPCErrorResponse", unreadable)]
    checks += [] if old else [("UnsupportedProtocolVersionError", refused)]
    for name, value in checks:
        jsonschema.Draft202012Validator(published | {"$ref": f"#/$defs/{name}"}).validate(value)
    assert all(("resultType" in reply["result"]) != old for reply in replies)


@pytest.mark.parametrize(("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_official_client(data, mode, revision):
    mcp = pytest.importorskip("mcp")
    words = ["-m", "clinic", "mcp", "--data", str(data)]
    server = mcp.StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))

    async def session():
        async with mcp.Client(mcp.stdio_client(server, sys.__stderr__), mode=mode) as client:
            assert client.protocol_version == revision
            assert "run_qc_checks" in [tool.name for tool in (await client.list_tools()).tools]
            assert (await client.call_tool(**DESCRIBE)).structured_content["n_rows"] == 3
            assert (await client.call_tool(**MISSPELT)).is_error

    asyncio.run(session())
