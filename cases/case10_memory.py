"""Memory: search with sources, zero hits said as such, a long run compacted, and the cache.

python cases/case10_memory.py
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from clinic import Agent, Budget, Config, MockLLM, ScriptedLLM, build_registry  # noqa: E402

NOTES = """\
# Visit windows
A record belongs to the visit whose target day is nearest. In a tie, the later record is used.

# 实验室单位
血糖以 mmol/L 报告。其他单位在分析之前换算。
"""


def main(folder: Path) -> None:
    (folder / "notes.md").write_text(NOTES, encoding="utf-8")
    config = Config().override("study", notes=(folder / "notes.md",))
    tools = build_registry(ROOT / "data" / "production", config)
    agent = Agent(MockLLM(), tools)

    print("1. The rules and the user's notes are searched, in English and Chinese, and cited.")
    for goal in ("What does rule AD0223 say?", "What do the notes say about visit windows?"):
        print(agent.run(goal).answer)
    for hit in tools.call("search_knowledge", {"query": "血糖的单位"}).data["hits"]:
        print(f"{hit['source']}, score {hit['score']:.2f}: {hit['text']}")

    print("\n2. A search with no hit says so. It does not offer the nearest passage.")
    print(agent.run("What do the notes say about pharmacokinetic sampling?").answer)

    print("\n3. In a long run, old steps are compacted and the prompt stops growing.")
    names = ("adsl", "adae", "adlb", "advs", "adtte")
    calls = [{"tool": "describe_dataset", "args": {"dataset": name}} for name in names]
    model = ScriptedLLM([*calls, {"answer": "{adsl.n_rows}"}])
    state = Agent(model, tools, budget=Budget(max_steps=6)).run("How large is each dataset?")
    for step, request in enumerate(model.requests, 1):
        size = sum(len(message["content"]) for message in request.messages)
        print(f"Step {step}: {len(request.facts):3} facts kept, a prompt of {size:,} characters")
    print("The first step's fact can still be cited:", state.answer.splitlines()[0])

    print("\n4. A read is cached until the data changes.")
    for what in ("The same search again", "After the notes are edited"):
        hits, misses = tools.cache.hits, tools.cache.misses
        tools.call("search_knowledge", {"query": "血糖的单位"})
        print(f"{what}: {tools.cache.hits - hits} hit, {tools.cache.misses - misses} miss")
        (folder / "notes.md").write_text(NOTES + "\nSodium is in mmol/L.\n", encoding="utf-8")


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="backslashreplace")  # Not every console can show Chinese.
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
