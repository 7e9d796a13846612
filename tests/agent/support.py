"""A small registry for the runtime's tests. Its tools are at module level, so that they pickle."""

import os
from pathlib import Path

from clinic.agent.facts import Fact
from clinic.agent.loop import Agent
from clinic.agent.models import ScriptedLLM
from clinic.agent.registry import ToolRegistry
from clinic.agent.tools import ToolResult

ROWS = {"adsl": 254, "adae": 1191}
MEANS = {"Placebo": 75.2093, "Drug 54 mg": 74.381}
DATASET = {"type": "string", "enum": list(ROWS), "description": "Its name."}
TEXT = {"type": "string", "description": "Any text."}
NUMBER = {"type": "number", "description": "Any number."}
ANY = {"type": "object"}
VERDICT = ANY | {"properties": {"verdict": {"enum": ["pass", "fail", "incomplete"]}}}


def params(**properties):
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def describe(dataset):
    return ToolResult.success({"dataset": dataset, "n_rows": ROWS[dataset]})


def means(dataset):
    facts = [
        Fact(f"age.{arm}", mean, f"Mean AGE, {arm}", f"{mean:.1f}", {"variable": "AGE", "ARM": arm})
        for arm, mean in MEANS.items()
    ]
    return ToolResult.success(MEANS, facts)


def check(dataset):
    return ToolResult.success({}, [Fact(f"{dataset}.verdict", "fail", "Verdict", essential=True)])


def double(n):
    return {"n": n * 2, "pid": os.getpid()}


def broken():
    raise ZeroDivisionError("oops")


def append(path, text, idempotency_key):
    log = Path(path)
    if not log.exists() or idempotency_key not in log.read_text("utf-8"):
        with log.open("a", encoding="utf-8") as stream:
            stream.write(f"{idempotency_key} {text}\n")
    return {"path": path}


def add(registry, function, schema=None, name=None, **options):
    options = {"output": ANY, "side_effect": "read", **options}
    name = name or function.__name__
    registry.tool(name, f"Use it to {name} things.", schema, **options)(function)


def registry(**options):
    reg = ToolRegistry(sleep=abs, **options)
    add(reg, describe, params(dataset=DATASET), output=params(dataset=TEXT, n_rows=NUMBER))
    add(reg, means, params(dataset=DATASET))
    add(reg, check, params(dataset=DATASET))
    add(reg, double, params(n=NUMBER), output=params(n=NUMBER, pid=NUMBER))
    add(reg, broken)
    add(reg, append, params(path=TEXT, text=TEXT), "save", side_effect="write")
    add(reg, append, params(path=TEXT, text=TEXT), "query", side_effect="irreversible")
    return reg


def call(tool, **args):
    return {"tool": tool, "args": args}


def say(text):
    return {"answer": text}


def ask(*replies, goal="Tell me about the study", reg=None, **options):
    return Agent(ScriptedLLM(replies), reg or registry(), **options).run(goal)


def lines_of(path):
    path = Path(path)
    return path.read_text("utf-8").splitlines() if path.exists() else []


DESCRIBE = call("describe", dataset="adsl")
ROWS_ANSWER = say("ADSL has {adsl.n_rows} rows.")
