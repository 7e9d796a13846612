"""`clinic check` and `clinic rules`."""

import pytest

from tests.qc.rules.helpers import table
from tests.writers import write_json, write_xpt

SUBJECTS = {"STUDYID": "S", "USUBJID": ["S1", "S2"], "SAFFL": ["Y", "y"]}


@pytest.fixture
def adsl(tmp_path):
    write_xpt(table("ADSL", **SUBJECTS), tmp_path / "adsl.xpt")
    return tmp_path / "adsl.xpt"


def test_json_has_the_findings_and_the_counts(cli, adsl):
    outcome = cli("check", adsl, "--rule", "AD0005", "--rule", "AD0088,AD0053", "--json")
    (finding,) = outcome.json["findings"]
    assert (outcome.code, outcome.json["verdict"]) == (1, "fail")
    assert outcome.json["rules"] == {"passed": 1, "failed": 1, "not_applicable": 1, "not_run": 0}
    keys = ("rule", "severity", "dataset", "variables", "n_rows", "rows")
    assert [finding[key] for key in keys] == ["AD0005", "error", "ADSL", ["SAFFL"], 1, [2]]


def test_text_shows_the_rows_what_was_assumed_and_what_did_not_apply(cli, adsl):
    words = " ".join(cli("check", adsl).out.split())
    assert "SAFFL is 'y' on 1 row" in words and "Pinnacle 21: AD0005" in words
    assert "row USUBJID SAFFL 2 S2 y" in words
    assert "ADSL 2 ADSL the data 1.3 clinic's default" in words
    assert "not applicable: SDTM was not given" in words and "FAIL: " in words


def test_a_dataset_can_be_marked_as_sdtm(cli, adsl, tmp_path):
    write_json(table("DM"), tmp_path / "dm.json")
    (tmp_path / "expected.json").write_text('{"rule": "AD0053"}', encoding="utf-8")
    for flags in (("--structure", "DM=SDTM"), ("--sdtm", tmp_path / "dm.json")):
        (finding,) = cli("check", tmp_path, "--rule", "AD0053", *flags, "--json").json["findings"]
        assert (finding["dataset"], finding["rows"]) == ("ADSL", [2])


def test_the_settings_beside_the_data_add_rules_and_relax_the_verdict(cli, adsl, tmp_path):
    (tmp_path / "clinic.toml").write_text(
        '[[rules]]\nid = "MY01"\ndataset = "adsl"\n'
        'fails_when = "SAFFL != \'Y\'"\nseverity = "warning"',
        encoding="utf-8",
    )
    assert cli("check", adsl, "--rule", "my01").code == 1
    assert cli("check", adsl, "--rule", "my01", "--fail-on", "error").code == 0
    assert "SAFFL != 'Y'" in cli("rules", "MY01").out


def test_control_codes_in_the_data_stay_text(cli, tmp_path):
    write_xpt(table("ADSL", USUBJID="\x1b[2J", SAFFL="\x1b"), tmp_path / "adsl.xpt")
    assert "\x1b" not in cli("check", tmp_path).out


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--rule", "AD9999"), "no rule 'AD9999'"),
        (("--structure", "BDS"), "name the dataset too"),
        (("--structure", "ADSL=BSD"), "Did you mean BDS"),
        (("--structure", "ADLS=BDS"), "Did you mean ADSL"),
        (("--sdtm", "nowhere"), "nowhere: no such file"),
        (("--define", "nowhere.xml"), "nowhere.xml: no such file"),
    ],
)
def test_bad_usage(cli, adsl, flags, said):
    outcome = cli("check", adsl, *flags)
    assert (outcome.code, outcome.out) == (2, "") and said in outcome.err


def test_an_empty_folder_is_refused(cli, tmp_path):
    outcome = cli("check", tmp_path)
    assert outcome.code == 2 and "no datasets found" in outcome.err


def test_rules_lists_searches_and_explains(cli):
    assert len(cli("rules", "--json").json["rules"]) > 811
    ids = [r["rule"] for r in cli("rules", "CNSR", "--structure", "tte", "--json").json["rules"]]
    assert {"AD0169", "AD0373"} <= set(ids)
    assert "AD0721" not in cli("rules", "TRTPN", "--adamig", "1.0").out
    explained = " ".join(cli("rules", "AD0092").out.split())
    assert "only one value of TRTPN" in explained and "Other versions AD0721 (1.1-1.3)" in explained
    assert "No rule mentions" in cli("rules", "zebra").out
    assert cli("rules", "92").out == cli("rules", "AD0092").out


def test_a_rule_of_another_version_names_its_edition(cli, adsl):
    outcome = cli("check", adsl, "--rule", "AD0018")
    assert outcome.code == 3 and "AD0018 is for --adamig 1.0" in outcome.out
    assert "AD0709 (1.2-1.3)" in outcome.out


def test_a_fault_that_datasets_share_is_told_in_full_once(cli, adsl, tmp_path):
    for name in ("ADAE", "ADLB"):
        write_xpt(table(name, USUBJID=["S1", "S9"]), tmp_path / f"{name}.xpt")
    text = cli("check", tmp_path, "--rule", "AD0256").out
    assert text.count("is not in ADSL") == 1 and "As in ADAE, for USUBJID on 1 row" in text
    findings = cli("check", tmp_path, "--rule", "AD0256", "--json").json["findings"]
    assert ["'S9'" in finding["message"] for finding in findings] == [True, True]
