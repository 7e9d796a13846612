"""The checks of `clinic selftest`. Every answer can be worked out without clinic."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from pathlib import Path

from clinic.agent.audit import AuditLog
from clinic.agent.loop import Agent
from clinic.agent.models import ScriptedLLM
from clinic.agent.registry import ToolRegistry
from clinic.datasets.catalog import Catalog
from clinic.datasets.column import Column
from clinic.datasets.dataset import Dataset
from clinic.datasets.readers import read_dataset
from clinic.datasets.values import show
from clinic.datasets.xpt import ibm_numbers
from clinic.errors import ClinicError
from clinic.qc.compare.folders import compare
from clinic.qc.independence.guard import IndependenceGuard
from clinic.qc.rules.run import check
from clinic.qc.stats import fixed, summarize
from clinic.qc.tables.check import check_table
from clinic.qc.tables.inference import fisher
from clinic.settings.budget import Budget
from clinic.settings.tables import TableSettings
from clinic.study.demo import make_study
from clinic.study.demo.table import demographics_rtf


@dataclass(frozen=True)
class KnownAnswer:
    area: str
    name: str
    expected: object
    #: It is given an empty folder.
    run: Callable[[Path], object]


# What each of the sample files beside this module holds.
_SAMPLE = [
    ["001", "-1.5", "2014-01-02", "µg"],
    ["002", "", "1959-12-31", ""],
    ["NA", "0", "", " a"],
]
_FORMATS = ("xpt", "sas7bdat", "dsjc", "csv")


def _sample(suffix: str, folder: Path, cut: int | None = None) -> list[list[str]]:
    path = folder / f"sample.{suffix}"
    path.write_bytes(files(__package__).joinpath(path.name).read_bytes()[:cut])
    dataset = read_dataset(path)
    return [
        [show(dataset.column(v.key)[row], v.kind) for v in dataset.variables]
        for row in range(dataset.n_rows)
    ]


def _refuses_cut(suffix: str, folder: Path) -> bool:
    try:
        _sample(suffix, folder, -9)
    except ClinicError as error:
        return "truncated" in str(error)
    return False


def _subjects(name: str = "ADSL", **columns: list[float | str | None]) -> Dataset:
    n_rows = len(next(iter(columns.values())))
    return Dataset.from_columns(name, {"USUBJID": [f"S{n}" for n in range(n_rows)], **columns})


def _broken_rows(rule: str, dataset: Dataset) -> list[int]:
    return [row for finding in check(dataset, rules=rule).findings for row in finding.rows]


def _compared(base: list[float | str | None], other: list[float | str | None]) -> list[str]:
    result = compare(_subjects(X=base), _subjects(X=other))
    return [result.verdict.value, *(str(found.label) for found in result.differences)]


def _table(fault: bool, folder: Path) -> str:
    study = make_study(60, faults=False)
    study.write(folder)
    rtf = folder / "table.rtf"
    rtf.write_text(demographics_rtf(study.production["adsl"], fault), "ascii")
    entry = TableSettings(rtf, Path("demographics"))
    return check_table(entry, Catalog.of(folder / "production")).verdict.value


def _quartiles(_: Path) -> list[float | None]:
    found = summarize(Column.of([1.0, 2.0, None, 3.0, 4.0]))
    return [found.q1, found.median, found.q3]


def _mean_at_a_tie(_: Path) -> str:
    return fixed(summarize(Column.of([2.64, -3.20, -2.88, 2.95])).mean or 0, 3)


def _independence(copies: bool, folder: Path) -> str:
    source, production, qc = (folder / f"{name}.csv" for name in ("dm", "production", "qc"))
    source.write_text("AGE\n65\n", "ascii")
    guard = IndependenceGuard(source)
    for side, output in (("production", production), ("qc", qc)):
        guard.declare(side, output)
        guard.record_read(side, source)
        if copies and side == "qc":
            guard.record_read(side, production)
        output.write_text("AGEGR1\n65-80\n", "ascii")
        guard.record_write(side, output)
    return guard.assess().status.value


def _agent(answer: str, budget: Budget, _: Path) -> list[object]:
    registry = ToolRegistry()
    registry.tool("count", "Use it to count subjects.", output={"type": "object"})(lambda: {"n": 3})
    model = ScriptedLLM([{"tool": "count", "args": {}}, {"answer": answer}, {"answer": answer}])
    state = Agent(model, registry, budget=budget).run("How many subjects?")
    return [state.stopped_by and state.stopped_by.value, "999" in state.answer]


def _edited_log(folder: Path) -> list[str]:
    log = AuditLog(folder / "audit.jsonl")
    log.append("test", "run", tokens=1)
    before = log.verify().verdict.value
    log.path.write_bytes(log.path.read_bytes().replace(b'"tokens":1', b'"tokens":2'))
    return [before, log.verify().verdict.value]


_IBM = [bytes.fromhex(n.ljust(16, "0")) for n in ("4110", "C276A", "00", "2E")]
_K = KnownAnswer

KNOWN_ANSWERS = (
    *(_K("readers", f"a sample as {form}", _SAMPLE, partial(_sample, form)) for form in _FORMATS),
    *(
        _K("readers", f"a cut {form} is refused", True, partial(_refuses_cut, form))
        for form in _FORMATS[:3]
    ),
    _K("readers", "IBM floating point", [1.0, -118.625, 0.0, None], lambda _: ibm_numbers(_IBM)),
    _K(
        "rules",
        "a flag that is not Y, N or blank",
        [2],
        lambda _: _broken_rows("AD0005", _subjects(XFL=["Y", "y", None])),
    ),
    _K(
        "rules",
        "two rows for a subject in ADSL",
        [1, 2],
        lambda _: _broken_rows("AD0054", _subjects(USUBJID=["A", "A", "B"])),
    ),
    _K(
        "rules",
        "a sound study has no finding",
        0,
        lambda _: len(check(make_study(60, faults=False).production.values()).findings),
    ),
    _K("compare", "equal values pass", ["pass"], lambda _: _compared([1, None], [1, None])),
    _K("compare", "noise passes", ["pass"], lambda _: _compared([4761], [4761 - 9.09e-13])),
    _K("compare", "1e-9 is not 9e-9", "fail", lambda _: _compared([1e-9], [9e-9])[0]),
    _K(
        "compare",
        "missing is not zero",
        ["fail", "missing"],
        lambda _: _compared([0, 1], [None, 1]),
    ),
    _K("compare", "a lost row fails", ["fail", "rows_only_base"], lambda _: _compared([1, 2], [1])),
    _K(
        "compare",
        "letter case is a cause",
        ["fail", "case"],
        lambda _: _compared(["Mild"], ["MILD"]),
    ),
    _K("statistics", "quartiles of 1, 2, 3, 4 by definition 5", [1.5, 2.5, 3.5], _quartiles),
    _K("statistics", "a mean of -0.1225 rounds away from zero", "-0.123", _mean_at_a_tie),
    _K(
        "statistics",
        "Fisher's test of 3, 1 and 1, 3 is 34/70",
        "0.485714",
        lambda _: fixed(fisher([[3, 1], [1, 3]]) or 0, 6),
    ),
    _K("statistics", "a right table passes", "pass", partial(_table, False)),
    _K("statistics", "a wrong denominator fails", "fail", partial(_table, True)),
    _K("guards", "an honest pair", "independent", partial(_independence, False)),
    _K("guards", "a QC side that reads production first", "violated", partial(_independence, True)),
    _K(
        "guards",
        "an invented figure is withheld",
        ["withheld", False],
        partial(_agent, "There are 999.", Budget()),
    ),
    _K(
        "guards",
        "a budget stops a run",
        ["steps", False],
        partial(_agent, "{count.n}", Budget(max_steps=1)),
    ),
    _K("guards", "an edited audit log is found", ["pass", "fail"], _edited_log),
)
