"""What clinic stores and reads back, and what models and clients send it."""

import json
from dataclasses import replace
from pathlib import Path

from clinic.agent.actions import parse_action
from clinic.agent.audit import AuditLog
from clinic.agent.loop import Agent
from clinic.agent.models import ScriptedLLM
from clinic.agent.plan import Plan, Task
from clinic.agent.registry import ToolRegistry
from clinic.agent.retry import ErrorKind
from clinic.agent.state import AgentState
from clinic.agent.tools import ToolResult
from clinic.cli import BAD_INPUT, main
from clinic.config import Config
from clinic.errors import ClinicError
from clinic.qc.independence.evidence import Evidence
from clinic.qc.independence.guard import IndependenceGuard
from clinic.qc.overview import Overview
from clinic.report.study import headline, item_lines
from clinic.report.study_files import findings_csv, junit
from clinic.results import Verdict
from clinic.serve.calls import Caller
from clinic.serve.mcp import INTERNAL_ERROR, McpServer
from clinic.study.acceptances import read_acceptances
from clinic.study.demo import make_study
from clinic.study.evidence import load
from clinic.toolbox.build import build_agent
from evals.fuzz import mutations, seeds
from evals.fuzz.harness import Trial
from evals.fuzz.seeds import save, small_study
from tests.writers import write_csv

_GOAL = "How many rows are there?"


def model_reply() -> Trial:
    files = [save(f"{number}.json", text) for number, text in enumerate(seeds.MODEL_REPLIES)]

    def read(path: Path) -> None:
        text = path.read_bytes().decode("utf-8", "replace")
        parse_action(text)
        Agent(ScriptedLLM([text, *seeds.MODEL_REPLIES[:2]]), _registry()).run(_GOAL).save("s.json")

    return Trial(files, read, mutations.damage_json)


def agent_state() -> Trial:
    """Each state that a run passes through, damaged and then resumed."""
    files: list[Path] = []

    def agent() -> Agent:
        call, answer, plan = seeds.MODEL_REPLIES
        return Agent(ScriptedLLM([plan, call.replace("adsl", "adae"), answer]), _registry())

    def keep(state: AgentState) -> None:
        files.append(Path(f"{len(files)}.json"))
        state.save(files[-1])

    def read(path: Path) -> None:
        state = AgentState.load(path)
        agent().run(state.goal, state=state, save="resumed.json")

    agent().run(_GOAL, state=AgentState(_GOAL, rid="run"), save=keep)
    return Trial(files, read, mutations.damage_json)


def saved_run() -> Trial:
    """What `clinic ask` leaves, through each command that reads it again."""
    small_study()
    ask = ["ask", "Check adsl", "--data", "production", "--state", "run.json"]
    AgentState(rid="run").save("run.json")
    main([*ask, "--max-steps", "1"])
    files = [Path("run.json"), Path("clinic-out/audit.jsonl"), Path("clinic-out/audit.head")]
    clean = {path: path.read_bytes() for path in files}

    def read(path: Path) -> None:
        try:
            codes = [main([command, "run.json"]) for command in ("trace", "approve")]
            codes.append(main([*ask, "--html", "run.html"]))
        finally:
            for file, data in clean.items():
                file.write_bytes(data)
        if codes[-1] == BAD_INPUT:
            raise ClinicError("the run is not resumed")

    return Trial(files, read, mutations.damage_json)


def plan() -> Trial:
    def read(path: Path) -> None:
        loaded = Plan.load(path)
        if not loaded.compile(_registry()):
            loaded.run(_registry()).summary()

    tasks = [
        Task("a", "count", {"dataset": "adsl"}),
        Task("b", "count", {"dataset": "$a.name"}, ("a",)),
    ]
    made = Plan(tasks, rid="run")
    made.save("new.json")
    made.run(_registry(), save="done.json")
    return Trial([Path("new.json"), Path("done.json")], read, mutations.damage_json)


def audit_log() -> Trial:
    log = AuditLog("audit.jsonl", clock=lambda: 0)
    for step in range(3):
        log.append("tool_call", "run", step_index=step, tool_name="count", tool_args={"a": "é"})
    clean = log.path.read_bytes()

    def read(path: Path) -> None:
        # An append that was cut short leaves bytes after the last record, and is no tampering.
        is_intact = log.path.read_bytes().startswith(clean)
        assert is_intact or log.verify().verdict is not Verdict.PASS, "a changed log verifies"
        log.verify()
        list(log.records())

    return Trial([log.path, Path("audit.head")], read, mutations.damage_json)


def question() -> Trial:
    """The built-in model parses questions itself."""
    small_study()
    agent = build_agent("production", Config().override("study", against=Path("qc")))

    def read(path: Path) -> None:
        state = agent.run(path.read_bytes().decode("utf-8", "surrogateescape"))
        bugs = [step.result.error for step in state.steps if step.result.kind is ErrorKind.BUG]
        assert not bugs, bugs[0]

    files = [save(f"{number}.txt", text) for number, text in enumerate(seeds.QUESTIONS)]
    return Trial(files, read, mutations.damage_text)


def mcp_message() -> Trial:
    registry = _registry()
    server = McpServer(Caller(registry, AuditLog("audit.jsonl"), 5), registry)

    def read(path: Path) -> None:
        reply = server.answer(path.read_bytes()) or {}
        assert reply.get("error", {}).get("code") != INTERNAL_ERROR, reply["error"]["message"]
        json.dumps(reply, allow_nan=False)

    files = [save(f"{number}.json", text) for number, text in enumerate(seeds.MCP_MESSAGES)]
    return Trial(files, read, mutations.damage_json)


def evidence() -> Trial:
    """A changed file of the output folder must never verify."""
    out = _reviewed_study()
    files = [out / "evidence.json", out / "audit.jsonl", *sorted(out.glob("results/*.json"))]
    clean = {path: path.read_bytes() for path in files}

    def read(path: Path) -> None:
        data = path.read_bytes()
        is_intact = data.startswith(clean[path]) if path.suffix == ".jsonl" else data == clean[path]
        verifies = main(["verify"]) == 0
        assert is_intact or not verifies, "changed evidence verifies"
        main(["status"])
        main(["accept"])
        if not verifies:
            raise ClinicError("the evidence does not verify")

    return Trial(files, read, mutations.damage_json)


def overview() -> Trial:
    """The stored results without the hashes that guard them, so that damage gets further."""

    def read(path: Path) -> None:
        stored = load(Overview, path)
        for render in (headline, findings_csv, junit):
            render(stored)
        for item in stored.items:
            item_lines(stored, item)

    return Trial([_reviewed_study() / "evidence.json"], read, mutations.damage_json)


def acceptances() -> Trial:
    out = _reviewed_study()
    stored = load(Overview, out / "evidence.json")

    def read(path: Path) -> None:
        junit(replace(stored, acceptances=read_acceptances(path)))

    return Trial([out / "acceptances.toml"], read, mutations.damage_toml)


def pair_evidence() -> Trial:
    guard = IndependenceGuard()
    guard.record_write("production", "adsl.csv")
    guard.record_read("qc", "adsl.csv")
    clean = Evidence({"production": "00"}, ("dm.csv",), guard.assess())
    clean.save(Path("adsl.json"))

    def read(path: Path) -> None:
        assert Evidence.load(path) == clean, "changed evidence loads"

    return Trial([Path("adsl.json")], read, mutations.damage_json)


def _reviewed_study() -> Path:
    """The output folder of a QC run that has one acceptance."""
    study = make_study(12)
    for side, datasets in (("production", study.production), ("qc", study.qc)):
        Path(side).mkdir()
        write_csv(next(iter(datasets.values())), f"{side}/adsl.csv")
    main(["qc", "production", "--against", "qc"])
    out = Path("clinic-out")
    item, issue = load(Overview, out / "evidence.json").ranked()[0]
    main(["accept", item.id_of(issue), "--by", "NAME", "--reason", "Known."])
    return out


def _registry() -> ToolRegistry:
    registry = ToolRegistry()
    dataset = {"type": "string", "description": "The dataset's name."}
    schema = {
        "type": "object",
        "properties": {"dataset": dataset},
        "required": ["dataset"],
        "additionalProperties": False,
    }

    @registry.tool("count", "Count the rows of a dataset.", schema)
    def count(dataset: str) -> ToolResult:
        return ToolResult.success({"name": dataset}, facts={f"{dataset}.n_rows": 254})

    return registry
