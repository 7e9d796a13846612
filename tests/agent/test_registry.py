import sys
import threading

import pytest

from clinic.agent.cache import ReadCache
from clinic.agent.facts import Fact
from clinic.agent.registry import ToolRegistry
from clinic.agent.tools import ToolResult
from clinic.errors import ClinicError, unknown_name
from tests.agent.support import ANY, DATASET, NUMBER, TEXT, add, lines_of, params, registry


def result_of(function, **options):
    reg = ToolRegistry(sleep=abs)
    add(reg, function, name="tool", **options)
    return reg.call("tool")


def raising(error):
    def tool():
        raise error

    return tool


def test_a_sound_registry_validates_and_answers():
    reg = registry()
    assert reg.validate() == []
    result = reg.call("describe", {"dataset": "adsl"})
    assert (result.ok, result.data["n_rows"], result.error, result.kind) == (True, 254, None, None)


@pytest.mark.parametrize(
    "change, complaint",
    [
        ({"description": "Shows the structure of a dataset."}, "when to use it"),
        ({"name": "two words"}, "a name is"),
        ({"schema": {**params(dataset=DATASET), "type": "array"}}, '"type": "object"'),
        ({"schema": {**params(dataset=DATASET), "additionalProperties": True}}, "additionalProp"),
        ({"schema": params(dataset={"type": "string"})}, "'dataset' has no description"),
        ({"schema": params(dataset={"description": "Its name."})}, "has no type"),
        ({"schema": params(dataset={**TEXT, "description": "One of adsl, adae."})}, "enum"),
        ({"schema": params(dataset={**DATASET, "default": "dm"})}, "default"),
        ({"schema": params(dataset=NUMBER)}, "of type string in describe"),
        ({"schema": params(ds=DATASET), "function": lambda ds: 1}, "must be called 'dataset'"),
        ({"schema": {**params(dataset=DATASET), "required": ["dataset", "x"]}}, "'x' is not among"),
        ({"schema": {**params(dataset=DATASET), "required": []}}, "does not fit"),
        ({"function": lambda: 1}, "does not fit"),
        ({"output": None}, "no output schema"),
        ({"side_effect": None}, "side_effect"),
        ({"side_effect": "delete"}, "side_effect"),
    ],
)
def test_each_breach_of_the_contract_is_listed(change, complaint):
    tool = {
        "name": "show",
        "description": "Show a dataset's structure; use it first.",
        "schema": params(dataset=DATASET),
        "output": ANY,
        "side_effect": "read",
        "function": lambda dataset: 1,
        **change,
    }
    reg, function = registry(), tool.pop("function")
    reg.tool(**tool)(function)
    (problem,) = reg.validate()
    assert problem.startswith(tool["name"]) and complaint in problem


def test_registration_refuses_unknown_keywords_and_a_second_tool_of_one_name():
    with pytest.raises(ClinicError, match="patternProperties"):
        ToolRegistry().tool("a", "Use it.", {"type": "object", "patternProperties": {}})
    with pytest.raises(ClinicError, match=r"output.*\$ref"):
        ToolRegistry().tool("a", "Use it.", output={"$ref": "#"})
    with pytest.raises(ClinicError, match="twice"):
        add(registry(), dict, name="describe")


@pytest.mark.parametrize(
    "name, args, kind, options",
    [
        ("describe", {"dataset": "adls"}, "invalid_arguments", ["adsl", "adae"]),
        ("describe", {}, "invalid_arguments", ["adsl", "adae"]),
        ("describe", {"dataset": "adsl", "path": "x"}, "invalid_arguments", ["dataset"]),
        ("describe", "adsl", "invalid_arguments", []),
        ("double", {"n": float("nan")}, "invalid_arguments", []),
        ("double", {"n": True}, "invalid_arguments", []),
        ("double", {1: 2}, "invalid_arguments", []),
        ("descibe", {}, "not_found", ["describe"]),
        ([], None, "not_found", ["describe"]),
    ],
)
def test_a_bad_call_is_a_result_with_options(name, args, kind, options):
    result = registry().call(name, args)
    assert (result.ok, result.kind, result.options[: len(options)]) == (False, kind, options)


@pytest.mark.parametrize(
    "function, kind",
    [
        (raising(unknown_name("dataset", "x", ["adsl"])), "not_found"),
        (raising(ClinicError("bad filter")), "invalid_arguments"),
        (raising(PermissionError()), "permission"),
        (raising(ConnectionResetError()), "transient"),
        (raising(KeyError("x")), "bug"),
        (sys.exit, "bug"),
        (lambda: [1], "bug"),
        (lambda: {"mean": float("nan")}, "bug"),
        (lambda: ToolResult({"n": 1}), "bug"),
        (lambda: ToolResult.success({}, [Fact("k", [1])]), "bug"),
    ],
)
def test_nothing_escapes_from_a_tool(function, kind):
    result = result_of(function)
    assert (result.ok, result.kind, result.data) == (False, kind, None)
    assert result.error


@pytest.mark.parametrize(
    "kind, side_effect, expected",
    [
        ("transient", "read", [1.15, 1.725]),
        ("rate_limited", "read", [1.15, 1.725]),
        ("not_found", "read", []),
        ("permission", "read", []),
        ("transient", "write", []),
    ],
)
def test_retries_follow_the_table_and_never_repeat_an_unkeyed_effect(kind, side_effect, expected):
    waits, calls = [], []
    reg = ToolRegistry(sleep=waits.append, rand=lambda: 0.5)
    add(
        reg,
        lambda: calls.append(1) or ToolResult.fail("no", kind),
        None,
        "t",
        side_effect=side_effect,
    )
    assert reg.call("t").kind == kind
    assert (waits, len(calls)) == (expected, len(expected) + 1)


def test_a_retried_effect_keeps_its_key():
    keys = []

    def tool(idempotency_key):
        keys.append(idempotency_key)
        return {} if len(keys) == 2 else ToolResult.fail("busy", "transient")

    assert result_of(tool, side_effect="write").ok
    assert keys[0] == keys[1] != ""


def test_an_irreversible_tool_or_one_with_a_misspelt_effect_needs_approval():
    reg, args = registry(), {"path": "log", "text": "x"}
    assert (reg.call("query", args).kind, lines_of("log")) == ("permission", [])
    assert reg.call("query", args, approved=True).ok
    assert len(lines_of("log")) == 1
    assert result_of(lambda: {"n": 1}, side_effect="irreversable").kind == "permission"


def test_a_hung_tool_times_out():
    reg, release = ToolRegistry(), threading.Event()
    add(reg, lambda: release.wait(), name="hang")
    assert reg.call("hang", timeout=0.01).kind == "timeout"
    release.set()


def test_reads_are_cached_by_version_tool_and_canonical_arguments():
    version, calls = ["a"], []
    reg = registry(version=lambda: version[0])
    schema = {**params(a=NUMBER, b={**NUMBER, "default": 2}), "required": ["a"]}
    add(reg, lambda a, b=2: calls.append(a) or {"sum": [a + b]}, schema, "sum")
    reg.call("sum", {"a": 1, "b": 2}).data["sum"].clear()
    reg.call("sum", {"b": 2.0, "a": 1}).data["sum"].clear()
    assert reg.call("sum", {"a": 1}).data == {"sum": [3]}
    assert (len(calls), reg.cache.hits, reg.cache.misses, reg.cache.size) == (1, 2, 1, 1)
    version[0] = "b"
    reg.call("sum", {"a": 1})
    assert (len(calls), reg.cache.misses) == (2, 2)


def test_writes_failures_and_unversioned_data_are_not_cached():
    reg, unversioned = registry(version=lambda: "a"), registry()
    for _ in range(2):
        reg.call("save", {"path": "log", "text": "x"})
        reg.call("broken")
        unversioned.call("double", {"n": 1})
    assert (len(lines_of("log")), reg.cache.size, unversioned.cache.size) == (2, 0, 0)


def test_the_cache_drops_what_was_used_longest_ago():
    cache = ReadCache(capacity=2)
    for key in "aba":
        cache.get(key) or cache.put(key, ToolResult())
    cache.put("c", ToolResult())
    assert [key for key in "abc" if cache.get(key)] == ["a", "c"]


def test_unreadable_data_fails_the_call():
    reg = registry(version=raising(ClinicError("adsl.csv: no such file.")))
    assert "adsl.csv" in reg.call("double", {"n": 1}).error
