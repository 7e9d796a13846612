"""Tool contracts: what a tool must declare, and what each kind of failure gets.

python cases/case09_tool_contracts.py
"""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from clinic import ToolRegistry, ToolResult, read_dataset  # noqa: E402

#: A name is looked up here. No path is ever built from what a model says.
CATALOG = {name: ROOT / "data" / "production" / f"{name}.csv" for name in ("adae", "adsl")}

SCHEMA = {
    "type": "object",
    "properties": {"dataset": {"type": "string", "enum": [*CATALOG], "description": "Its name."}},
    "required": ["dataset"],
    "additionalProperties": False,
}
SHAPE = {"type": "object", "properties": {"n_rows": {"type": "integer"}}, "required": ["n_rows"]}

waits: list[float] = []
outages = [ConnectionError("the archive is busy")] * 2
tools = ToolRegistry(sleep=waits.append, rand=lambda: 0.5)


@tools.tool("count", "Count rows; use it for sizes.", SCHEMA, output=SHAPE, side_effect="read")
def count(dataset: str) -> ToolResult:
    return ToolResult.success({"n_rows": read_dataset(CATALOG[dataset]).n_rows})


@tools.tool("archived", "Use it for the archived size.", SCHEMA, output=SHAPE, side_effect="read")
def archived(dataset: str) -> ToolResult:
    if outages:
        raise outages.pop()
    return count(dataset)


@tools.tool("guess", "Use it for a rough size.", SCHEMA, output=SHAPE, side_effect="read")
def guess(dataset: str) -> ToolResult:
    return ToolResult.success({"n_rows": "a few hundred"})


@tools.tool("lock", "Use it to lock a dataset.", SCHEMA, output=SHAPE, side_effect="irreversible")
def lock(dataset: str) -> ToolResult:
    return count(dataset)


def show(name: str, **args: object) -> None:
    waits.clear()
    result = tools.call(name, args)
    print(f"{name}({args})")
    print("  ", result.data if result.ok else f"{result.kind}: {result.error}")
    if result.options:
        print("   Options:", result.options)
    if waits:
        print("   Retried after:", waits)


def main() -> None:
    print("1. A sound registry has no breach:", tools.validate())
    print("A careless tool has many:")
    careless = ToolRegistry()
    careless.tool("rows", "Rows.", {"properties": {"ds": {"type": "string"}}})(lambda ds: 0)
    print(*careless.validate(), sep="\n")

    print("\n2. A call never raises. A mistake is not retried, and comes back with the options.")
    show("count", dataset="adsl")
    show("count", dataset="adls")
    show("count", dataset="adsl", where="AGE > 65")

    print("\n3. A passing fault is retried, with a growing wait.")
    show("archived", dataset="adae")

    print("\n4. A result that breaks its schema is a bug, and is never passed on.")
    show("guess", dataset="adsl")

    print("\n5. What cannot be undone needs a person.")
    show("lock", dataset="adsl")


if __name__ == "__main__":
    main()
