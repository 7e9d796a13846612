"""The independence of one pair, from evidence that exists already. Nothing is run or written."""

from contextlib import suppress
from pathlib import Path

from clinic.config import Config
from clinic.datasets.catalog import Catalog
from clinic.errors import ClinicError, unknown_name
from clinic.qc.compare.folders import pair_names
from clinic.qc.independence.evidence import Evidence, evidence_path
from clinic.qc.independence.observation import Side
from clinic.qc.independence.result import PRODUCTION, QC, Independence, IndependenceStatus
from clinic.settings.independence import PairSettings


def assess_pair(pair: PairSettings, config: Config) -> Independence:
    """From the two SAS logs, or else from what `clinic pair` saved. `observed_by` may be empty."""
    sides = sides_of(pair, config)
    if all(side.log for side in sides):
        # Slow to import, and most pairs have no logs.
        from clinic.qc.independence.conclusion import conclude, new_record, read_logs

        return conclude(new_record(pair, config), sides, read_logs(sides, pair, config))
    path = evidence_path(config.study.out, pair.dataset)
    if not path.exists():
        gap = "The programs have not been watched. Run `clinic pair`, or name their SAS logs."
        return Independence(IndependenceStatus.UNVERIFIED, gaps=(gap,))
    return Evidence.load(path).applied_to({side.name: side.output for side in sides}, pair.inputs)


def pair_files(pair: PairSettings, config: Config) -> tuple[Path, ...]:
    """The files on which `assess_pair` depends. Some of them may not exist."""
    sides = sides_of(pair, config)
    files = [side.output for side in sides]
    if not all(side.log for side in sides):
        return (*files, evidence_path(config.study.out, pair.dataset))
    from clinic.qc.independence.conclusion import logged_files

    files += [*(side.log for side in sides if side.log), *(side.sas_program for side in sides)]
    with suppress(ClinicError):
        files += logged_files(sides, pair, config)
    return tuple({path.resolve(): path for path in reversed(files)}.values())[::-1]


def sides_of(pair: PairSettings, config: Config) -> tuple[Side, Side]:
    production = pair.production_output or _found(
        pair, "production_output", config.study.data, config
    )
    qc = pair.qc_output or _found(pair, "qc_output", config.study.against, config)
    if production.absolute() == qc.absolute():
        raise ClinicError(f"{qc}: is the output of both sides. Give each side a file of its own.")
    return (
        Side(PRODUCTION, production, pair.production, pair.production_log, pair.production_program),
        Side(QC, qc, pair.qc, pair.qc_log, pair.qc_program),
    )


def _found(pair: PairSettings, setting: str, folder: Path | None, config: Config) -> Path:
    if folder is None:
        raise ClinicError(f"the pair {pair.dataset} has no {setting}. Add it under [[pairs]].")
    catalog = Catalog.of(folder, config.read)
    for names in pair_names([pair.dataset], catalog.names):
        if names.base and names.other:
            return catalog.path(names.other)
    raise unknown_name("dataset", pair.dataset, catalog.names, f"{folder}, for want of {setting}")
