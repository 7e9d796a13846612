"""The QC agent: its loop, its budgets, a resumed run, and a model that invents a figure.

python cases/case07_qc_agent.py
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from clinic import Agent, AgentState, Budget, MockLLM, ScriptedLLM, build_registry  # noqa: E402

GOAL = "What data quality problems does adsl have?"


def main(folder: Path) -> None:
    tools = build_registry(ROOT / "data" / "production")

    print("1. The loop: the model chooses tools, and the runtime fills in their values.")
    whole = Agent(MockLLM(), tools).run(GOAL)
    print("Calls:", ", ".join(step.tool for step in whole.steps))
    print(whole.answer)

    print("\n2. Each budget is checked before it is spent, and a spent one raises nothing.")
    for budget in (Budget(max_steps=1), Budget(max_tokens=100), Budget(max_seconds=0)):
        state = Agent(MockLLM(), tools, budget=budget).run(GOAL)
        print(f"{state.status}, stopped by {state.stopped_by}, with {len(state.facts)} facts")

    print("\n3. A resumed run keeps what it spent, and repeats nothing.")
    saved = folder / "run.json"
    Agent(MockLLM(), tools, budget=Budget(max_steps=1)).run(GOAL, save=saved)
    state = Agent(MockLLM(), tools).run(GOAL, state=AgentState.load(saved))
    print("Calls in both sittings:", ", ".join(step.tool for step in state.steps))
    print("The same answer:", state.answer == whole.answer)

    print("\n4. A misspelt dataset gets no number.")
    print(Agent(MockLLM(), tools).run("How many rows does adls have?").answer)

    print("\n5. A figure that no tool gave is sent back once, and then withheld.")
    careless = ScriptedLLM([{"answer": "ADSL has 260 rows."}] * 2)
    print(Agent(careless, tools).run("How many rows does adsl have?").answer)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
