import shutil

import pytest

from clinic import build_registry
from clinic.toolbox.plans import check_dataset, check_study
from tests.toolbox.oracle import ROOT


def notes(facts):
    return " ".join(value for key, value in facts.items() if ".note" in key)


def test_every_tool_keeps_the_contract(tools):
    assert tools.validate() == []


@pytest.mark.parametrize("name", ["adls", "../adam/adsl", "adsl.csv"])
def test_a_name_outside_the_catalog_is_refused_with_the_options(tools, name):
    result = tools.call("describe_dataset", {"dataset": name})
    assert not result.ok
    assert "adsl" in result.options


def test_a_description_counts_rows_subjects_and_gaps(facts):
    found = facts("describe_dataset", dataset="adae")
    assert (found["adae.n_rows"], found["adae.n_subjects"]) == (5, 3)
    assert facts("describe_dataset", dataset="adsl")["adsl.age.n_missing"] == 1


def test_datasets_are_listed_by_a_variable(facts):
    assert facts("list_datasets")["study.n_datasets"] == 3
    assert facts("list_datasets", variable="aval")["study.n_datasets"] == 1


def test_subjects_and_records_are_counted_apart(facts):
    found = facts("frequencies", dataset="adae", variable="AEDECOD")
    assert (found["adae.n_rows.headache"], found["adae.n_subjects.headache"]) == (3, 2)


def test_an_arm_with_no_record_shows_its_zero(facts):
    found = facts("frequencies", dataset="adae", where="AESER = 'Y'", by=["TRTA"])
    assert found["adae.subset.n_rows.placebo"] == 0


def test_a_share_of_subjects_is_of_those_in_adsl(facts):
    args = {"dataset": "adae", "count": "subjects", "percent": True, "by": ["TRTA"]}
    assert facts("frequencies", **args)["adae.percent.drug"] == pytest.approx(200 / 3)
    assert facts("frequencies", **args, among="SAFFL = 'Y'")["adae.subset.percent.drug"] == 100


def test_a_share_is_refused_where_the_datasets_disagree_on_the_arm(data, tools):
    with (data / "adae.csv").open("a") as file:
        file.write("S2,Drug,RASH,N,1\n")
    args = {"dataset": "adae", "count": "subjects", "percent": True, "by": ["TRTA"]}
    assert "disagrees with TRT01A" in tools.call("frequencies", args).error


@pytest.mark.parametrize(
    ("choice", "terms"),
    [
        ({"top": 1}, ["HEADACHE"]),
        ({"bottom": 1}, ["NAUSEA", "RASH (MILD)"]),
        ({"having": ">= 2"}, ["HEADACHE"]),
        ({"having": "< 20", "percent": True}, ["NAUSEA", "RASH (MILD)"]),
    ],
)
def test_values_are_chosen_by_their_count_with_ties(tools, choice, terms):
    args = {"dataset": "adae", "variable": "AEDECOD", "count": "subjects", **choice}
    assert [g["values"]["AEDECOD"] for g in tools.call("frequencies", args).data["groups"]] == terms


@pytest.mark.parametrize(
    ("where", "n"),
    [
        ("records(ADAE) = 0", 3),
        ("records(adae, AEDECOD = 'HEADACHE') >= 2", 1),
        ("records(ADAE, AEDECOD in ('RASH (MILD)', 'NAUSEA')) >= 1 and SEX = 'M'", 1),
        ("records(ADAE) >= 1 and records(ADLB, AVAL > 5) = 0", 2),
        ("RACE != 'records(ADAE)'", 6),
    ],
)
def test_a_filter_may_count_a_subjects_records(facts, where, n):
    assert facts("frequencies", dataset="adsl", where=where)["adsl.subset.n_rows"] == n


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("records(ADAE = 0", "not closed"),
        ("records(ADAE, records(ADLB) > 0) > 0", "not inside another"),
        ("records(ADXX) = 0", "ADXX"),
        ("records(ADAE, EMAIL = 'x') = 0", "identifies people"),
        ("AGEE > 3", "Did you mean AGE"),
        ("RACE = 'white'", "Did you mean 'WHITE'"),
        ("AGE + 1", "a condition"),
        ("__import__('os')", "__import__"),
    ],
)
def test_a_faulty_filter_is_refused_with_its_cause(tools, where, cause):
    result = tools.call("frequencies", {"dataset": "adsl", "where": where})
    assert not result.ok
    assert cause.lower() in result.error.lower()


@pytest.mark.parametrize(
    ("where", "note"),
    [
        ("SAFFL = 'Y'", "also spelt 'y'"),
        ("RACE contains 'hit'", "also spelt 'WHITE'"),
        ("RACE != 'WHITE'", "RACE is missing are included"),
        ("not RACE in ('WHITE')", "RACE is missing are included"),
        ("RACE = 'OTHER'", "No record of ADSL has RACE = 'OTHER'"),
    ],
)
def test_a_filter_that_may_mislead_gets_a_note(facts, where, note):
    assert note in notes(facts("frequencies", dataset="adsl", where=where))


def test_a_plain_filter_gets_no_note(facts):
    assert not notes(facts("frequencies", dataset="adsl", where="RACE = 'WHITE' and SEX != 'F'"))


def test_what_the_reader_found_amiss_is_told_with_the_variable(data, facts):
    rows = "".join(f"S{n},{n}\n" for n in range(40))
    (data / "adsl.csv").write_text(f"USUBJID,AGE\n{rows}S99,old\n")
    assert "'old'" in notes(facts("frequencies", dataset="adsl", where="AGE > 30"))
    assert not notes(facts("frequencies", dataset="adsl", where="USUBJID = 'S1'"))


def test_statistics_leave_out_missing_values(facts):
    found = facts("summary_statistics", dataset="adsl", variable="AGE", percentiles=[20])
    names = ("n", "n_missing", "mean", "median", "q1", "q3", "p20")
    assert [found[f"adsl.age.{name}"] for name in names] == [5, 1, 65, 64, 60, 70, 55]
    assert found["adsl.age.variance"] == pytest.approx(133)


def test_groups_follow_their_numeric_code_and_a_pair_has_a_difference(tools):
    result = tools.call(
        "summary_statistics", {"dataset": "adsl", "variable": "AGE", "by": ["TRT01P"]}
    )
    assert [group["values"]["TRT01P"] for group in result.data["groups"]] == ["Placebo", "Drug"]
    difference = next(fact for fact in result.facts if fact.key == "adsl.age.mean_difference")
    assert difference.value == 0
    assert "Placebo minus Drug" in difference.label


def test_parameters_are_never_pooled_and_pooled_visits_are_told(facts):
    found = facts("summary_statistics", dataset="adlb", variable="AVAL")
    assert (found["adlb.aval.mean.alt"], found["adlb.aval.mean.k"]) == (30, 4.5)
    assert "adlb.aval.mean" not in found
    assert "They differ in AVISIT" in notes(found)


def test_a_subjects_value_counts_once_however_many_records(facts):
    found = facts("summary_statistics", dataset="adae", variable="AGE")
    assert found["adae.age.mean"] == pytest.approx((60 + 50 + 81) / 3)


def test_records_per_subject_take_in_those_with_none(facts):
    found = facts("summary_statistics", dataset="adsl", variable="records(ADAE)")
    assert (found["adsl.n_records.n"], found["adsl.n_records.max"]) == (6, 3)


def test_dates_are_shown_as_dates_and_text_has_no_statistics(facts, tools):
    found = facts("summary_statistics", dataset="adsl", variable="TRTSDT")
    assert found["adsl.trtsdt.max"] == "2024-04-01"
    assert "adsl.trtsdt.mean" not in found
    assert not tools.call("summary_statistics", {"dataset": "adsl", "variable": "SEX"}).ok


def test_rows_are_ranked_cut_with_a_notice_and_without_identifiers(facts):
    assert "S5" in facts("look_up_rows", dataset="adsl", highest="AGE", limit=1)["adsl.row5"]
    found = facts("look_up_rows", dataset="adsl", variables=["EMAIL"], limit=2)
    assert "first 2 of 6" in notes(found)
    assert "example.org" not in str(found)


def test_values_of_different_parameters_are_not_ranked(tools):
    assert "PARAMCD" in tools.call("look_up_rows", {"dataset": "adlb", "highest": "AVAL"}).error


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("look_up_rows", {}),
        ("frequencies", {"variable": "USUBJID"}),
        ("frequencies", {"where": "USUBJID = 'S1'"}),
        ("frequencies", {"where": "records(ADAE, USUBJID = 'S1') > 0"}),
        ("summary_statistics", {"variable": "AGE", "by": ["TRTSDT"]}),
    ],
)
def test_no_subject_is_singled_out_where_only_aggregates_are_allowed(data, tool, args):
    assert not build_registry(data, subject_level=False).call(tool, {"dataset": "adsl", **args}).ok


def test_a_small_group_and_a_findings_values_are_withheld_there_too(data):
    tools = build_registry(data, subject_level=False)
    args = {"dataset": "adsl", "variable": "AGE", "where": "RACE = 'ASIAN'"}
    assert tools.call("summary_statistics", args).data["groups"] == []
    findings = tools.call("run_qc_checks", {"dataset": "adsl"}).data["findings"]
    assert findings
    assert all(finding["message"].startswith("Not met: ") for finding in findings)


def test_a_comparison_needs_a_qc_side_and_names_what_differs(data, config, tools):
    assert "--against" in tools.call("compare_datasets", {}).error
    other = shutil.copytree(data, data.with_name("qc"))
    sided = build_registry(data, config.override("study", against=other))
    assert sided.call("compare_datasets", {"dataset": "adsl"}).data["verdict"] == "pass"
    (other / "adsl.csv").write_text((data / "adsl.csv").read_text().replace(",81,", ",18,"))
    result = sided.call("compare_datasets", {"dataset": "adsl"}).data
    assert (result["verdict"], result["datasets"][0]["unequal"]) == ("fail", {"AGE": 1})


def test_the_demo_table_is_found_with_its_shell_and_its_fault():
    tools = build_registry(ROOT / "data" / "production")
    result = tools.call("check_table", {"table": "demographics.rtf"}).data
    assert (result["verdict"], result["n_unchecked"]) == ("fail", 0)
    assert {mismatch["column"] for mismatch in result["mismatches"]} == {"Placebo"}
    assert tools.call("check_table", {"table": "../x"}).options == ["demographics"]


def test_the_data_version_follows_the_content(data, tools):
    before = tools.data_version()
    (data / "adae.csv").write_bytes((data / "adae.csv").read_bytes())
    assert tools.data_version() == before
    (data / "adae.csv").write_text("USUBJID\nS1\n")
    assert tools.data_version() != before
    assert tools.call("describe_dataset", {"dataset": "adae"}).data["n_rows"] == 1


@pytest.mark.parametrize("plan", [check_dataset("adsl"), check_study()])
def test_the_ready_made_plans_run(tools, plan):
    assert plan.run(tools).summary() == "2 of 2 done"
