"""Each parser, with the code that next uses what it read. A failed `assert` is a fault too."""

import json
import math
from itertools import product
from pathlib import Path
from typing import Any

from clinic.agent.actions import parse_action
from clinic.agent.audit import AuditLog
from clinic.agent.loop import Agent
from clinic.agent.models import ScriptedLLM
from clinic.agent.plan import Plan, Task
from clinic.agent.registry import ToolRegistry
from clinic.agent.state import AgentState
from clinic.agent.tools import ToolResult
from clinic.config import Config
from clinic.datasets.catalog import Catalog
from clinic.datasets.readers import read_dataset
from clinic.datasets.spec import read_spec
from clinic.expr import compile_expression
from clinic.qc.describe import describe
from clinic.qc.logs.check import check_logs
from clinic.qc.spec import check_spec
from clinic.qc.tables.check import check_table, make_table
from clinic.qc.tables.compare import compare_rtf
from clinic.qc.tables.shell import BUILT_IN
from clinic.report import describe as describe_report
from clinic.report import logs as logs_report
from clinic.report import table as table_report
from clinic.results import Verdict
from clinic.settings.logs import LogSettings
from clinic.settings.read import ReadSettings
from clinic.settings.tables import TableSettings
from clinic.study.demo import make_study
from clinic.study.demo.table import demographics_rtf
from evals.fuzz import mutations, seeds
from evals.fuzz.harness import ROOT, Target, Trial
from tests.sas7bdat_writer import write_sas7bdat
from tests.spec_writers import define_text, spec_sheets, workbook_parts, zipped
from tests.writers import write_csv, write_json, write_xpt


def xpt() -> Trial:
    one, other = (write_xpt(d, f"{d.name}.xpt") for d in (seeds.subjects(), seeds.vital_signs()))
    library = _file("library.xpt", one.read_bytes() + other.read_bytes()[240:])
    later = _file("v8.xpt", seeds.as_version_8(one.read_bytes()))
    return Trial([one, other, library, later], _read_dataset, mutations.damage_bytes)


def sas7bdat() -> Trial:
    layouts = product((None, "rle", "rdc"), (4, 8), "<>")
    files = [
        write_sas7bdat(
            seeds.subjects().take([0, 1, 2, 3] * 5),
            f"{number}.sas7bdat",
            compression=compression,
            word=word,
            order=order,
            page_size=2048,
            deleted={2, 17},
            moved={1},
            amended=number % 3 == 0,
        )
        for number, (compression, word, order) in enumerate(layouts)
    ]
    return Trial(files, _read_dataset, mutations.damage_bytes)


def dataset_json() -> Trial:
    files = [write_json(seeds.subjects(), f"adsl.{suffix}") for suffix in ("json", "ndjson")]
    return Trial(files, _read_dataset, mutations.damage_json)


def dsjc() -> Trial:
    return Trial([write_json(seeds.subjects(), "adsl.dsjc")], _read_dataset, mutations.damage_gzip)


def csv() -> Trial:
    files = [write_csv(seeds.subjects(), "adsl.csv")]
    files += [_file(name, text) for name, text in seeds.CSV_FILES.items()]
    return Trial(files, _read_dataset, mutations.damage_text)


def define() -> Trial:
    files = [_file(f"{version}.xml", define_text(version)) for version in ("1.0", "2.0", "2.1")]
    return Trial(files, _read_spec, mutations.damage_markup)


def xlsx() -> Trial:
    books = (zipped(workbook_parts(spec_sheets(), inline)) for inline in (False, True))
    files = [_file(f"{number}.xlsx", book) for number, book in enumerate(books)]
    return Trial(files, _read_spec, mutations.damage_archive)


def rtf() -> Trial:
    clean = _file("clean.rtf", seeds.RTF)

    def read(path: Path) -> None:
        compare_rtf(clean, path)
        _render(table_report, check_table(TableSettings(path), None))

    return Trial([_file("table.rtf", seeds.RTF)], read, mutations.damage_text)


def rtf_checked() -> Trial:
    """A table against the data, so that damaged figures and labels reach the checks."""
    catalog = _small_study()

    def read(path: Path) -> None:
        _render(table_report, check_table(TableSettings(path, Path("demographics")), catalog))

    table = _file("table.rtf", demographics_rtf(catalog.open("adsl"), False))
    return Trial([table], read, mutations.damage_text)


def shell() -> Trial:
    catalog, folder = _small_study(), ROOT / "clinic/qc/tables/shells"
    files = [_file(f"my-{name}.toml", (folder / f"{name}.toml").read_bytes()) for name in BUILT_IN]
    return Trial(files, lambda path: make_table(path, catalog), mutations.damage_toml)


def log() -> Trial:
    def read(path: Path) -> None:
        _render(logs_report, check_logs([path], LogSettings()))

    files = [_file(name, text) for name, text in seeds.LOGS.items()]
    return Trial(files, read, mutations.damage_text)


def expression() -> Trial:
    adsl = seeds.subjects()

    def read(path: Path) -> None:
        text = path.read_bytes().decode("utf-8", "surrogateescape")  # As a command line is.
        _assert_values(compile_expression(text, adsl, adsl).column().values)

    files = [_file(f"{number}.txt", text) for number, text in enumerate(seeds.EXPRESSIONS)]
    return Trial(files, read, mutations.damage_text)


def settings() -> Trial:
    files = [_file("clinic.toml", seeds.SETTINGS)]
    return Trial(files, lambda path: Config.load(path, env={}), mutations.damage_toml)


def model_reply() -> Trial:
    files = [_file(f"{number}.json", text) for number, text in enumerate(seeds.MODEL_REPLIES)]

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

    def save(state: AgentState) -> None:
        files.append(Path(f"{len(files)}.json"))
        state.save(files[-1])

    def read(path: Path) -> None:
        state = AgentState.load(path)
        agent().run(state.goal, state=state, save="resumed.json")

    agent().run(_GOAL, state=AgentState(_GOAL, rid="run"), save=save)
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


#: With the number of inputs in a full run: more for what is quick.
TARGETS: dict[str, tuple[Target, int]] = {
    target.__name__: (target, n_inputs)
    for n_inputs, targets in [
        (12_000, (xpt, sas7bdat, csv, expression)),
        (8_000, (dataset_json, define, rtf, log)),
        (4_000, (xlsx, settings, audit_log)),
        (2_000, (dsjc, shell, rtf_checked, model_reply, agent_state, plan)),
    ]
    for target in targets
}

_GOAL = "How many rows are there?"


def _file(name: str, content: str | bytes) -> Path:
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


def _read_dataset(path: Path) -> None:
    dataset = read_dataset(path)
    for column in dataset.columns(dataset.names):
        assert len(column) == dataset.n_rows, "a column is half read"
        _assert_values(column.values)
    _render(describe_report, describe(dataset))


def _assert_values(values: Any) -> None:
    for value in values:
        assert not isinstance(value, float) or math.isfinite(value), "a number is not finite"
        assert not isinstance(value, str) or value == (value.rstrip(" ") or None), "blanks stay"


def _read_spec(path: Path) -> None:
    spec, adsl = read_spec(path), seeds.subjects()
    for dataset in (adsl, seeds.vital_signs()):
        check_spec(spec.typed(dataset), spec, adsl)


def _render(report: Any, result: object) -> None:
    json.dumps(report.as_json(result), allow_nan=False)
    report.as_text(result)


def _small_study() -> Catalog:
    make_study(12).write(Path())
    return Catalog.of([Path("production")], ReadSettings())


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
