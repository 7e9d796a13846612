"""`clinic qc`: a plan over the items that are not current, and then the evidence."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path

from clinic.config import Config, find_config
from clinic.errors import ClinicError
from clinic.files import StrPath
from clinic.qc.independence.evidence import evidence_path
from clinic.qc.overview import Detail, Item, Overview, StudyResult
from clinic.records import to_plain
from clinic.study.acceptances import acceptances_path, read_acceptances
from clinic.study.evidence import Folder
from clinic.study.jobs import Agenda, Job
from clinic.study.publish import publish
from clinic.study.scope import Places
from clinic.study.stored import finished
from clinic.study.workers import default_executor

#: Told of each item as it ends: its name, how many have ended, and how many there are to do.
Progress = Callable[[str, int, int], object]

_TOOL = "do_item"
_ARGUMENTS = {
    "type": "object",
    "properties": {"job": {"type": "object", "description": "The item and its inputs."}},
    "required": ["job"],
    "additionalProperties": False,
}


def run_qc(
    folder: StrPath | None = None,
    against: StrPath | None = None,
    out: StrPath | None = None,
    *,
    config: Config | None = None,
    executor: Executor | None = None,
) -> StudyResult:
    """QC a study as `clinic qc` does, on any executor whose workers see the same files.

    Without `config`, the settings are those of the `clinic.toml` in `folder` or the working folder.
    """
    settings_file = None if config else find_config(*filter(None, [folder]))
    config = (config or Config.load(settings_file)).override(
        "study", against=against and Path(against), out=out and Path(out)
    )
    return run_study(config, Path(folder) if folder else None, settings_file, executor=executor)


def run_study(
    config: Config,
    folder: Path | None = None,
    settings_file: Path | None = None,
    *,
    executor: Executor | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    cancelled: Callable[[], bool] | None = None,
    rid: str | None = None,
) -> StudyResult:
    """`config` is `settings_file` with flags on top."""
    config, folder = _located(config, folder, settings_file)
    # Bad input is refused before anything is written.
    agenda = Agenda.of(Places.of(config, folder, settings_file, None))
    _keep_out_of_data(agenda.config)
    output = Folder(agenda.places.out, rid)
    with output.writing():
        earlier = output.journal.scope
        if earlier and earlier.root != agenda.places.scope.root:
            agenda = Agenda.of(Places.of(config, folder, settings_file, earlier))
        run = _Run(agenda, output, progress)
        accepted = read_acceptances(acceptances_path(agenda.config))
        if run.todo:
            _validate(agenda)
        output.record("qc_start", scope=agenda.places.scope, n_to_do=len(run.todo))
        output.note_lost_signed_reports()
        run.do(executor, jobs, cancelled)
        study = agenda.config.study
        overview = Overview(
            tuple(run.items.values()),
            accepted,
            agenda.places.name(study.data or Path()),
            agenda.places.name(study.against) if study.against else "",
            agenda.not_double_programmed(),
            agenda.notes(),
        )
        result = publish(output, overview, run.details, acceptances_path(agenda.config))
        output.record("qc_end", verdict=result.verdict, evidence=result.evidence)
    return replace(result, redone=tuple(run.todo))


def _located(
    config: Config, folder: Path | None, settings_file: Path | None
) -> tuple[Config, Path | None]:
    """The settings, and the folder to search where they do not say it themselves."""
    study, home = config.study, settings_file and settings_file.parent
    if not (study.folder or study.data):
        return config, folder or home
    own = [place.resolve() for place in (home, study.folder, study.data) if place]
    if folder is None or folder.resolve() in own:
        return config, None
    filed = Config.load(settings_file, {})
    mixed = {
        "against": study.against and study.against == filed.study.against,
        "[[pairs]]": filed.pairs,
        "[[tables]]": filed.tables,
        "the paths of [logs]": filed.logs.paths,
    }
    if named := ", ".join(name for name, is_set in mixed.items() if is_set):
        raise ClinicError(
            f"{settings_file} is for the study in {study.folder or study.data}, and {folder} would "
            f"be mixed with its {named}. Change its paths and run clinic qc alone, or use a "
            f"working folder of its own for {folder}."
        )
    return replace(config, study=replace(study, folder=None, data=None)), folder


def _validate(agenda: Agenda) -> None:
    """A mistake in the settings stops the run, but a damaged spec fails only its own items."""
    from clinic.qc.rules.run import validate  # Not needed where nothing has changed.

    study, settings = agenda.study(), agenda.config.study
    for path in filter(None, (settings.define, settings.spec)):
        if not path.is_file():
            raise ClinicError(f"{path}: no such file. Check the path.")
    try:
        study.references()
    except ClinicError:
        return
    validate(study)


class _Run:
    """The items, each with a stored result that is still current or else still to do."""

    def __init__(self, agenda: Agenda, output: Folder, progress: Progress | None) -> None:
        self.config, self.output, self.progress = agenda.config, output, progress
        self.items: dict[str, Item] = {}
        self.details: dict[str, Detail] = {}
        self.todo: dict[str, Job] = {}
        self.n_ended = 0
        for job in agenda.jobs():
            self.items[job.item.name] = job.item
            stored = output.journal.done.get(job.key)
            if doubt := _unvouched(job, output):
                self.items[job.item.name] = replace(job.item, error=doubt)
            elif job.item.error:
                continue
            elif stored and output.holds(stored):
                self._take(job, stored)
            else:
                self.todo[job.item.name] = job

    def do(
        self, executor: Executor | None, jobs: int | None, cancelled: Callable[[], bool] | None
    ) -> None:
        if not self.todo:
            return
        from clinic.agent.plan import Plan, Task  # Not needed where nothing has changed.
        from clinic.agent.registry import ToolRegistry
        from clinic.agent.tasks import literal
        from clinic.study.work import perform

        registry = ToolRegistry()
        description = "Do one item of a study's QC. Use it when the item is not current."
        # What it stores is named by its inputs' hashes, so doing it twice changes nothing.
        register = registry.tool(
            _TOOL, description, _ARGUMENTS, output={"type": "object"}, side_effect="read"
        )
        register(partial(perform, self.config))
        # The largest first, so that none is left to run alone at the end.
        ordered = sorted(self.todo.values(), key=_size, reverse=True)
        by_id = {f"item{number}": job for number, job in enumerate(ordered)}
        plan = Plan([Task(n, _TOOL, literal({"job": to_plain(job)})) for n, job in by_id.items()])

        def on_task(task: Task) -> None:
            assert task.result is not None
            self._end(by_id[task.id], task.result.data, task.result.error)

        with default_executor(executor, jobs, sum(map(_size, ordered))) as workers:
            plan.run(registry, workers, on_task=on_task, cancelled=cancelled)
        if self.n_ended < len(self.todo):
            raise ClinicError("the run was cancelled. Run it again to finish it.")

    def _end(self, job: Job, files: Mapping[str, str], error: str | None) -> None:
        name = job.item.name
        if error is None:
            self._take(job, files)
            self.output.record("qc_item", item=name, key=job.key, files=files)
        else:
            self.items[name] = replace(job.item, error=error.replace(_TOOL, "clinic"))
        self.n_ended += 1
        if self.progress:
            self.progress(name, self.n_ended, len(self.todo))

    def _take(self, job: Job, files: Mapping[str, str]) -> None:
        name = job.item.name
        self.items[name], self.details[name] = finished(job, dict(files), self.output.out)


def _unvouched(job: Job, output: Folder) -> str:
    """A file that says two programs were independent counts only as `clinic pair` left it."""
    path = evidence_path(output.out, job.pair.dataset) if job.pair else None
    if path is None or path not in job.inputs:
        return ""
    name = path.relative_to(output.out).as_posix()
    if output.holds({name: output.journal.pair_files.get(name, "")}):
        return ""
    return f"{name} is not as clinic pair left it in this folder. Run clinic pair again."


def _size(job: Job) -> int:
    return sum(path.stat().st_size for path in job.inputs if path.is_file())


def _keep_out_of_data(config: Config) -> None:
    study = config.study
    if any(
        side and side.resolve() == study.out for side in (study.data, study.against, study.sdtm)
    ):
        raise ClinicError(
            f"{study.out}: holds the data, and is never written to. Give another --out."
        )
    if study.out.exists() and not study.out.is_dir():
        raise ClinicError(f"{study.out}: is a file. Give --out a folder.")
