"""The jobs that are not counts or statistics: describe, check, compare, explain, save, query."""

import re

from clinic.agent.actions import Call
from clinic.toolbox.mock.intents import Errand
from clinic.toolbox.mock.reading import Reading
from clinic.toolbox.mock.terms import Field, NotUnderstood, Role, Word
from clinic.toolbox.plans import check_dataset, check_study
from clinic.toolbox.workspace import Workspace

_DERIVATION = (
    r"\b(derived?|derivation|calculated|computed|defined|algorithm|come from|comes from|origin"
    r"|imputed|created|populated from)\b|如何(派生|衍生|计算|定义|得到)"
    r"|怎么(派生|衍生|算|计算|定义|来|得到)|派生|衍生|推导|算法|来源"
)
_EXPLANATION = (
    r"\b(search|explain|definition|define|meaning|stands? for|code ?list|controlled terms?|rules?"
    r"|notes?|sap|spec|specification|standard say|allowed|permitted|required|ad\d{4}\w*|sp\d{4})\b"
    r"|^what (does|do) .* mean\W*$|规则|含义|定义|意思|解释|搜索|检索|笔记|规范|编码表|允许"
)
_NOT_A_SEARCH = (
    r"\b(how many|number of|frequency|count|percent(age)? of|check|validate|run|violat\w+|fail\w*"
    r"|pass|break|breaks|broken)\b|dictionary.derived|多少|频数|检查|核查|违反"
)
_SAVE = (
    r"[\s,，;]*(?:(?:and then|and|then|并且?|然后)\s*)?"
    r"(?:(?:save|write)(?: (?:it|this|the results?|the findings))?(?: (?:as|to|in))?"
    r"(?: (?:a|the))?(?: report)?(?: (?:as|to|called|named))?"
    r"|(?:把|将)?(?:结果)?保存(?:结果)?(?:为|成|到)?(?:报告)?为?)"
    r"\s*(?!report\b)([\w-]+)?(?:\.md)?[.。\s]*$"
)
_QUERY = (
    r"\s*(?:please |请)?(?:(?:add|raise|log|open|file|create) (?:a |an )?(?:new |data )?query"
    r"(?: (?:to|in) the (?:query )?log)?\s*(?:on|for|about|against|to)?|[对给为])"
    r"\s*(?P<dataset>[a-z]\w*)"
    r"(?:[ .](?!subject)(?P<variable>[a-z]\w*))?"
    r"(?:,? ?(?:for )?(?:subject|受试者) ?(?P<subject>[\w-]+?))?"
    r"\s*(?:(?:添加|提出|记录|发)(?:一?[条个])?(?:数据)?(?:质疑|疑问))?\s*[:：]\s*(?P<text>.+)"
)
_TABLE = (
    r"\s*(?:please |请)?(?:check|qc|verify|validate|recompute|检查|核对|核查)"
    r"\s*(?:the |all (?:the )?|所有)?"
    r"(?:(?:tables?|表格?)\s*(?P<after>[\w.-]*?)|(?P<before>[\w.-]+?) ?(?:table|表格?|\.rtf))"
    r"(?:\.rtf)?[.。?\s]*"
)


def without_saving(question: str) -> tuple[str, list[Errand]]:
    """A question without its closing `and save the report`, and the call that does so."""
    found = re.search(_SAVE, question, re.IGNORECASE)
    if found is None or not found.start():
        return question, []
    # The text is added when the facts are in.
    call = Call("save_report", {"name": found[1] or "report"})
    return question[: found.start()], [Errand(call, ("saved",))]


def worded_errands(question: str, workspace: Workspace) -> list[Errand]:
    """Jobs that hold the user's own text, which is passed on whole."""
    if found := re.fullmatch(_QUERY, question, re.IGNORECASE | re.DOTALL):
        args = {key: value.strip() for key, value in found.groupdict().items() if value}
        if re.search("(?i)query|质疑|疑问", question[: found.start("text")]):
            args |= {"dataset": args["dataset"].lower(), "text": args["text"].strip("\"'“”")}
            return [Errand(Call("add_query", args), ("saved",))]
    if re.search(r"(?i)\b(add|raise|log|open|file|create) an? (new |data )?query\b|质疑", question):
        raise NotUnderstood("query")
    if found := re.fullmatch(_TABLE, question, re.IGNORECASE):
        wanted, tables = (found["after"] or found["before"] or "").lower(), workspace.tables()
        if wanted not in workspace.catalog:
            if not tables:
                raise NotUnderstood("no_tables")
            fitting = [name for name in tables if wanted in name]
            names = [wanted] if wanted in tables or not fitting else fitting
            return [Errand(Call("check_table", {"table": name}), ("all",)) for name in names]
    if re.search(_NOT_A_SEARCH, question, re.IGNORECASE):
        return []
    if re.search(_DERIVATION, question, re.IGNORECASE) and not re.search("(?i)rule|规则", question):
        return [_search(question, sources=["spec", "notes"])]
    return [_search(question)] if re.search(_EXPLANATION, question, re.IGNORECASE) else []


def _search(query: str, **more: object) -> Errand:
    return Errand(Call("search_knowledge", {"query": query, **more}), ("hit",))


def study_errands(reading: Reading, names_dataset: bool) -> list[Errand]:
    """What is asked of the study as a whole, or of one dataset, with no condition."""
    asks, name = reading.asks, reading.vocabulary.name
    if "datasets" in asks:
        _require_plain(reading, "datasets", "count", "list", "variables", "describe", fields=True)
        unit = reading.kinds(Role.NOUN)
        if names_dataset or len(reading.fields) > 1:
            raise NotUnderstood("placed", "datasets")
        args = {"variable": reading.fields[0].name} if reading.fields else {}
        shown = ("subjects",) if "subjects" in unit else ("datasets", "size")
        return [Errand(Call("list_datasets", args), shown)]
    compares = asks & {"compare", "differences"} and not (reading.by or reading.conditions)
    if compares or "sides" in asks:
        _require_plain(
            reading, "compare", "differences", "sides", "count", "list", "check", "variables"
        )
        args = {"dataset": name} if names_dataset else {}
        return [Errand(Call("compare_datasets", args), ("all",))]
    if "check" in asks and not reading.kinds(Role.PRESENCE) and not _asks_for_missing(reading):
        _require_plain(reading, "check", "count", "list", "describe", "summary")
        tasks = check_dataset(name).tasks if names_dataset else check_study().tasks
        told = {"describe_dataset": ("records", "subjects"), "run_qc_checks": ("all",)}
        return [Errand(Call(task.tool, dict(task.args)), told.get(task.tool, ())) for task in tasks]
    return []


def _asks_for_missing(reading: Reading) -> bool:
    gaps = reading.conditions and all(c.text.startswith("missing(") for c in reading.conditions)
    if gaps or "duplicates" in reading.asks:
        reading.terms = [
            t for t in reading.terms if not (isinstance(t, Word) and t.kind == "check")
        ]
        reading.terms.insert(0, Word(Role.ASK, "count"))
        return True
    return False


def dataset_errands(reading: Reading, names_dataset: bool) -> list[Errand]:
    """What a dataset's structure says: its variables, their attributes and their gaps."""
    asks, fields = reading.asks, reading.fields
    variables = tuple(field.name for field in fields)
    shown: tuple[str, ...]
    if reading.kinds(Role.PRESENCE) == ["missing"]:
        _require_plain(
            reading,
            "check",
            "count",
            "list",
            "variables",
            "summary",
            "describe",
            "percent",
            "top",
            fields=True,
            missing=True,
        )
        shown = ("missing",) if fields else ("records", "gaps", "missing")
    elif "keys" in asks:
        _require_plain(reading, "keys", "variables", "list")
        shown = ("keys",)
    elif "attributes" in asks or (
        fields and _is_bare(reading) and asks <= {"variables"} and _is_typed(reading)
    ):
        _require_plain(reading, "attributes", "variables", "list", "describe", fields=True)
        shown = ("attributes",) if fields or "variables" in asks else ("label", "attributes")
    elif "variables" in asks and not fields:
        _require_plain(reading, "variables", "count", "list", "describe")
        sized = ("records",) * ("records" in reading.kinds(Role.NOUN)) + ("subjects",) * (
            "subjects" in reading.kinds(Role.NOUN)
        )
        shown = (*sized, "variables", *(() if "count" in asks else ("attributes",)))
    elif (
        names_dataset
        and not fields
        and _is_bare(reading)
        and (asks & {"describe", "summary"} or not asks)
        and asks <= {"describe", "summary", "show"}
        and not reading.kinds(Role.NOUN)
    ):
        shown = ("label", "records", "subjects", "variables", "keys", "attributes")
    else:
        return []
    if not (names_dataset or fields):
        raise NotUnderstood("which_dataset")
    call = Call("describe_dataset", {"dataset": reading.vocabulary.name})
    absent = [name for name in variables if name not in reading.vocabulary.dataset]
    if absent:
        raise NotUnderstood("absent", absent[0], weight=1)
    return [Errand(call, shown, variables)]


def _is_bare(reading: Reading) -> bool:
    roles = (Role.STATISTIC, Role.WITHOUT, Role.LIMIT, Role.TIMES, Role.PRESENCE)
    return not (reading.conditions or reading.by or any(map(reading.kinds, roles)))


def _is_typed(reading: Reading) -> bool:
    """`what is TRTEMFL` asks what the variable is, and `what is the age` for its values."""
    return all(name in reading.text for name in (field.name for field in reading.fields))


def _require_plain(
    reading: Reading, *asks: str, fields: bool = False, missing: bool = False
) -> None:
    """These jobs take no filter and no grouping, so one must not be dropped in silence."""
    if reading.by or reading.conditions:
        raise NotUnderstood("whole_only")
    roles = (
        Role.STATISTIC,
        Role.WITHOUT,
        Role.LIMIT,
        Role.TIMES,
        *(() if missing else (Role.PRESENCE,)),
    )
    for term in reading.terms:
        if isinstance(term, Field) and not fields:
            raise NotUnderstood("whole_only")
        is_other_ask = (
            isinstance(term, Word) and term.role is Role.ASK and term.kind not in ("show", *asks)
        )
        if isinstance(term, Word) and (term.role in roles or is_other_ask):
            raise NotUnderstood("placed", term.text)
