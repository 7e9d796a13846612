"""Where the runs of `clinic ask` are kept, and what they came to."""

from pathlib import Path

from clinic.agent.state import AgentState
from clinic.errors import ClinicError
from clinic.results import Verdict


def run_path(out: Path, rid: str) -> Path:
    return out / "runs" / f"{rid}.json"


def find_run(out: Path, run: str | None) -> Path:
    """A run by its file or by the start of its id. With neither, the latest."""
    if run and Path(run).is_file():
        return Path(run)
    paths = [path for path in (out / "runs").glob("*.json") if path.stem.startswith(run or "")]
    if not paths:
        raise ClinicError(
            f"{out}: holds no run{f' {run!r}' if run else ''}. Give --out the folder that "
            "`clinic ask` wrote to, or give the path of its --state file."
        )
    if run and len(paths) > 1:
        raise ClinicError(
            f"{len(paths)} runs have an id that starts with {run!r}. Give more of it."
        )
    return max(paths, key=lambda path: path.stat().st_mtime_ns)


def verdict_of(state: AgentState) -> Verdict:
    """A run passes if it answered, and every check that it ran passed."""
    checks = [fact for fact in state.facts.values() if fact.essential and ".verdict" in fact.key]
    return Verdict.worst([state.verdict, *(Verdict(str(fact.value)) for fact in checks)])
