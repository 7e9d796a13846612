from pathlib import Path

import pytest

from clinic.datasets.catalog import Catalog
from clinic.qc.tables.check import check_table
from clinic.settings.tables import TableSettings
from clinic.study.demo import make_study
from clinic.study.demo.table import demographics_rtf


@pytest.mark.parametrize(("n_subjects", "seed"), [(30, 1), (100, 2)])
def test_the_planted_fault_is_all_that_is_found(n_subjects, seed):
    study = make_study(n_subjects, seed, faults=False)
    study.write(Path())
    entry, catalog = TableSettings(Path("t.rtf"), Path("demographics")), Catalog.of("production")
    entry.rtf.write_text(demographics_rtf(study.production["adsl"], fault=False), "ascii")
    assert check_table(entry, catalog).verdict == "pass"
    entry.rtf.write_text(demographics_rtf(study.production["adsl"], fault=True), "ascii")
    assert [(m.row, m.cause) for m in check_table(entry, catalog).faults] == [
        ("Sex / Female", "other_denominator"),
        ("Sex / Male", "other_denominator"),
    ]
