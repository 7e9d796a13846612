"""Everything that can be known to be wrong with a plan before any of it runs."""

import math
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

from clinic.agent.actions import Call
from clinic.agent.registry import ToolRegistry
from clinic.agent.schema import Schema, plain_problem, types_of, violations
from clinic.agent.tasks import Reference, Task, as_reference, resolved
from clinic.agent.tools import SideEffect
from clinic.errors import ClinicError, unknown_name

# Taken to name the file that a tool writes, where the tool does not say.
_FILE_PARAMETERS = ("out", "output", "out_path", "output_path", "path", "file", "filename")


def plan_problems(tasks: Sequence[Task], registry: ToolRegistry) -> list[str]:
    by_id = {task.id: task for task in tasks}
    repeated = (name for name, n in Counter(task.id for task in tasks).items() if n > 1)
    problems = [f"duplicate id {name!r}: give each task its own." for name in repeated]
    for task in tasks:
        problems += (f"task {task.id}: {problem}" for problem in _problems(task, by_id, registry))
    return list(dict.fromkeys([*problems, *_cycles(tasks), *_shared_files(tasks, registry)]))


def target_of(call: Call, registry: ToolRegistry) -> str | None:
    """What a call changes: its file, or failing that the call itself. None if it only reads."""
    if call.tool not in registry or registry[call.tool].side_effect is SideEffect.READ:
        return None
    args = registry.with_defaults(call.tool, call.args)
    names = registry[call.tool].writes or [name for name in _FILE_PARAMETERS if name in args][:1]
    if not names or not all(name in args for name in names):
        return registry.identity(call.tool, call.args)
    # On Windows and macOS, A.txt and a.txt are one file.
    return os.path.abspath(os.path.join(*(str(args[name]) for name in names))).casefold()


def _problems(task: Task, by_id: Mapping[str, Task], registry: ToolRegistry) -> Iterator[str]:
    if task.timeout is not None and not 0 < task.timeout < math.inf:
        yield "the timeout must be a number of seconds over zero, or None."
    for name in task.needs:
        if name not in by_id:
            yield f"missing dependency: {unknown_name('task', name, by_id)}"
    for call in task.calls:
        if call.tool not in registry:
            yield f"unknown tool: {unknown_name('tool', call.tool, (t.name for t in registry))}"
        elif problem := plain_problem(call.args):
            yield f"the arguments are not plain JSON: {problem}."
        else:
            yield from _argument_problems(registry[call.tool].schema, call.args, by_id, registry)


def _argument_problems(
    schema: Schema, args: Any, by_id: Mapping[str, Task], registry: ToolRegistry
) -> Iterator[str]:
    uses = list(_uses(schema, args, ""))
    # Whatever holds a reference is checked in full when the task runs.
    open_paths = {path for path, _, _ in uses}
    for broken in violations(schema, resolved(args, str)):
        if broken.path not in open_paths:
            yield str(broken)
    for path, reference, wanted in uses:
        source = by_id.get(reference.task)
        for call in source.calls if source else ():
            if call.tool not in registry:
                continue
            try:
                given = _field_schema(registry[call.tool].output or True, reference, call.tool)
            except ClinicError as error:
                yield str(error)
                continue
            if not _fits(given, wanted):
                yield (
                    f"type mismatch: {path} takes {_type_name(wanted)}, "
                    f"but {reference} is {_type_name(given)}."
                )


def _uses(schema: Schema, value: Any, path: str) -> Iterator[tuple[str, Reference, Schema]]:
    """Each reference in a value, with its place and the schema that holds there."""
    rules = schema if isinstance(schema, Mapping) else {}
    if isinstance(value, Mapping):
        for name, item in value.items():
            part = rules.get("properties", {}).get(name, rules.get("additionalProperties", True))
            yield from _uses(part, item, f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _uses(rules.get("items", True), item, f"{path}[{index}]")
    elif reference := as_reference(value):
        yield path, reference, schema


def _field_schema(schema: Schema, reference: Reference, tool: str) -> Schema:
    for name in reference.fields:
        if isinstance(schema, bool):
            return True
        known, others = schema.get("properties", {}), schema.get("additionalProperties")
        if "array" in types_of(schema) and name.isdecimal():
            schema = schema.get("items", True)
        elif name in known:
            schema = known[name]
        elif others:
            schema = others
        elif known or others is False or "object" not in (types_of(schema) or ["object"]):
            raise unknown_name("field", name, known, f"{reference}, in the output of {tool}")
        else:
            return True
    return schema


def _fits(given: Schema, wanted: Schema) -> bool:
    """False only where no value could be of both types."""
    if isinstance(given, bool) or isinstance(wanted, bool):
        return True
    has, takes = set(types_of(given)), set(types_of(wanted))
    common = has & (takes | {"integer"} if "number" in takes else takes)
    if common == {"array"}:
        return _fits(given.get("items", True), wanted.get("items", True))
    return bool(common) or not has or not takes


def _type_name(schema: Schema) -> str:
    items = schema.get("items", True) if isinstance(schema, Mapping) else True
    return " or ".join(types_of(schema)) + (f" of {_type_name(items)}" if types_of(items) else "")


def _cycles(tasks: Sequence[Task]) -> Iterator[str]:
    graph = {task.id: list(task.needs) for task in tasks}
    while True:
        try:
            return TopologicalSorter(graph).prepare()
        except CycleError as error:
            cycle = error.args[1]
        yield f"cycle: {' -> '.join(cycle)}. Remove one of these dependencies."
        graph[cycle[1]].remove(cycle[0])


def _shared_files(tasks: Sequence[Task], registry: ToolRegistry) -> Iterator[str]:
    writers: dict[str, str] = {}
    for task in tasks:
        for call in task.calls:
            if not isinstance(call.args, Mapping) or plain_problem(call.args):
                continue
            target = target_of(call, registry)
            if target and (first := writers.setdefault(target, task.id)) != task.id:
                what = os.path.basename(target) if os.path.isabs(target) else "the same thing"
                yield f"two writers: tasks {first} and {task.id} both write {what}."
