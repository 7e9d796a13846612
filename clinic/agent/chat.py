"""A model behind an OpenAI-compatible server: llama.cpp, Ollama or vLLM."""

import json
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from clinic.agent.actions import FORMS, Action, Answer, Malformed, parse_action
from clinic.agent.http import HttpClient, HttpError
from clinic.agent.models import ModelError, Reply, Request
from clinic.agent.retry import ErrorKind
from clinic.agent.schema import Schema
from clinic.agent.tools import Tool
from clinic.errors import ClinicError
from clinic.results import Json
from clinic.settings.model import ModelSettings

#: The room for a prompt where the server does not state it. Ollama cuts a longer one in silence.
DEFAULT_CONTEXT_TOKENS = 3_000
MAX_CONTEXT_TOKENS = 16_000
MIN_CONTEXT_TOKENS = 700

_OVERFLOW = "exceed_context_size_error|exceeds the available context|maximum context length"


@dataclass(frozen=True)
class _Server:
    model: str
    native: bool


class ChatModel:
    """Connects first when it is asked for a reply."""

    def __init__(
        self, settings: ModelSettings, sleep: Callable[[float], object] = time.sleep
    ) -> None:
        if settings.url is None:
            raise ClinicError("no model is set. Give its address with --model-url.")
        self.name = settings.name or f"the model at {urlsplit(settings.url).netloc}"
        self.remote = settings.remote
        self.context_tokens = DEFAULT_CONTEXT_TOKENS
        self._settings = settings
        self._server: _Server | None = None
        # People paste the server's root, its /v1 or the whole endpoint.
        parts = urlsplit(settings.url)
        path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self._prefix = "v1/" if path.endswith("/v1") else ""
        self._client = HttpClient(
            parts._replace(path=path.removesuffix("/v1"), fragment="").geturl(),
            token=settings.api_key,
            timeout=settings.timeout_seconds,
            allow_remote=settings.allow_remote,
            sleep=sleep,
        )

    def complete(self, request: Request) -> Reply:
        deadline = time.monotonic() + min(request.timeout, self._settings.timeout_seconds)
        try:
            self._server = self._server or self._discover(deadline)
            response = self._client.request(
                "POST",
                f"{self._prefix}chat/completions",
                self._body(request, self._server),
                repeatable=True,  # A completion changes nothing on the server.
                within=deadline - time.monotonic(),
            )
            return _reply(response.json(), self._server.native)
        except ClinicError as error:
            if re.search(_OVERFLOW, str(error)) and self.context_tokens > MIN_CONTEXT_TOKENS:
                self.context_tokens = max(self.context_tokens // 2, MIN_CONTEXT_TOKENS)
                return Reply(Malformed("the prompt was too long for the model, and is now shorter"))
            raise ModelError(str(error)) from None

    def problem(self, seconds: float = 1.0) -> str | None:
        """Why the model could not reply now, if it could not. It spends no tokens."""
        try:
            self._model_name(time.monotonic() + seconds)
        except ClinicError as error:
            return str(error)
        return None

    def _discover(self, deadline: float) -> _Server:
        model = self._model_name(deadline)
        props = self._optional("props", deadline)  # Only llama.cpp has it.
        room = _at(props, "default_generation_settings", "n_ctx")
        if isinstance(room, int) and room > 0:
            # The runtime only estimates tokens, so a quarter is kept in hand.
            free = (room - self._settings.max_reply_tokens) * 3 // 4
            self.context_tokens = max(min(free, MAX_CONTEXT_TOKENS), MIN_CONTEXT_TOKENS)
        supported = _at(props, "chat_template_caps", "supports_tools")
        wanted = self._settings.tool_calls
        if wanted == "native" and supported is False:
            raise ModelError(
                "this model's chat template has no tool calls, so the server would drop the tools "
                'in silence. Set tool_calls = "json" under [model].'
            )
        return _Server(model, wanted == "native" or (wanted == "auto" and supported is True))

    def _model_name(self, deadline: float) -> str:
        listed = _at(self._optional(f"{self._prefix}models", deadline), "data")
        names = [str(_at(model, "id")) for model in listed] if isinstance(listed, list) else []
        if self._settings.name:
            return self._settings.name
        if len(names) > 1:
            raise ModelError(f"set name under [model] to one of: {', '.join(names[:20])}.")
        return names[0] if names else "default"

    def _optional(self, path: str, deadline: float) -> object:
        """The JSON at a path that a working server need not have."""
        try:
            return self._client.request("GET", path, within=deadline - time.monotonic()).json()
        except HttpError as error:
            if error.kind in (ErrorKind.TRANSIENT, ErrorKind.RATE_LIMITED):
                raise
            return None

    def _body(self, request: Request, server: _Server) -> Json:
        body: Json = {
            "model": server.model,
            "messages": [dict(message) for message in request.messages],
            "temperature": 0,
            "max_tokens": max(1, min(request.max_tokens, self._settings.max_reply_tokens)),
        }
        if server.native and request.tools:
            return body | {"tools": [_function(tool) for tool in request.tools]}
        forms = [*map(_call_form, request.tools), _shape(FORMS["answer"]), _shape(FORMS["plan"])]
        schema = {"name": "action", "strict": True, "schema": {"oneOf": forms}}
        return body | {"response_format": {"type": "json_schema", "json_schema": schema}}


def _shape(schema: Schema, described: bool = False) -> Json:
    """A schema's structure, without its limits on values, which the registry checks afterwards.

    A server forces the reply to fit. Under `enum: [adsl, adae]`, a question on ADLB would silently
    become one on ADSL; and llama.cpp fails on some patterns.
    """
    if isinstance(schema, bool):
        return {}
    shape = {key: schema[key] for key in ("type", "required") if key in schema}
    if "properties" in schema:
        members = schema["properties"].items()
        shape["properties"] = {name: _shape(member, described) for name, member in members}
        shape["additionalProperties"] = False
    if "items" in schema:
        shape["items"] = _shape(schema["items"], described)
    choices = f"One of: {', '.join(map(str, schema['enum']))}." if "enum" in schema else ""
    if described and (words := f"{schema.get('description', '')} {choices}".strip()):
        shape["description"] = words
    return shape


def _call_form(tool: Tool) -> Json:
    return {
        "type": "object",
        "properties": {"tool": {"const": tool.name}, "args": _shape(tool.schema)},
        "required": ["tool", "args"],
        "additionalProperties": False,
    }


def _function(tool: Tool) -> Json:
    parameters = _shape(tool.schema, described=True)
    function = {"name": tool.name, "description": tool.description, "parameters": parameters}
    return {"type": "function", "function": function}


def _reply(data: object, native: bool) -> Reply:
    choice = _at(data, "choices", 0)
    if not isinstance(_at(choice, "message"), Mapping):
        raise ModelError("the server's reply is not a chat completion. Check the model's address.")
    tokens = _at(data, "usage", "total_tokens")
    return Reply(_action(choice, native), tokens if type(tokens) is int and tokens > 0 else 0)


def _action(choice: Json, native: bool) -> Action:
    if choice.get("finish_reason") == "length":
        return Malformed("it was cut off at the length limit, so make it shorter")
    if function := _at(choice, "message", "tool_calls", 0, "function"):
        # Of several calls the first is taken: each step is budgeted, logged and saved alone.
        arguments = _at(function, "arguments") or {}
        try:
            args = json.loads(arguments) if isinstance(arguments, str) else arguments
        except (ValueError, RecursionError):
            return Malformed("the arguments are not valid JSON")
        return parse_action({"tool": _at(function, "name"), "args": args})
    content = _at(choice, "message", "content")
    text = content.rpartition("</think>")[2].strip() if isinstance(content, str) else ""
    if native and text and not re.match(r'(```(json)?\s*)?\{\s*"', text):
        return parse_action(Answer(text))
    return parse_action(text)


def _at(data: Any, *path: str | int) -> Any:
    """What lies at a path in JSON of unknown shape, or None."""
    try:
        for step in path:
            data = data[step]
    except (LookupError, TypeError):
        return None
    return data
