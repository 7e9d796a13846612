"""The service's OpenAPI document, made from its routes and the registry's own schemas."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import clinic
from clinic.agent.schema import Schema
from clinic.agent.tools import SideEffect, Tool
from clinic.results import Json
from clinic.serve.calls import ERROR_SCHEMA
from clinic.serve.web import JSON, Reply

_TEXT = {"type": "string"}


@dataclass(frozen=True)
class Route:
    method: str
    #: At most one part is in braces.
    path: str
    handler: Callable[..., Reply]
    summary: str
    returns: Schema
    #: None takes no body.
    body: Schema | None = None
    statuses: tuple[int, ...] = (200,)
    content_type: str = JSON
    keyed: bool = False


def record(**properties: object) -> Json:
    """The schema of a reply that has all these keys. Later releases may add others."""
    return {"type": "object", "properties": properties, "required": list(properties)}


def document(routes: Iterable[Route], tools: Iterable[Tool]) -> Json:
    paths: Json = {}
    for route in routes:
        if "{tool}" not in route.path:
            operation = _operation(route, route.handler.__name__.lstrip("_"))
            paths.setdefault(route.path, {})[route.method.lower()] = operation
            continue
        for tool in tools:
            returns = record(tool=_TEXT, data=tool.output or {}, data_version=_TEXT, rid=_TEXT)
            summary = tool.description
            if tool.side_effect is SideEffect.IRREVERSIBLE:
                summary += " Refused here: ask for it in a job, which waits for approval."
            path = route.path.replace("{tool}", tool.name)
            own = Route("POST", path, route.handler, summary, returns, tool.schema, keyed=True)
            paths[path] = {"post": _operation(own, tool.name) | {"x-side-effect": tool.side_effect}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "clinic", "version": clinic.__version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": {"Error": ERROR_SCHEMA},
        },
    }


def _operation(route: Route, name: str) -> Json:
    parameters = [
        {"name": part, "in": "path", "required": True, "schema": _TEXT}
        for part in re.findall(r"\{(\w+)\}", route.path)
    ]
    if route.keyed:
        parameters.append({"name": "Idempotency-Key", "in": "header", "schema": _TEXT})
    success = {route.content_type.partition(";")[0]: {"schema": route.returns}}
    failure = {JSON: {"schema": {"$ref": "#/components/schemas/Error"}}}
    responses = {
        **{
            str(code): {"description": "The result.", "content": success} for code in route.statuses
        },
        "default": {"description": "A failure. 429 and 503 carry Retry-After.", "content": failure},
    }
    operation: Json = {
        "operationId": name,
        "summary": route.summary,
        "parameters": parameters,
        "responses": responses,
    }
    if route.body is not None:
        operation["requestBody"] = {"content": {JSON: {"schema": route.body}}}
    return operation
