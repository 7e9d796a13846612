import json

import pytest

from clinic.datasets.catalog import Catalog
from clinic.qc.tables.check import check_table
from clinic.qc.tables.compare import compare_rtf
from clinic.settings.tables import TableSettings
from evals.pilot.digits import TABLES, missed
from tests.conftest import ROOT


def check(shared, name, shell, data="pilot-sas"):
    entry = TableSettings(shared / f"data/tables/{name}.rtf", shell)
    return check_table(entry, Catalog.of(shared / "data" / data))


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("side", ["sas", "r"])
def test_the_pilot_tables(shared, name, side):
    known = json.loads((shared / "data/tables/expected.json").read_bytes())["tables"][name]
    result = check(shared, name, ROOT / f"evals/pilot/{name}.toml", f"pilot-{side}")
    assert result.n_checked >= known["figures_checked"]
    assert result.unchecked == result.rows_only_data == result.rows_only_table == ()
    wrong = [m for m in known["mismatches"] if not m[f"match_{side}"]]
    figures = [(m.printed, m.expected) for m in result.mismatches if m.statistic != "p"]
    assert sorted(figures) == sorted((m["published"], m[f"from_{side}_adam"]) for m in wrong)
    if side == "sas":
        assert [m.cause for m in result.mismatches] == ["rounding_tie"] * len(wrong)


@pytest.mark.parametrize("name", TABLES)
def test_changed_digits_are_caught_at_their_cells(shared, name):
    n_tried, wrong = missed(name, shared / "data", range(3, 4), stride=7)
    assert n_tried > 10
    assert wrong == []


@pytest.mark.parametrize("name", [*TABLES, "14-3.01", "sas_ods_race_analysis"])
def test_no_false_alarm_with_no_shell(shared, name):
    result = check(shared, name, None)
    assert (result.verdict, result.n_checked > 0) == ("incomplete", True)


def test_an_earlier_run_is_equal(shared):
    tables = shared / "data/tables"
    assert compare_rtf(tables / "14-2.01.rtf", tables / "14-2.01_earlier_run.rtf").verdict == "pass"
    assert compare_rtf(tables / "14-1.01.rtf", tables / "14-1.02.rtf").verdict == "fail"
