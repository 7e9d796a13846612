"""The public rule cases and the pilot study."""

import csv
import json

import pytest

from clinic.qc.rules.catalogue import all_rules
from clinic.qc.rules.run import check
from clinic.results import Severity
from tests.qc.rules.test_uncovered_rules import CASES


@pytest.fixture(scope="module")
def reference(shared):
    with open(shared / "reference" / "adam-rules.tsv", encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


@pytest.fixture(scope="module")
def pilot(shared):
    return check(shared / "data" / "pilot-json")


def test_every_case_gives_its_expected_datasets_and_rows(shared, cli):
    paths = sorted((shared / "data" / "rule-cases").glob("*/*/expected.json"))
    assert len(paths) == 1383
    wrong = []
    for path in paths:
        case = json.loads(path.read_text(encoding="utf-8"))
        flags = [f"--structure={name}={','.join(s)}" for name, s in case["structures"].items()]
        outcome = cli(
            "check",
            path.parent,
            "--adamig",
            case["adamig"],
            "--rule",
            case["rule"],
            *flags,
            "--json",
        )
        findings = outcome.json["findings"]
        rows = {finding["dataset"]: finding["rows"] for finding in findings}
        right = (
            outcome.code == (1 if case["violations"] else 0)
            and all(finding["rule"] == case["rule"] for finding in findings)
            and sorted(rows) == sorted(case.get("datasets", rows))
            and rows == case.get("rows", rows)
        )
        if not right:
            wrong.append(path.parent.relative_to(shared).as_posix())
    assert wrong == []


def test_the_catalogue_has_every_rule_with_its_ids_and_scope(reference):
    rules = {rule.id: rule for rule in all_rules() if rule.id.startswith(("AD", "P21"))}
    assert sorted(rules) == sorted(row["id"] for row in reference)
    for row in reference:
        rule = rules[row["id"]]
        assert (rule.legacy_id, rule.p21_id) == (row["legacy_id"], row["p21_id"])
        assert ",".join(rule.adamig) == (row["adamig"] or "1.0,1.1,1.2,1.3")
        if rule.id not in ("AD0001", "AD0321"):  # Filed under ADSL, but about other datasets.
            assert (",".join(rule.structures) or "ALL") == row["structure"]
        if rule.id not in ("AD0018", "AD0708"):
            assert rule.severity == ("warning" if row["pmda_severity"] == "Warning" else "error")


def test_every_rule_without_a_failing_public_case_has_one_here(reference):
    uncovered = {row["id"] for row in reference if row["negative_cases"] == "0"}
    assert uncovered - {"AD0496", "AD0497"} <= CASES.keys()  # Those two are in test_study.py.


def test_the_pilot_has_just_these_findings(pilot):
    found = {}
    for finding in pilot.findings:
        found.setdefault(finding.rule, {})[finding.dataset] = finding.n_rows
    laboratory = {"ADLBC": 37132, "ADLBCPV": 37132, "ADLBH": 24966, "ADLBHPV": 24966}
    assert found.pop("SP0013").keys() == {"ADADAS", "ADNPIX"}
    assert found == {
        "AD0591": laboratory,
        "AD0144": {"ADLBCPV": 37132, "ADLBHPV": 24966},
        "AD0085": {"ADADAS": 0, "ADCIBC": 0, "ADNPIX": 0},
        "AD0320": {"ADSL": 0},
        "AD0734": {"ADVS": 5477},
        "SP0010": {"ADVS": 9352, "ADNPIX": 52},
        "AD0625": {"ADAE": 0},
        "AD0708": {"ADAE": 0, "ADTTE": 0},
        "CL0013": {"ADSL": 1},
        "CL0018": {"ADLBCPV": 0, "ADLBHPV": 0},
    }
    assert not pilot.not_run


def test_the_pilots_epoch_shift_is_one_named_warning(pilot):
    shift = next(finding for finding in pilot.findings if finding.rule == "AD0591")
    assert (shift.variables, shift.severity) == (("TRTSDT", "TRTEDT"), Severity.WARNING)
    assert "3,653 days later" in shift.message and "epoch" in shift.message


@pytest.mark.parametrize("adamig", ["1.0", "1.3"])
def test_the_sas_pilot_raises_no_known_false_alarm(shared, adamig):
    result = check(
        shared / "data" / "pilot-sas", adamig=adamig, sdtm=shared / "data" / "pilot-sdtm"
    )
    named = {variable for finding in result.findings for variable in finding.variables}
    assert "TRTEMFL" in named
    assert not named & {"VISNUMEN", "DISONSDT", "TRTSDT", "TRTEDT", "TRTA", "ASTDY", "AVAL"}
    assert not result.not_run


def test_the_pilots_fractions_are_one_finding_for_each_dataset(pilot):
    found = [f for f in pilot.findings if (f.rule, f.dataset) == ("SP0013", "ADADAS")]
    assert [finding.variables for finding in found] == [("PCHG", "AVAL", "CHG", "BASE")]


def test_what_both_specs_find_is_said_once(shared):
    folder = shared / "data" / "pilot-r"
    (finding,) = check(folder, spec=folder / "adam-pilot-3.xlsx", rules="SP0001").findings
    assert finding.message.count("ADADAS") == 1 and "adam-pilot-3.xlsx" in finding.message
