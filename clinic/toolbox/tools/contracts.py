"""What each tool takes and gives, and when a model should use it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from clinic.agent.registry import ToolRegistry
from clinic.qc.tables.shell import BUILT_IN
from clinic.results import Json, Verdict
from clinic.toolbox.tools import checks, effects, frequencies, knowledge, rows, structure, summaries
from clinic.toolbox.workspace import Workspace

_TEXT, _COUNT, _LIST = {"type": "string"}, {"type": "integer"}, {"type": "array"}
_MAYBE_COUNT = {"type": ["integer", "null"]}
_NAMES = {"type": "array", "items": _TEXT}
_VERDICT = {"type": "string", "enum": [verdict.value for verdict in Verdict]}


def _text(description: str, **more: object) -> Json:
    return {"type": "string", "description": description, **more}


# One name for one thing: every tool takes its parameters from here.
_PARAMETERS = {
    "dataset": _text("A dataset's name, such as adsl.", minLength=1, maxLength=64),
    "variable": _text("A variable's name, such as AGE.", minLength=1, maxLength=1000),
    "variables": _NAMES | {"description": "The variables to show.", "maxItems": 100},
    "by": _NAMES | {"description": "Variables to group by.", "maxItems": 6},
    "where": _text(
        "A filter, such as SAFFL = 'Y' and AGE >= 65. It may use ADSL's variables, and a "
        "subject's number of records, as in records(ADAE, AESER = 'Y') = 0."
    ),
    "among": _text("A filter for the denominator of a percentage. For subjects, it is on ADSL."),
    "having": _text(
        "Keep the values with such a count or percentage, as in '>= 10'.",
        pattern=frequencies.HAVING,
    ),
    "count": _text(
        "What is counted. A subject may have many records.", enum=["subjects", "records"]
    ),
    "percent": {"type": "boolean", "description": "Also give the count as a percentage."},
    "top": {"type": "integer", "minimum": 1, "description": "Keep the most frequent values."},
    "bottom": {"type": "integer", "minimum": 1, "description": "Keep the least frequent values."},
    "percentiles": {
        "type": "array",
        "items": {"type": "number", "minimum": 0, "maximum": 100},
        "maxItems": 20,
        "description": "Percentiles besides the quartiles.",
    },
    "highest": _text("Show the rows where this variable is highest."),
    "lowest": _text("Show the rows where this variable is lowest."),
    "limit": {
        "type": "integer",
        "minimum": 1,
        "default": rows.DEFAULT_ROWS,
        "description": f"How many rows to show. No more than {rows.MAX_ROWS} are.",
    },
    "query": _text("A question or some key words.", minLength=1, maxLength=2000),
    "sources": {
        "type": "array",
        "items": {"type": "string", "enum": ["rules", "spec", "notes"]},
        "minItems": 1,
        "description": "Where to search. The default is everywhere.",
    },
    "table": _text("The RTF file's name, without its folder.", minLength=1, maxLength=200),
    "shell": _text("A built-in shell to check it by, in place of its own.", enum=list(BUILT_IN)),
    "name": _text("The report's name: letters, digits, - and _.", pattern=effects.REPORT_NAME),
    "text": _text("The text to write.", minLength=1, maxLength=100_000),
    "subject": _text("The subject's USUBJID.", minLength=1, maxLength=200),
}


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


def register_tools(registry: ToolRegistry, workspace: Workspace) -> None:
    """Where subjects may not be singled out, the tool for rows is not there at all."""

    def add(
        function: Callable[..., object],
        description: str,
        required: str,
        optional: str,
        output: Json,
        **more: Any,
    ) -> None:
        schema = {
            "type": "object",
            "properties": {name: _PARAMETERS[name] for name in f"{required} {optional}".split()},
            "required": required.split(),
            "additionalProperties": False,
        }
        more.setdefault("side_effect", "read")
        register = registry.tool(function.__name__, description, schema, output=output, **more)
        register(partial(function, workspace))

    add(
        structure.list_datasets,
        "List the study's datasets, or those with a variable. Use it to find a dataset's name.",
        "",
        "variable",
        _object(datasets=_LIST, notes=_NAMES),
        cues=("datasets", "哪些数据集"),
    )
    add(
        structure.describe_dataset,
        "Give a dataset's size, variables and missing values. Use it first, to learn their names.",
        "dataset",
        "",
        _object(
            name=_TEXT, n_rows=_COUNT, n_subjects=_MAYBE_COUNT, n_variables=_COUNT, columns=_LIST
        ),
        cues=("describe", "variable", "missing", "check", "描述", "变量", "缺失", "检查"),
    )
    add(
        checks.run_qc_checks,
        "Check a dataset, or all, against the ADaM rules and the spec. Use it for data quality.",
        "",
        "dataset",
        _object(verdict=_VERDICT, n_findings=_COUNT, findings=_LIST),
        cues=("check", "quality", "problem", "检查", "质量"),
    )
    add(
        checks.compare_datasets,
        "Compare a production dataset, or all, with the QC copy. Use it to explain differences.",
        "",
        "dataset",
        _object(verdict=_VERDICT, datasets=_LIST, n_differences=_COUNT, differences=_LIST),
        cues=("compare", "differ", "比较", "差异"),
    )
    add(
        frequencies.frequencies,
        "Count subjects or records, in all or for each value of a variable. Use it for how many.",
        "dataset",
        "variable by where count percent among having top bottom",
        _object(
            dataset=_TEXT, n_records=_COUNT, n_subjects=_MAYBE_COUNT, groups=_LIST, notes=_NAMES
        ),
        cues=("how many", "percent", "count", "多少", "比例", "人数", "分布"),
    )
    add(
        summaries.summary_statistics,
        "Give the mean, SD, median, quartiles and range of a variable. Use it for averages.",
        "dataset variable",
        "by where among count percentiles",
        _object(dataset=_TEXT, variable=_TEXT, groups=_LIST, notes=_NAMES),
        cues=("mean", "median", "平均", "均值", "中位"),
    )
    if workspace.subject_level:
        add(
            rows.look_up_rows,
            "Show the records that meet a filter. Use it to see particular subjects, not to count.",
            "dataset",
            "where among variables highest lowest limit",
            _object(dataset=_TEXT, n_records=_COUNT, records=_LIST, notes=_NAMES),
            row_level=True,
            cues=("list", "which subject", "列出"),
        )
    add(
        knowledge.search_knowledge,
        "Search the ADaM rules, the spec and the notes. Use it to learn how a variable is derived.",
        "query",
        "sources",
        _object(hits=_LIST, searched=_NAMES),
        cues=("derive", "rule", "defin", "派生", "规则", "定义"),
    )
    add(
        checks.check_table,
        "Recompute an RTF table from the data. Use it to check a table's figures.",
        "table",
        "shell",
        _object(verdict=_VERDICT, n_checked=_COUNT, n_unchecked=_COUNT, mismatches=_LIST),
        cues=("table", "rtf", "表格"),
    )
    add(
        effects.save_report,
        "Save text as a report in the output folder. Use it only when the user asks to save.",
        "name text",
        "",
        _object(path=_TEXT),
        side_effect="write",
        cues=("save", "write", "保存"),
        writes=("name",),
        prose=("text",),
    )
    add(
        effects.add_query,
        "Add a data query to the study's query log, for good. Use it only when the user asks to.",
        "dataset text",
        "variable subject",
        _object(query=_TEXT, path=_TEXT),
        side_effect="irreversible",
        prose=("text",),
        cues=("query", "质疑", "疑问"),
    )
