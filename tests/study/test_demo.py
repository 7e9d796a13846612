from pathlib import Path

import pytest

from clinic import check, compare
from clinic.study.demo import make_study
from clinic.study.demo.table import demographics_rtf
from tests.conftest import ROOT


@pytest.fixture(scope="module")
def faulty():
    return make_study()


def test_the_files_in_data_are_what_the_generator_makes(faulty):
    faulty.write(Path())
    made = {path.as_posix(): path.read_bytes() for path in Path().glob("*/*.csv")}
    made["tables/demographics.rtf"] = demographics_rtf(faulty.production["adsl"]).encode()
    kept = {p.relative_to(ROOT / "data").as_posix(): p for p in (ROOT / "data").glob("*/*.*")}
    assert made.keys() == kept.keys()
    assert [name for name in made if made[name] != kept[name].read_bytes()] == []
    assert sum(map(len, made.values())) < 3_000_000


def test_the_study_scales_and_follows_its_seed():
    def ages(seed):
        return list(make_study(30, seed).production["adsl"].column("AGE"))

    assert len(ages(1)) == 30
    assert ages(1) == ages(1) != ages(2)


def test_every_planted_fault_is_found(faulty):
    findings = check(ROOT / "data/production").findings
    causes = {
        (pair.name, cause.label, variable)
        for pair in compare(ROOT / "data/production", ROOT / "data/qc").datasets
        for cause in pair.differences
        for variable in cause.variables or [None]
    }
    assert len(faulty.faults) == 13
    for fault in faulty.faults:
        if fault.side == "both":
            assert any(
                f.dataset == fault.dataset and fault.variable in f.variables for f in findings
            ), fault
        else:
            assert (fault.dataset, fault.cause or "rows_only_base", fault.variable) in causes


def test_the_tour_shows_each_outcome_and_leaves_sound_evidence(cli, monkeypatch):
    monkeypatch.setenv("CLINIC_DATA", "nowhere")
    Path("clinic-out").mkdir()
    Path("clinic-out/audit.jsonl").write_text("a real study's", "utf-8")
    outcome = cli("demo", "--json")
    assert outcome.code == 0
    assert [(s["command"].split()[1], s["exit_code"]) for s in outcome.json["steps"]] == [
        *[("pair", 1), ("pair", 1), ("qc", 1), ("accept", 0), ("sign", 1), ("ask", 0)],
        *[("qc", 0), ("sign", 0), ("verify", 0), ("status", 3), ("verify", 1)],
    ]
    assert Path("clinic-out/audit.jsonl").read_text("utf-8") == "a real study's"
    monkeypatch.delenv("CLINIC_DATA")
    out = Path(outcome.json["report"]).parent
    assert "Demo reviewer" in Path(outcome.json["signed_report"]).read_text("utf-8")
    assert cli("verify", "--out", out).code == 0
    assert cli("status", "--out", out / "demo-sound-study/evidence").code == 0
    statuses = {i["name"]: i["status"] for i in cli("status", "--out", out, "--json").json["items"]}
    assert (statuses["independence ADAE"], statuses["compare ADAE"]) == ("passed", "passed")

    (record,) = out.glob("independence/*.json")
    record.write_bytes(record.read_bytes() + b"\n")
    assert "run clinic pair again" in cli("verify", "--out", out).out
    result = cli("qc", out / "demo-study", "--out", out, "--json").json
    assert result["independence"]["ADAE"] == "unreadable"
