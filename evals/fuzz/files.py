"""The files that users bring, with the code that next uses each. A failed `assert` is a fault."""

import json
import math
from itertools import product
from pathlib import Path
from typing import Any

from clinic.config import Config
from clinic.datasets.readers import read_dataset
from clinic.datasets.spec import read_spec
from clinic.expr import compile_expression
from clinic.qc.compare.folders import compare
from clinic.qc.describe import describe
from clinic.qc.independence.assess import assess_pair
from clinic.qc.independence.observation import Observation
from clinic.qc.independence.traced import TraceReader
from clinic.qc.logs.check import check_logs
from clinic.qc.rules.run import check
from clinic.qc.spec import check_spec
from clinic.qc.tables.check import check_table, make_table
from clinic.qc.tables.compare import compare_rtf
from clinic.qc.tables.shell import BUILT_IN
from clinic.report import check as check_report
from clinic.report import compare as compare_report
from clinic.report import describe as describe_report
from clinic.report import logs as logs_report
from clinic.report import table as table_report
from clinic.settings.independence import PairSettings
from clinic.settings.logs import LogSettings
from clinic.settings.tables import TableSettings
from clinic.study.demo import make_study
from clinic.study.demo.table import demographics_rtf
from evals.fuzz import mutations, seeds
from evals.fuzz.harness import ROOT, Trial
from evals.fuzz.seeds import save, small_study
from tests.sas7bdat_writer import write_sas7bdat
from tests.spec_writers import define_text, spec_sheets, workbook_parts, zipped
from tests.writers import write_csv, write_json, write_xpt


def xpt() -> Trial:
    one, other = (write_xpt(d, f"{d.name}.xpt") for d in (seeds.subjects(), seeds.vital_signs()))
    library = save("library.xpt", one.read_bytes() + other.read_bytes()[240:])
    later = save("v8.xpt", seeds.as_version_8(one.read_bytes()))
    return Trial([one, other, library, later], _read_dataset, mutations.damage_bytes)


def sas7bdat() -> Trial:
    layouts = product((None, "rle", "rdc"), (4, 8), "<>")
    files = [
        write_sas7bdat(
            seeds.subjects().take([0, 1, 2, 3] * 5),
            f"{number}.sas7bdat",
            compression=compression,
            word=word,
            order=order,
            page_size=2048,
            deleted={2, 17},
            moved={1},
            amended=number % 3 == 0,
        )
        for number, (compression, word, order) in enumerate(layouts)
    ]
    return Trial(files, _read_dataset, mutations.damage_bytes)


def dataset_json() -> Trial:
    files = [write_json(seeds.subjects(), f"adsl.{suffix}") for suffix in ("json", "ndjson")]
    return Trial(files, _read_dataset, mutations.damage_json)


def dsjc() -> Trial:
    return Trial([write_json(seeds.subjects(), "adsl.dsjc")], _read_dataset, mutations.damage_gzip)


def csv() -> Trial:
    files = [write_csv(seeds.subjects(), "adsl.csv")]
    files += [save(name, text) for name, text in seeds.CSV_FILES.items()]
    return Trial(files, _read_dataset, mutations.damage_text)


def study_data() -> Trial:
    """Datasets that still read, so that odd values reach the rules and the comparison."""
    clean = make_study(3, faults=False).production
    files = [write_json(d.take(range(min(d.n_rows, 12))), f"{n}.json") for n, d in clean.items()]
    before = {path: read_dataset(path) for path in files}

    def read(path: Path) -> None:
        checked = check(path)
        bugs = [item for item in checked.not_run if "a bug in clinic" in item.reason]
        assert not bugs, f"{bugs[0].rule}: {bugs[0].reason}"
        _render(check_report, checked)
        _render(compare_report, compare(before[path], path))

    return Trial(files, read, mutations.damage_cells)


def define() -> Trial:
    files = [save(f"{version}.xml", define_text(version)) for version in ("1.0", "2.0", "2.1")]
    return Trial(files, _read_spec, mutations.damage_markup)


def xlsx() -> Trial:
    books = (zipped(workbook_parts(spec_sheets(), inline)) for inline in (False, True))
    files = [save(f"{number}.xlsx", book) for number, book in enumerate(books)]
    return Trial(files, _read_spec, mutations.damage_archive)


def rtf() -> Trial:
    clean = save("clean.rtf", seeds.RTF)

    def read(path: Path) -> None:
        compare_rtf(clean, path)
        _render(table_report, check_table(TableSettings(path), None))

    files = [save("table.rtf", seeds.RTF), save("typed.rtf", seeds.TYPED_RTF)]
    return Trial(files, read, mutations.damage_text)


def rtf_checked() -> Trial:
    """A table against the data, so that damaged figures and labels reach the checks."""
    catalog = small_study()

    def read(path: Path) -> None:
        _render(table_report, check_table(TableSettings(path, Path("demographics")), catalog))

    table = save("table.rtf", demographics_rtf(catalog.open("adsl"), False))
    return Trial([table], read, mutations.damage_text)


def shell() -> Trial:
    catalog, folder = small_study(), ROOT / "clinic/qc/tables/shells"
    files = [save(f"my-{name}.toml", (folder / f"{name}.toml").read_bytes()) for name in BUILT_IN]
    return Trial(files, lambda path: make_table(path, catalog), mutations.damage_toml)


def log() -> Trial:
    def read(path: Path) -> None:
        _render(logs_report, check_logs([path], LogSettings()))

    files = [save(name, text) for name, text in seeds.LOGS.items()]
    return Trial(files, read, mutations.damage_text)


def sas_pair() -> Trial:
    """Two SAS logs, for the files that each program read and wrote."""
    outputs = {}
    for side in ("production", "qc"):
        Path(side).mkdir()
        outputs[side] = write_xpt(seeds.subjects(), f"{side}/adsl.xpt")
    logs = [save(f"{side}.log", seeds.sas_run(side)) for side in outputs]
    pair = PairSettings(
        "adsl",
        production_log=logs[0],
        qc_log=logs[1],
        production_output=outputs["production"],
        qc_output=outputs["qc"],
    )
    return Trial(logs, lambda path: assess_pair(pair, Config()), mutations.damage_text)


def strace() -> Trial:
    def read(path: Path) -> None:
        lines = path.read_bytes().decode("latin-1").split("\n")
        TraceReader(Observation("qc", "strace"), "/study", []).read(lines)

    return Trial([save("trace.txt", seeds.TRACE)], read, mutations.damage_text)


def expression() -> Trial:
    adsl = seeds.subjects()

    def read(path: Path) -> None:
        text = path.read_bytes().decode("utf-8", "surrogateescape")  # As a command line is.
        _assert_values(compile_expression(text, adsl, adsl).column().values)

    files = [save(f"{number}.txt", text) for number, text in enumerate(seeds.EXPRESSIONS)]
    return Trial(files, read, mutations.damage_text)


def settings() -> Trial:
    files = [save("clinic.toml", seeds.SETTINGS)]
    return Trial(files, lambda path: Config.load(path, env={}), mutations.damage_toml)


def _read_dataset(path: Path) -> None:
    dataset = read_dataset(path)
    for column in dataset.columns(dataset.names):
        assert len(column) == dataset.n_rows, "a column is half read"
        _assert_values(column.values)
    _render(describe_report, describe(dataset))


def _assert_values(values: Any) -> None:
    for value in values:
        assert not isinstance(value, float) or math.isfinite(value), "a number is not finite"
        assert not isinstance(value, str) or value == (value.rstrip(" ") or None), "blanks stay"


def _read_spec(path: Path) -> None:
    spec, adsl = read_spec(path), seeds.subjects()
    for dataset in (adsl, seeds.vital_signs()):
        check_spec(spec.typed(dataset), spec, adsl)


def _render(report: Any, result: object) -> None:
    json.dumps(report.as_json(result), allow_nan=False)
    report.as_text(result)
