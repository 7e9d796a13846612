"""`clinic pair`: watch the two programs, compare what they made, and keep the evidence."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from clinic.config import Config
from clinic.datasets.spec import read_spec
from clinic.errors import ClinicError
from clinic.files import file_digest
from clinic.qc.compare.folders import compare
from clinic.qc.compare.result import PRODUCTION_QC, CompareResult
from clinic.qc.independence.assess import sides_of
from clinic.qc.independence.commands import Command
from clinic.qc.independence.conclusion import conclude, new_record, read_logs
from clinic.qc.independence.evidence import Evidence, evidence_path
from clinic.qc.independence.observation import Observation, Side
from clinic.qc.independence.places import real
from clinic.qc.independence.record import Work, print_of
from clinic.qc.independence.result import Action, Independence, side_name
from clinic.results import Verdict
from clinic.settings.independence import PairSettings


@dataclass(frozen=True)
class PairResult:
    verdict: Verdict
    independence: Independence
    #: None if an output is missing or unreadable, which `problems` then says.
    compare: CompareResult | None
    problems: tuple[str, ...] = ()
    #: The file in which the evidence was saved for `clinic qc`.
    evidence: str | None = None


def run_pair(
    pair: PairSettings, config: Config, folder: Path = Path(), keys: Sequence[str] | None = None
) -> PairResult:
    """Commands run in `folder`, production's first."""
    sides = sides_of(pair, config)
    _check(pair, sides, config)
    commands = {s.name: Command.parse(s.name, s.command, folder) for s in sides if s.command}
    seen = {one.side: one for one in read_logs(sides, pair, config)}
    record = new_record(pair, config)
    record.earlier += [
        (print_of(real(s.output)), Work(s.name, real(s.output), "output")) for s in sides
    ]
    record.cleared |= _cleared(evidence_path(config.study.out, pair.dataset), sides)
    for side, other in (sides, sides[::-1]):
        if side.name in commands:
            seen[side.name] = _watch(commands[side.name], side, other, config)
    independence = conclude(record, sides, [seen[side.name] for side in sides])

    problems = [seen[side.name].failure for side in sides if seen[side.name].failure]
    missing = [side for side in sides if not side.output.is_file()]
    problems += [
        f"{side_name(s.name, first=True)}'s output {s.output} is not there." for s in missing
    ]
    if missing:
        return PairResult(Verdict.FAIL, independence, None, tuple(problems))
    saved = _save(pair, sides, independence, config)
    result = PairResult(Verdict.FAIL, independence, None, tuple(problems), saved)
    try:
        comparison = _compare(sides, keys, config)
    except ClinicError as error:
        if not problems and independence.verdict is not Verdict.FAIL:
            raise
        return replace(result, problems=(*problems, str(error)))  # What is known outranks it.
    verdicts = [comparison.verdict, independence.verdict, *[Verdict.FAIL] * len(problems)]
    return replace(result, verdict=Verdict.worst(verdicts), compare=comparison)


def _check(pair: PairSettings, sides: Sequence[Side], config: Config) -> None:
    for side in sides:
        if not (side.command or side.log):
            raise ClinicError(
                f"nothing to go by for {side_name(side.name)}. "
                f"Give its command (--{side.name}) or its SAS log (--{side.name}-log)."
            )
        if side.output.is_dir():
            raise ClinicError(f"{side.output}: is a folder. Name the dataset's file in it.")
        if real(side.output) in map(real, pair.inputs):
            raise ClinicError(f"{side.output}: is an output, so it cannot be an input too.")
        if side.command and side.program and not side.program.is_file():
            raise ClinicError(f"{side.program}: no such program. Check the path.")
    if any(side.command for side in sides):
        for path in pair.inputs:
            if not path.exists():
                raise ClinicError(f"{path}: no such input. Check the path.")
    evidence = real(evidence_path(config.study.out, pair.dataset).parent)
    for folder in filter(None, (config.study.data, config.study.against, config.study.sdtm)):
        if real(folder) in (evidence, real(config.study.out)):
            raise ClinicError(f"{config.study.out}: is a data folder. Give another with --out.")


def _cleared(path: Path, sides: Sequence[Side]) -> set[str]:
    """Some writers, such as readr's, look into the file that they are about to replace."""
    with suppress(ClinicError):
        earlier = Evidence.load(path)
        if earlier.independence.verdict is Verdict.PASS:
            digests = {s.name: file_digest(s.output) for s in sides if s.output.is_file()}
            return {name for name in digests if digests[name] == earlier.outputs.get(name)}
    return set()


def _watch(command: Command, side: Side, other: Side, config: Config) -> Observation:
    before = print_of(real(other.output))
    seen = command.run(side.output, config.independence.strace)
    path = real(other.output)
    touched = any(e.action is not Action.READ and path in (e.path, e.source) for e in seen.events)
    if print_of(path) != before and not touched:
        seen.saw(Action.CHANGE, path)  # By whatever means: it was the only one running.
    return seen


def _save(pair: PairSettings, sides: Sequence[Side], found: Independence, config: Config) -> str:
    path = evidence_path(config.study.out, pair.dataset)
    digests = {side.name: file_digest(side.output) for side in sides}
    Evidence(digests, tuple(name.name for name in pair.inputs), found).save(path)
    return str(path)


def _compare(sides: Sequence[Side], keys: Sequence[str] | None, config: Config) -> CompareResult:
    spec = config.study.define or config.study.spec
    return compare(
        sides[0].output,
        sides[1].output,
        keys=keys,
        settings=config.compare,
        read=config.read,
        spec=read_spec(spec) if spec else None,
        labels=PRODUCTION_QC,
    )
