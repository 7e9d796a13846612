"""The registry and the agent for a study, as the command line, MCP, HTTP and the evals use them."""

from pathlib import Path

from clinic.agent.audit import AuditLog
from clinic.agent.loop import Agent
from clinic.agent.models import Model
from clinic.agent.registry import ToolRegistry
from clinic.config import Config
from clinic.errors import ClinicError
from clinic.files import StrPath
from clinic.toolbox.mock import MockLLM
from clinic.toolbox.tools.contracts import register_tools
from clinic.toolbox.workspace import REDACTOR, Workspace


def build_registry(
    data: StrPath | None = None, config: Config | None = None, *, subject_level: bool = True
) -> ToolRegistry:
    """The clinical tools over the datasets in `data`, or else in the folder that `config` names.

    Without `subject_level`, and always for a remote model, they give aggregates and metadata only.
    """
    config = config or Config()
    folder = config.study.data if data is None else Path(data)
    if folder is None:
        raise ClinicError(
            "No data folder is given. Use --data, or set `data` under [study] in clinic.toml."
        )
    workspace = Workspace(folder, config, subject_level and not config.model.remote)
    registry = ToolRegistry(
        version=workspace.version, names={"dataset": workspace.dataset_names}, context=workspace
    )
    register_tools(registry, workspace)
    return registry


def build_agent(
    data: StrPath | None = None,
    config: Config | None = None,
    *,
    llm: Model | None = None,
    registry: ToolRegistry | None = None,
    audit: AuditLog | None = None,
) -> Agent:
    """An agent with those tools, and with `llm`, the model of the settings or the mock model.

    When the model of the settings is down, the mock model takes over.
    """
    config, fallback = config or Config(), None
    if llm is None and config.model.url:
        from clinic.agent.chat import ChatModel  # Slow to import, and most runs have no server.

        llm, fallback = ChatModel(config.model), MockLLM()
    registry = registry or build_registry(
        data, config, subject_level=not getattr(llm, "remote", False)
    )
    return Agent(
        llm or MockLLM(), registry, config.budget, fallback=fallback, audit=audit, redact=REDACTOR
    )
