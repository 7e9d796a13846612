"""Two agents as the two sides: each derives one variable through its own tools, under the guard."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from clinic.agent.loop import Agent
from clinic.agent.models import Model
from clinic.agent.registry import ToolRegistry
from clinic.agent.state import AgentState
from clinic.datasets.dataset import Dataset, Memory, Variable
from clinic.datasets.readers import read_dataset
from clinic.datasets.values import show
from clinic.errors import ClinicError, unknown_name
from clinic.expr import compile_expression
from clinic.files import StrPath
from clinic.qc.compare.folders import compare
from clinic.qc.compare.result import PRODUCTION_QC, CompareResult
from clinic.qc.independence.guard import IndependenceGuard
from clinic.qc.independence.result import PRODUCTION, QC, Independence
from clinic.qc.independence.similarity import similarity
from clinic.report.sheet import write_sheet
from clinic.results import Json, Verdict
from clinic.settings.budget import Budget
from clinic.settings.compare import split_names
from clinic.settings.read import ReadOptions
from clinic.toolbox.workspace import REDACTOR

_SIDES = (PRODUCTION, QC)
_DATASET = {"type": "string", "description": "A dataset's name, such as adsl."}
_EXPRESSION = {
    "type": "string",
    "description": "The value on each row, such as if BMI < 25 then 'Low' else 'High'.",
}
_COUNT, _TEXT, _LIST = {"type": "integer"}, {"type": "string"}, {"type": "array"}


@dataclass(frozen=True)
class DualResult:
    verdict: Verdict
    independence: Independence
    #: None unless both sides derived the variable.
    compare: CompareResult | None
    #: By side (`production`, `qc`): its last expression, and its agent's run.
    expressions: Mapping[str, str]
    runs: Mapping[str, AgentState]


def run_dual(
    source: StrPath,
    variable: str,
    rule: str,
    *,
    production: Model,
    qc: Model,
    out: StrPath,
    keys: str | Sequence[str] | None = None,
    budget: Budget | None = None,
    options: ReadOptions | None = None,
) -> DualResult:
    """Have two models derive `variable` from `source` by the words of `rule`, production first.

    Each side's dataset goes to `production.csv` or `qc.csv` in the folder `out`.
    """
    if not re.fullmatch(r"[A-Za-z_]\w*", variable, re.ASCII):
        raise ClinicError(f"{variable!r} is not a variable's name. Give one such as AGEGR1.")
    if Path(out).resolve() == Path(source).resolve().parent:
        raise ClinicError(f"{out}: holds the source data, so nothing is written there.")
    dataset = read_dataset(source, options=options)
    bench = _Bench(Path(source), dataset, variable.upper(), Path(out), keys)
    goal = f"Derive {bench.variable} from the dataset {bench.source_name}. The rule: {rule}"
    runs = {
        side: Agent(model, bench.tools(side), budget or Budget(), redact=REDACTOR).run(goal)
        for side, model in zip(_SIDES, (production, qc), strict=True)
    }
    independence = replace(
        bench.guard.assess(),
        observed_by=dict.fromkeys(_SIDES, "its tools"),
        similarity=similarity(*(bench.expressions.get(side, "") for side in _SIDES)),
    )
    comparison = bench.comparison() if len(bench.outputs) == len(_SIDES) else None
    verdicts = [independence.verdict, comparison.verdict if comparison else Verdict.INCOMPLETE]
    verdicts += [run.verdict for run in runs.values()]
    return DualResult(Verdict.worst(verdicts), independence, comparison, bench.expressions, runs)


@dataclass
class _Bench:
    """What the two sides work on. Their tools reach data only through `_open`."""

    path: Path
    source: Dataset
    variable: str
    out: Path
    keys: str | Sequence[str] | None
    outputs: dict[str, Dataset] = field(default_factory=dict)
    expressions: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Where the source holds the answer already, both sides could just repeat it.
        kept = tuple(v for v in self.source.variables if v.key != self.variable)
        self.source = replace(self.source, variables=kept)
        for name in split_names([self.keys] if isinstance(self.keys, str) else self.keys or ()):
            self.source.variable(name)  # A misspelt key is refused before any tokens are spent.
        self.source_name = self.source.name.lower()
        if self.source_name in _SIDES:
            raise ClinicError(f"{self.path}: has the name of a side. Give the source another.")
        self.guard = IndependenceGuard(self.path)
        for side in _SIDES:
            self.guard.declare(side, outputs=self._file(side))

    def tools(self, side: str) -> ToolRegistry:
        """They give no single record, so a remote model may have them all."""
        registry = ToolRegistry()

        @registry.tool(
            "describe_dataset",
            "List a dataset's variables. Use it first.",
            _object(dataset=_DATASET),
            output=_object(n_rows=_COUNT, columns=_LIST),
            side_effect="read",
        )
        def describe_dataset(dataset: str) -> Json:
            opened = self._open(side, dataset)
            columns = [{"name": v.key, "type": v.type, "label": v.label} for v in opened.variables]
            return {"n_rows": opened.n_rows, "columns": columns}

        @registry.tool(
            "derive_variable",
            "Derive the variable and save your output. Use it once you know the source.",
            _object(dataset=_DATASET, expression=_EXPRESSION),
            output=_object(n_rows=_COUNT, n_missing=_COUNT, texts_on_no_row=_LIST),
            side_effect="write",
        )
        def derive_variable(dataset: str, expression: str) -> Json:
            return self._derive(side, self._open(side, dataset), expression)

        if side == QC:

            @registry.tool(
                "compare_outputs",
                "Compare your output with production's. Use it last, when yours is final.",
                output=_object(verdict=_TEXT, n_unequal=_COUNT),
                side_effect="read",
            )
            def compare_outputs() -> Json:
                for name in (QC, PRODUCTION):
                    self._open(side, name)
                result = self.comparison()
                n_unequal = sum(result.datasets[0].unequal.values())
                return {"verdict": result.verdict.value, "n_unequal": n_unequal}

        return registry

    def comparison(self) -> CompareResult:
        return compare(self.outputs[PRODUCTION], self.outputs[QC], self.keys, labels=PRODUCTION_QC)

    def _file(self, side: str) -> Path:
        return self.out / f"{side}.csv"

    def _open(self, side: str, name: str) -> Dataset:
        """The other side's output is within reach, as on a shared drive, and the guard is told."""
        name, known = name.lower(), {self.source_name: self.source, **self.outputs}
        if name not in known:
            raise unknown_name("dataset", name, [self.source_name])
        self.guard.record_read(side, self._file(name) if name in self.outputs else self.path)
        return known[name]

    def _derive(self, side: str, dataset: Dataset, text: str) -> Json:
        expression = compile_expression(text, dataset)
        derived = Variable(self.variable, expression.type, kind=expression.kind)
        variables, column = (*self.source.variables, derived), expression.column()
        columns = [*self.source.columns(self.source.names), column]
        cells = ([show(x, v.kind) for x in c] for v, c in zip(variables, columns, strict=True))
        write_sheet(self._file(side), [v.name for v in variables], zip(*cells, strict=True))
        self.guard.record_write(side, self._file(side))
        held = Memory({v.key: c for v, c in zip(variables, columns, strict=True)})
        self.outputs[side] = replace(
            self.source, variables=variables, source=held, path=self._file(side)
        )
        self.expressions[side] = text
        return {
            "n_rows": dataset.n_rows,
            "n_missing": sum(value is None for value in column),
            "texts_on_no_row": [f"{name} = {text!r}" for name, text, _ in expression.unmatched()],
        }


def _object(**properties: Json) -> Json:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}
