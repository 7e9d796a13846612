import json
from contextlib import contextmanager

import pytest

from clinic.agent.actions import Answer, Call, Malformed
from clinic.agent.chat import ChatModel
from clinic.agent.models import ModelError, Request
from clinic.agent.registry import ToolRegistry
from clinic.settings.model import ModelSettings
from tests.loopback import refusing, scripted

DATASET = {"type": "string", "enum": ["adsl", "adae"], "pattern": r"^\w+$", "description": "Name."}
registry = ToolRegistry()
registry.tool("describe", "Use it first.", {"type": "object", "properties": {"dataset": DATASET}})(
    lambda dataset: {"n_rows": 254}
)
REQUEST = Request("rows?", tuple(registry), messages=({"role": "user", "content": "rows?"},))
LOADING = (503, {"error": {"message": "Loading model"}})


def said(content, finish="stop", **message):
    choice = {"finish_reason": finish, "message": {"content": content, **message}}
    return 200, {"choices": [choice], "usage": {"total_tokens": 42}}


def called(arguments):
    function = {"name": "describe", "arguments": arguments}
    return said(None, "tool_calls", tool_calls=[{"id": "x", "function": function}])


@contextmanager
def serving(reply, supports_tools=None, models=("one",), first=(), path="", **settings):
    """With `supports_tools` None it has no /props, as Ollama and vLLM have none."""

    def route(request):
        if request.path == "/v1/models":
            return 200, {"data": [{"id": name} for name in models]}
        if request.path == "/props" and supports_tools is not None:
            caps, room = {"supports_tools": supports_tools}, {"n_ctx": 2048}
            return 200, {"chat_template_caps": caps, "default_generation_settings": room}
        return reply if request.path == "/v1/chat/completions" else (404, b"404 page not found")

    with scripted(*first, route) as server:
        yield ChatModel(ModelSettings(server.url + path, **settings), lambda _: None), server


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_the_address_may_be_typed_in_any_usual_way(path):
    with serving(said('{"answer": "None."}'), path=path, api_key="k") as (model, server):
        reply = model.complete(REQUEST)
    assert (reply.action, reply.tokens) == (Answer("None."), 42)
    assert server.requests[-1].json["model"] == "one"
    assert server.requests[-1].headers["Authorization"] == "Bearer k"


@pytest.mark.parametrize("supports_tools", [None, False, True])
def test_tools_go_only_where_supported_and_never_force_a_value(supports_tools):
    with serving(called('{"dataset": "adlb"}'), supports_tools) as (model, server):
        assert model.complete(REQUEST).action == Call("describe", {"dataset": "adlb"})
    body = server.requests[-1].json
    assert ("tools" in body) == bool(supports_tools) != ("response_format" in body)
    assert '"enum"' not in json.dumps(body) and '"pattern"' not in json.dumps(body)


def test_native_calls_are_refused_where_the_server_would_drop_them():
    native = serving(said("It has 10 rows."), False, tool_calls="native")
    with native as (model, _), pytest.raises(ModelError, match="drop the tools"):
        model.complete(REQUEST)


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        (said("{adsl.n_rows} rows."), Answer("{adsl.n_rows} rows.")),
        (said('<think>hm</think>{"tool": "describe"}'), Call("describe")),
        (called({"dataset": "adsl"}), Call("describe", {"dataset": "adsl"})),
        (called(""), Call("describe")),
        (called('{"dataset": '), Malformed),
        (called("[1]"), Malformed),
        (said("The dataset has", "length"), Malformed),
        (said('{"tool": '), Malformed),
        (said(None), Malformed),
    ],
)
def test_native_replies(reply, action):
    with serving(reply, tool_calls="native") as (model, _):
        got = model.complete(REQUEST).action
    assert isinstance(got, Malformed) if action is Malformed else got == action


def test_a_loading_server_is_waited_for():
    with serving(said('{"answer": "Hi."}'), first=[LOADING] * 2) as (model, _):
        assert model.complete(REQUEST).action == Answer("Hi.")


@pytest.mark.parametrize(
    ("reply", "attempts"), [((500, "Failed to parse"), 3), ((200, []), 1), ((200, b"<p>"), 1)]
)
def test_a_broken_server_is_given_up_on(reply, attempts):
    with serving(reply) as (model, server), pytest.raises(ModelError):
        model.complete(REQUEST)
    assert sum(request.method == "POST" for request in server.requests) == attempts


def test_a_server_that_is_down_is_a_model_error():
    with refusing() as url:
        model = ChatModel(ModelSettings(url), lambda _: None)
        assert "cannot connect" in model.problem()
        with pytest.raises(ModelError, match="cannot connect"):
            model.complete(REQUEST)


def test_several_models_need_a_name():
    with serving(said("{}"), models=("a", "b")) as (model, _):
        assert "one of: a, b" in model.problem()
    with serving(said("{}"), models=("a", "b"), name="b") as (model, server):
        model.complete(REQUEST)
    assert server.requests[-1].json["model"] == "b"


def test_too_long_a_prompt_shrinks_the_next_until_nothing_is_left_to_cut():
    overflow = (400, {"error": {"type": "exceed_context_size_error"}})
    with serving(overflow, False) as (model, _):
        assert isinstance(model.complete(REQUEST).action, Malformed)
        assert model.context_tokens < 1024
        with pytest.raises(ModelError, match="exceed_context"):
            model.complete(REQUEST)


@pytest.mark.parametrize(
    ("file", "name", "kind"),
    [
        ("responses", "360M_schema0", Call),
        ("responses", "360M_tools", Malformed),
        ("responses", "trunc", Malformed),
        ("responses", "overflow", Malformed),
        ("responses", "pattern", ModelError),
        ("responses", "badschema", ModelError),
        ("responses-with-tools", "360Mfewshot", Call),
    ],
)
def test_replies_recorded_from_llama_cpp(shared, file, name, kind):
    path = shared / "data" / "llama-server" / f"{file}.json"
    recorded = json.loads(path.read_bytes())[name]
    with serving((recorded["status"], recorded["response"])) as (model, _):
        try:
            outcome = model.complete(REQUEST).action
        except ModelError as error:
            outcome = error
    assert isinstance(outcome, kind)
