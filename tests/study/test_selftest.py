import json
from pathlib import Path

from clinic.datasets import xpt


def test_it_passes_and_leaves_a_record(cli):
    outcome = cli("selftest", "--json")
    record = json.loads(Path(outcome.json["record"]).read_text("utf-8"))
    assert [check for check in record["checks"] if not check["passed"]] == []
    assert (outcome.code, record["verdict"]) == (0, "pass")
    areas = {check["area"] for check in record["checks"]}
    assert areas == {"readers", "rules", "compare", "statistics", "guards"}


def test_it_fails_on_a_machine_that_computes_otherwise(cli, monkeypatch):
    monkeypatch.setattr(xpt, "_SCALES", [scale * 2 for scale in xpt._SCALES])
    outcome = cli("selftest")
    assert outcome.code == 1
    assert "IBM floating point: expected" in outcome.out
