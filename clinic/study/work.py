"""Doing one item, in whichever process the executor chose, and storing its result."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from clinic.config import Config
from clinic.datasets.catalog import Catalog
from clinic.datasets.readers import read_dataset
from clinic.datasets.spec import read_spec
from clinic.datasets.values import show
from clinic.errors import ClinicError
from clinic.files import file_digest, write_atomic
from clinic.qc.compare.folders import NamePair, merge
from clinic.qc.compare.listing import HEADER, Listing
from clinic.qc.compare.pair import compare_pair
from clinic.qc.compare.result import PRODUCTION_QC
from clinic.qc.independence.assess import assess_pair
from clinic.qc.logs.check import check_logs
from clinic.qc.missingness import missing_map
from clinic.qc.overview import Detail, ItemKind
from clinic.qc.rules.run import check_dataset, check_study
from clinic.records import from_plain
from clinic.report.sheet import write_sheet
from clinic.results import Json, digest_of
from clinic.study.evidence import dump
from clinic.study.jobs import Job, digest_if_there, study_of
from clinic.study.stored import listing_name, result_name

MAX_STUDIES = 10


def perform(config: Config, job: Json) -> dict[str, str]:
    """Do an item, and return the SHA-256 of each file that holds its result."""
    todo, out = from_plain(Job, job, "an item"), config.study.out
    detail = _WORK[todo.item.kind](todo, config)
    for path, digest in zip(todo.inputs, todo.item.inputs.values(), strict=True):
        if digest_if_there(path) != digest:
            raise ClinicError(f"{path}: changed while it was being checked. Run again.")
    write_atomic(out / result_name(todo), dump(detail))
    names = [name for name in (result_name(todo), listing_name(todo)) if (out / name).exists()]
    return {name: file_digest(out / name) for name in names}


def _check(job: Job, config: Config) -> Detail:
    study, name = study_of(filter(None, job.paths), config), job.item.dataset
    if not name:
        return Detail(check=check_study(study))
    dataset = study.open(name)
    ids = dataset.column("STUDYID").values if "STUDYID" in dataset else ()
    studies = tuple(sorted(filter(None, map(show, ids)))[:MAX_STUDIES])
    return Detail(check_dataset(study, name), missing_map(dataset), studies=studies)


def _compare(job: Job, config: Config) -> Detail:
    (base, other), name = job.paths, job.item.dataset
    names = [NamePair(name, *(path.stem.lower() if path else None for path in (base, other)))]
    if base is None or other is None:
        result = merge(names, [], config.compare, labels=PRODUCTION_QC)
        # An acceptance covers this file, and not whatever later comes under its name.
        content = [file_digest(path) for path in job.paths if path]
        bound = [replace(d, digest=digest_of(d.digest, content)) for d in result.one_sided]
        return Detail(compare=replace(result, one_sided=tuple(bound)))
    ours, theirs = (read_dataset(p, options=config.read.for_path(p)) for p in (base, other))
    spec = None
    with suppress(ClinicError):  # The checks report it, and keys can be inferred.
        spec = read_spec(job.spec) if job.spec else None
    rows: Listing = []
    pair = compare_pair(
        ours,
        theirs,
        name=name,
        settings=config.compare,
        spec=spec,
        listing=rows,
        labels=PRODUCTION_QC,
    )
    if rows:
        write_sheet(config.study.out / listing_name(job), HEADER, rows)
    return Detail(compare=merge(names, [pair], config.compare, labels=PRODUCTION_QC))


def _independence(job: Job, config: Config) -> Detail:
    assert job.pair is not None
    return Detail(independence=assess_pair(job.pair, config))


def _log(job: Job, config: Config) -> Detail:
    return Detail(logs=check_logs(list(filter(None, job.paths)), config.logs, config.read))


def _table(job: Job, config: Config) -> Detail:
    # Slow to import, and many studies have no tables yet.
    from clinic.qc.tables.check import check_table
    from clinic.qc.tables.compare import compare_rtf

    paths = list(filter(None, job.paths))
    if job.table is None:
        return Detail(rtf=compare_rtf(paths[0], paths[1]))
    return Detail(table=check_table(job.table, Catalog.of(paths, config.read)))


_WORK: dict[ItemKind, Callable[[Job, Config], Detail]] = {
    ItemKind.CHECK: _check,
    ItemKind.COMPARE: _compare,
    ItemKind.INDEPENDENCE: _independence,
    ItemKind.LOG: _log,
    ItemKind.TABLE: _table,
}
