"""Jobs that hold the user's own text, which is passed on whole: search, table, save and query."""

import re
from pathlib import Path

from clinic.agent.actions import Call
from clinic.toolbox.mock.errands.errand import Errand
from clinic.toolbox.mock.words.terms import NotUnderstood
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
_OF_A_RULE = (
    r"(?i)\W*(what does (the )?(rule )?[a-z]{2}\d{4}\w* (check|test|validate|flag)( for)?"
    r"|(规则)? ?[a-z]{2}\d{4}\w*? ?(规则)?(检查|核查)的?是?什么)\W*"
)
_NOT_A_SEARCH = (
    r"\b(how many|number of|frequency|count|percent(age)? of|check|validate|run|violat\w+|fail\w*"
    r"|pass|break|breaks|broken)\b|dictionary.derived|多少|频数|检查|核查|违反"
)
_SAVE = (
    r"[\s,，;]*(?:(?:and then|and|then|并且?|然后)\s*)?"
    r"(?:\b(?:save|write)\b(?: (?:it|this|the results?|the findings)\b)?(?: (?:as|to|in)\b)?"
    r"(?: (?:a|the)\b)?(?: report\b)?(?: (?:as|to|called|named)\b)?"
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
    r"\s*(?:the |all (?:the )?|所有)?(?:(?:tables?|表格?)\s*(?P<after>\S*?)"
    r"|(?P<before>\S+?) ?(?:table|表格?|\.rtf))(?:\.rtf)?"
    r"(?: (?:against|with|using) the (?:data|(?P<shell>\w+) shell))?[.。?\s]*"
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
    if found := re.fullmatch(_QUERY, question, re.IGNORECASE | re.DOTALL):
        args = {key: value.strip() for key, value in found.groupdict().items() if value}
        if re.search("(?i)query|质疑|疑问", question[: found.start("text")]):
            args |= {"dataset": args["dataset"].lower(), "text": args["text"].strip("\"'“”")}
            return [Errand(Call("add_query", args), ("saved",))]
    if re.search(r"(?i)\b(add|raise|log|open|file|create) an? (new |data )?query\b|质疑", question):
        raise NotUnderstood("query")
    if tables := _table_checks(question, workspace):
        return tables
    if re.fullmatch(_OF_A_RULE, question):
        return [_search(question, sources=["rules"])]
    if re.search(_NOT_A_SEARCH, question, re.IGNORECASE):
        return []
    if re.search(_DERIVATION, question, re.IGNORECASE) and not re.search("(?i)rule|规则", question):
        return [_search(question, sources=["spec", "notes"])]
    return [_search(question)] if re.search(_EXPLANATION, question, re.IGNORECASE) else []


def _table_checks(question: str, workspace: Workspace) -> list[Errand]:
    if (found := re.fullmatch(_TABLE, question, re.IGNORECASE)) is None:
        return []
    typed, tables = found["after"] or found["before"] or "", workspace.tables()
    *folders, wanted = re.split(r"[/\\]", typed.lower())
    if wanted in workspace.catalog:
        return []
    if not tables:
        raise NotUnderstood("no_tables")
    # A path is never opened. It only tells whether the table of that name is the one meant.
    known = tables[wanted].rtf.resolve().with_suffix("") if wanted in tables else None
    if folders and known != Path(typed).resolve():
        raise NotUnderstood("other_table")
    fitting = [name for name in tables if wanted in name]
    names = [wanted] if wanted in tables or not fitting else fitting
    shell = {"shell": found["shell"].lower()} if found["shell"] else {}
    return [Errand(Call("check_table", {"table": name, **shell}), ("all",)) for name in names]


def _search(query: str, **more: object) -> Errand:
    return Errand(Call("search_knowledge", {"query": query, **more}), ("hit",))
