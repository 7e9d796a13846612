"""Offline QC for ADaM datasets and tables. The names in `__all__` are public; the rest is not."""

TYPE_CHECKING = False  # Importing `typing` would slow every start of the command line.
if TYPE_CHECKING:
    from clinic.agent.actions import Answer as Answer
    from clinic.agent.actions import Call as Call
    from clinic.agent.facts import Fact as Fact
    from clinic.agent.http import HttpClient as HttpClient
    from clinic.agent.http import HttpError as HttpError
    from clinic.agent.http import Watermark as Watermark
    from clinic.agent.loop import Agent as Agent
    from clinic.agent.models import ModelError as ModelError
    from clinic.agent.models import Reply as Reply
    from clinic.agent.models import Request as Request
    from clinic.agent.models import ScriptedLLM as ScriptedLLM
    from clinic.agent.plan import Plan as Plan
    from clinic.agent.plan import Task as Task
    from clinic.agent.registry import ToolRegistry as ToolRegistry
    from clinic.agent.state import AgentState as AgentState
    from clinic.agent.tools import ToolResult as ToolResult
    from clinic.config import Config as Config
    from clinic.datasets.dataset import Dataset as Dataset
    from clinic.datasets.readers import read_dataset as read_dataset
    from clinic.errors import ClinicError as ClinicError
    from clinic.eval import EvalCase as EvalCase
    from clinic.qc.compare.request import compare as compare
    from clinic.qc.compare.result import CompareResult as CompareResult
    from clinic.qc.independence.guard import IndependenceGuard as IndependenceGuard
    from clinic.qc.rules.result import CheckResult as CheckResult
    from clinic.qc.rules.run import check as check
    from clinic.results import Verdict as Verdict
    from clinic.settings.budget import Budget as Budget
    from clinic.settings.read import ReadOptions as ReadOptions
    from clinic.study.run import run_qc as run_qc
    from clinic.toolbox.build import build_agent as build_agent
    from clinic.toolbox.build import build_registry as build_registry
    from clinic.toolbox.dual import DualResult as DualResult
    from clinic.toolbox.dual import run_dual as run_dual
    from clinic.toolbox.mock import MockLLM as MockLLM

__version__ = "0.1.0"

_HOMES = {
    "Agent": "agent.loop",
    "AgentState": "agent.state",
    "Answer": "agent.actions",
    "Budget": "settings.budget",
    "Call": "agent.actions",
    "CheckResult": "qc.rules.result",
    "ClinicError": "errors",
    "CompareResult": "qc.compare.result",
    "Config": "config",
    "Dataset": "datasets.dataset",
    "DualResult": "toolbox.dual",
    "EvalCase": "eval",
    "Fact": "agent.facts",
    "HttpClient": "agent.http",
    "HttpError": "agent.http",
    "IndependenceGuard": "qc.independence.guard",
    "MockLLM": "toolbox.mock",
    "ModelError": "agent.models",
    "Plan": "agent.plan",
    "ReadOptions": "settings.read",
    "Reply": "agent.models",
    "Request": "agent.models",
    "ScriptedLLM": "agent.models",
    "Task": "agent.plan",
    "ToolRegistry": "agent.registry",
    "ToolResult": "agent.tools",
    "Verdict": "results",
    "Watermark": "agent.http",
    "build_agent": "toolbox.build",
    "build_registry": "toolbox.build",
    "check": "qc.rules.run",
    "compare": "qc.compare.request",
    "read_dataset": "datasets.readers",
    "run_dual": "toolbox.dual",
    "run_qc": "study.run",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'clinic' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"clinic.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
