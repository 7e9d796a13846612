"""Keeps a model from telling of a pass that no check gave."""

import re
from collections.abc import Iterable, Mapping

from clinic.agent.figures import plain
from clinic.agent.models import Step
from clinic.agent.registry import ToolRegistry
from clinic.agent.tools import Tool
from clinic.results import Verdict

_FAULTS = "problem|issue|finding|error|violation|difference|discrepanc|mismatch"
_CLAIM = (
    r"\b(?:pass(?:es|ed)(?! away)|verdict(?: is|:) pass|all (?:is )?(?:clear|well)"
    rf"|(?:no|free of|not (?:find|have|show) any)(?: \w+){{0,2}} (?:{_FAULTS})\w*"
    r"|(?:is|are|looks?)(?: fully| all)? (?:clean|fine|compliant|conformant|identical)"
    r"|match(?:es)? (?:the )?(?:QC|production|exactly)|(?:sides|datasets|QC) (?:match|agree))\b"
    r"|(?:检查|全部|均|已|都)通过|通过了|(?:没有|未发现|不存在|无)[^，。\n]{0,8}(?:问题|差异|错误)|完全一致"
)
_DENIED = r"(?i)(?:\bnot|n't|\bnever) $|[不未]$"


def unearned_pass(text: str, steps: Iterable[Step], registry: ToolRegistry) -> str | None:
    """The words that claim a pass, unless some check has run and all that ran have passed."""
    checks = {tool.name for tool in registry if _gives_verdict(tool)}
    results = (step.result for step in steps if step.tool in checks and not step.stale)
    verdicts = {result.data.get("verdict") for result in results if result.ok}
    if not checks or verdicts == {Verdict.PASS.value}:
        return None
    text = plain(text)
    for claim in re.finditer(_CLAIM, text, re.IGNORECASE):
        if not re.search(_DENIED, text[max(claim.start() - 8, 0) : claim.start()]):
            return claim[0]
    return None


def _gives_verdict(tool: Tool) -> bool:
    output = tool.output if isinstance(tool.output, Mapping) else {}
    verdict = output.get("properties", {}).get("verdict")
    listed = verdict.get("enum", ()) if isinstance(verdict, Mapping) else ()
    return output.get("type") == "object" and Verdict.PASS.value in listed
