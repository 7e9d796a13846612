"""The service's measures, and their text in Prometheus's exposition format."""

from collections.abc import Mapping

from clinic.agent.retry import ErrorKind
from clinic.agent.tools import ToolResult

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_BUCKETS = ("0.01", "0.05", "0.25", "1", "5", "30", "120", "600", "+Inf")
_FAMILIES = {
    "jobs_total": ("counter", "Finished jobs: done, incomplete, failed or cancelled."),
    "job_success_ratio": ("gauge", "The share that is done, of jobs finished and not cancelled."),
    "jobs": ("gauge", "Jobs that are queued, running or waiting for a person."),
    "job_seconds": ("histogram", "From a job's submission to its end."),
    "tool_seconds": ("histogram", "The time of a direct call of a tool."),
    "steps_total": ("counter", "Steps that the agent took."),
    "tokens_total": ("counter", "Model tokens, by person and project."),
    "daily_budget_used_ratio": ("gauge", "A person's tokens in 24 hours, over daily_tokens."),
    "tool_calls_total": ("counter", "Calls of tools, direct and by the agent."),
    "tool_errors_total": ("counter", "Failed calls of tools, by kind."),
    "budget_stops_total": ("counter", "Runs that a budget ended, by gate."),
    "contract_violations_total": ("counter", "Bad arguments, bad results and replies sent back."),
    "handovers_total": ("counter", "Runs that stopped to wait for a person."),
    "cache_hits_total": ("counter", "Calls that this process answered from its cache."),
    "cache_misses_total": ("counter", "Calls that this process had to compute."),
    "cache_entries": ("gauge", "Results in this process's cache."),
}


def series(name: str, **labels: str) -> str:
    """`name{label="value"}`, which is also a counter's key in the job file."""
    escapes = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})
    pairs = ",".join(f'{label}="{value.translate(escapes)}"' for label, value in labels.items())
    return f"{name}{{{pairs}}}" if pairs else name


def timed(name: str, seconds: float) -> dict[str, float]:
    """What one observation adds to a histogram."""
    gains = {series(f"{name}_bucket", le=le): float(seconds <= float(le)) for le in _BUCKETS}
    return gains | {f"{name}_sum": max(seconds, 0.0), f"{name}_count": 1}


def called(result: ToolResult) -> list[str]:
    """The counters that a call of a tool raises by one."""
    names = ["tool_calls_total"]
    if result.kind:
        names.append(series("tool_errors_total", kind=result.kind))
    if result.kind in (ErrorKind.INVALID_ARGUMENTS, ErrorKind.BUG):
        side = "tool" if result.kind is ErrorKind.BUG else "arguments"
        names.append(series("contract_violations_total", source=side))
    return names


def as_text(values: Mapping[str, float]) -> str:
    ended = {key: n for key, n in values.items() if key.startswith("jobs_total{")}
    if total := sum(n for key, n in ended.items() if '"cancelled"' not in key):
        done = sum(n for key, n in ended.items() if '"done"' in key)
        values = {**values, "job_success_ratio": done / total}
    lines = []
    for name, (kind, meaning) in _FAMILIES.items():
        ends = ("_bucket", "_sum", "_count") if kind == "histogram" else ("",)
        names = [name + end for end in ends]
        own = {key: value for key, value in values.items() if key.partition("{")[0] in names}
        lines += [f"# HELP clinic_{name} {meaning}", f"# TYPE clinic_{name} {kind}"]
        # A counter that is absent until its first event would hide that event from an alert.
        shown = own or ({name: 0} if kind == "counter" else {})
        lines += [f"clinic_{key} {value:.15g}" for key, value in shown.items()]
    return "\n".join(lines) + "\n"
