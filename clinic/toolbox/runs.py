"""Where the runs of `clinic ask` are kept, and what they came to."""

from contextlib import AbstractContextManager
from pathlib import Path

from clinic.agent.state import AgentState
from clinic.errors import ClinicError
from clinic.locks import locked
from clinic.results import Verdict

_FOLDER = "runs"


def run_path(out: Path, rid: str) -> Path:
    return out / _FOLDER / f"{rid}.json"


def find_run(out: Path, run: str | None) -> Path:
    """A run by its file or by the start of its id. With neither, the latest."""
    if run and Path(run).is_file():
        return Path(run)
    paths = [path for path in (out / _FOLDER).glob("*.json") if path.stem.startswith(run or "")]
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


def out_of(path: Path, default: Path) -> Path:
    """The output folder, and so the audit log, that a run's file belongs to."""
    return path.parent.parent if path.parent.name == _FOLDER else default


def in_use(path: Path) -> AbstractContextManager[None]:
    """Keeps a second command from resuming or deciding on a run at the same time."""
    return locked(path.with_name(f".{path.name}.lock"), timeout=0)


def verdict_of(state: AgentState) -> Verdict:
    """A run passes if it answered, and every check that it ran passed."""
    checks = [fact for fact in state.facts.values() if fact.essential and ".verdict" in fact.key]
    return Verdict.worst([state.verdict, *(Verdict(str(fact.value)) for fact in checks)])
