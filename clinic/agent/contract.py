"""What a tool must declare, so that a model can use it rightly and the runtime can check it."""

import inspect
import re
from collections.abc import Iterator, Mapping, Sequence

from clinic.agent.schema import is_valid, types_of
from clinic.agent.tools import KEY_PARAMETER, Tool

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")
_SAYS_WHEN = re.compile(r"\b(use[ds]?|call|when|whenever|before|after|first)\b|[用时]", re.I)
_LISTS_CHOICES = re.compile(
    r"\bone of\b|\beither\b|\w ?\| ?\w|(['\"`])\w+\1,? or (['\"`])\w+\2|之一|可选值", re.I
)
_GIVES_EXAMPLES = re.compile(r"such as|e\.g\.|for example|例如", re.I)
_SYNONYMS = {
    "dataset": ("ds", "dsname", "data_set", "dataset_name", "datasetname", "dataset_id"),
    "variable": ("var", "varname", "var_name", "variable_name"),
}


def contract_problems(tools: Sequence[Tool]) -> list[str]:
    problems = [f"{tool.name}: {problem}" for tool in tools for problem in _problems(tool)]
    return problems + list(_clashes(tools))


def _problems(tool: Tool) -> Iterator[str]:
    if not _NAME.fullmatch(tool.name):
        yield "a name is up to 64 letters, digits, _ and -, as model servers require."
    if not _SAYS_WHEN.search(tool.description) or len(tool.description.encode()) < 15:
        yield 'the description must say what the tool does and when to use it ("Use it to ...").'
    if tool.schema.get("type") != "object":
        yield 'the schema must have "type": "object".'
    if tool.schema.get("additionalProperties") is not False:
        yield 'the schema must have "additionalProperties": false.'
    if not isinstance(tool.output, Mapping) or not tool.output:
        yield "it has no output schema. Give one with output=."
    if not tool.declared:
        yield 'its side_effect must be given as "read", "write" or "irreversible".'
    for name in (*tool.schema.get("required", ()), *tool.writes, *tool.prose):
        if name not in tool.parameters:
            yield f"{name!r} is not among the schema's properties."
    for name, schema in tool.parameters.items():
        for problem in _parameter_problems(name, schema if isinstance(schema, Mapping) else {}):
            yield f"parameter {name!r} {problem}"
    yield from _signature_problems(tool)


def _parameter_problems(name: str, schema: Mapping[str, object]) -> Iterator[str]:
    description = str(schema.get("description", "")).strip()
    if not description:
        yield "has no description."
    if not {"type", "enum", "const", "anyOf", "oneOf"} & set(schema):
        yield "has no type."
    closed = _LISTS_CHOICES.search(description) and not _GIVES_EXAMPLES.search(description)
    if closed and types_of(schema) == ("string",) and not {"enum", "const"} & set(schema):
        yield "lists its choices in words. Give them as an enum."
    if "enum" in schema and not schema["enum"]:
        yield "has an empty enum."
    if "default" in schema and not is_valid(schema, schema["default"]):
        yield "has a default that breaks its own schema."
    for usual, others in _SYNONYMS.items():
        if name.lower() in others:
            yield f"must be called {usual!r}: one thing has one name."


def _signature_problems(tool: Tool) -> Iterator[str]:
    signature = inspect.signature(tool.function)
    keyed = [KEY_PARAMETER] if tool.side_effect != "read" and tool.repeatable else []
    required = [name for name in tool.schema.get("required", ()) if name in tool.parameters]
    try:
        for names in (tool.parameters, required):
            signature.bind(**dict.fromkeys([*names, *keyed]))
    except TypeError as error:
        yield f"the function does not fit the schema and its required list: {error}."


def _clashes(tools: Sequence[Tool]) -> Iterator[str]:
    """One name for one thing, and so one thing for one name."""
    first: dict[str, tuple[str, tuple[str, ...]]] = {}
    for tool in tools:
        for name, schema in tool.parameters.items():
            if not (types := types_of(schema)):
                continue
            owner, usual = first.setdefault(name, (tool.name, types))
            if not set(types) & set(usual):
                yield (
                    f"{tool.name}: parameter {name!r} is of type {types[0]}, but of type "
                    f"{usual[0]} in {owner}. Give different things different names."
                )
