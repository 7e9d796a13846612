"""Plans: compiled before they run, honest about partial failure, and patient with people.

python cases/case08_planner.py
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from clinic import Config, Plan, Task, build_registry  # noqa: E402


def main(folder: Path) -> None:
    tools = build_registry(ROOT / "data" / "production", Config().override("study", out=folder))

    print("1. Every problem of a plan is found before any of it runs.")
    unsound = Plan(
        [
            Task("size", "describe_dataset", {"dataset": "adsl"}, depends_on=("check",)),
            Task("check", "run_qc_checks", {"dataset": "$size.n_rows"}),
            Task("ages", "summary_stats", {"dataset": "adsl"}),
        ]
    )
    print(*unsound.compile(tools), sep="\n")

    print("\n2. Independent tasks run in parallel. A failure skips only what needs it.")
    query = {"dataset": "$flag.dataset", "variable": "EFFFL", "text": "One flag is in lower case."}
    plan = Plan(
        [
            Task("size", "describe_dataset", {"dataset": "adae"}),
            Task("ages", "summary_statistics", {"dataset": "adsl", "variable": "AGE"}),
            Task("flag", "frequencies", {"dataset": "adsl", "variable": "EFFL"}),
            Task("query", "add_query", query),
        ]
    )
    plan.run(tools)
    for task in plan.tasks:
        print(f"{task.id:6}{task.status:8}{(task.result and task.result.error) or ''}".strip())
    print(plan.summary())

    print("\n3. Once mended, only the failed task and what it blocked run again.")
    plan["flag"].args["variable"] = "EFFFL"
    plan.rerun_failed(tools, save=folder / "plan.json", on_task=lambda t: print("Ran:", t.id))
    print(plan.summary())

    print("\n4. An irreversible task waits for a person, however often the plan is resumed.")
    plan = Plan.load(folder / "plan.json").run(tools)
    print("Waiting:", plan.waiting[0].tool, plan.waiting[0].args)
    plan.approve("the lead programmer")
    print("Approved:", plan.run(tools).summary())

    plan.run(tools)
    n_queries = len((folder / "queries.csv").read_text("utf-8-sig").splitlines()) - 1
    print("Queries in the log after one more run:", n_queries)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
