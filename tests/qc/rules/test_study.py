"""What is assumed of a study, and what becomes of each rule."""

import pickle

import pytest

from clinic.config import Config
from clinic.errors import ClinicError
from clinic.qc.rules.catalogue import all_rules
from clinic.qc.rules.families.rows import Values
from clinic.qc.rules.result import CheckResult, Reason, merge
from clinic.qc.rules.run import check, check_dataset, check_study
from clinic.qc.rules.study import Study
from clinic.records import from_plain, to_plain
from clinic.settings.check import CheckSettings, UserRule
from clinic.study.demo import make_study
from tests.qc.rules.helpers import about, table
from tests.writers import write_csv, write_xpt

DEFINE = """<ODM xmlns="http://www.cdisc.org/ns/odm/v1.3" xmlns:def="http://www.cdisc.org/ns/def/v2.0">
<Study OID="S"><MetaDataVersion OID="M" Name="M" def:DefineVersion="2.0.0"
 def:StandardName="ADaM-IG" def:StandardVersion="1.1">
<ItemGroupDef OID="G" Name="{}" def:Class="{}"><ItemRef ItemOID="I" Mandatory="No"/></ItemGroupDef>
<ItemDef OID="I" Name="USUBJID" DataType="text"/></MetaDataVersion></Study></ODM>"""


@pytest.fixture(scope="module")
def sound():
    return make_study(40, faults=False).production


@pytest.fixture
def folder(tmp_path, sound):
    for name, dataset in sound.items():
        write_csv(dataset, tmp_path / f"{name}.csv")
    return tmp_path


def own(fails_when, dataset="ADAE", **more):
    return Config(rules=(UserRule("MY01", dataset, fails_when, **more),))


@pytest.mark.parametrize("seed", [1, 2])
def test_the_demo_study_without_faults_has_no_findings(tmp_path, seed):
    study = make_study(seed=seed, faults=False)
    study.write(tmp_path)
    for data in (study.production.values(), tmp_path / "production"):
        result = check(data)
        assert (result.findings, result.verdict) == ((), "pass")
        assert sum(result.counts.values()) == len(all_rules())


def test_each_fault_on_both_sides_of_the_demo_study_is_found():
    study = make_study()
    result = check(study.production.values())
    planted = [fault for fault in study.faults if fault.side == "both"]
    assert planted
    for fault in planted:
        assert fault.dataset in [finding.dataset for finding in about(result, fault.variable)]
    assert (
        from_plain(CheckResult, to_plain(result), "")
        == pickle.loads(pickle.dumps(result))
        == result
    )


@pytest.mark.parametrize(
    ("name", "variables", "expected"),
    [
        ("adsl_v2", "AGE", "ADSL"),
        ("ADEFF", "PARAMCD AVAL", "BDS"),
        ("ADEFF", "PARAMCD AVAL CNSR", "BDS TTE"),
        ("ADAESUM", "PARAMCD AVAL AEDECOD", "BDS"),
        ("ADAE", "PARAM AVAL", "OCCDS OCCDS-AE"),
        ("ADAESI", "AEDECOD", "OCCDS OCCDS-AE"),
        ("ADCM", "CMTRT AVAL", "OCCDS"),
        ("ADPC", "PARAMCD AVAL ARRLT NRRLT", "BDS NCA"),
        ("ADPOP", "EVID DV", "BDS PPK"),
        ("ADDEV", "PARAMCD AVAL SPDEVID CNSR", "MDBDS MDTTE"),
        ("ADBASE", "DCDECOD ARM", "OTHER"),
    ],
)
def test_the_structure_is_inferred(name, variables, expected):
    (assumed,) = check(table(name, **dict.fromkeys(variables.split(), 1)), rules="AD0088").datasets
    assert (" ".join(assumed.structures), assumed.structures_from) == (expected, "the data")


def test_settings_outrank_the_define_which_outranks_the_data(tmp_path):
    write_xpt(table("ADX", PARAMCD="A", CNSR=0), tmp_path / "adx.xpt")

    def assumed(**options):
        (found,) = check(tmp_path / "adx.xpt", rules="AD0088", **options).datasets
        return found.structures, found.adamig, found.adamig_from

    assert assumed() == (("BDS", "TTE"), "1.3", "clinic's default")
    (tmp_path / "define.xml").write_text(DEFINE.format("ADX", "ADAM OTHER"), encoding="utf-8")
    assert assumed() == (("OTHER",), "1.1", "define.xml")
    assert assumed(adamig="1.0", structures={"adx": "nca"}) == (
        ("BDS", "NCA"),
        "1.0",
        "the settings",
    )


def test_paramtyp_means_an_older_version():
    assert check(table("ADLB", PARAMCD="A", PARAMTYP="DERIVED")).datasets[0].adamig == "1.1"


@pytest.mark.parametrize(
    ("rule", "name", "class_name", "verdict"),
    [
        ("AD0496", "XYZ", "BASIC DATA STRUCTURE", "fail"),
        ("AD0496", "ADX", "BASIC DATA STRUCTURE", "pass"),
        ("AD0497", "ADX", "", "fail"),
        ("AD0497", "ADX", "ADAM OTHER", "pass"),
    ],
)
def test_a_datasets_name_and_its_class_go_together(tmp_path, rule, name, class_name, verdict):
    (tmp_path / "d.xml").write_text(DEFINE.format(name, class_name), encoding="utf-8")
    assert check(table(name), rules=rule, define=tmp_path / "d.xml").verdict == verdict


def test_rules_of_the_whole_study_need_a_folder_or_their_id(folder):
    (folder / "adsl.csv").unlink()
    assert "AD0001" in check(folder).failed
    assert "AD0001" in check(folder / "adae.csv").not_applicable[Reason.NO_FOLDER]
    assert check(folder / "adae.csv", rules="AD0001").verdict == "fail"


def test_the_adsl_beside_a_file_is_used_and_named(folder):
    result = check(folder / "adae.csv")
    assert "AD0591" in result.passed and result.inputs == ("adsl.csv from the same folder",)
    assert [dataset.name for dataset in result.datasets] == ["ADAE"]


def test_a_missing_input_is_not_applicable_with_its_reason(tmp_path, sound):
    write_csv(sound["adae"], tmp_path / "adae.csv")
    reasons = check(tmp_path / "adae.csv").not_applicable
    assert "AD0053" in reasons[Reason.NO_SDTM] and "AD0256" in reasons[Reason.NO_ADSL]
    assert "AD0497" in reasons[Reason.NO_SPEC]
    assert {"AD0016", "AD0041", "AD0200"} <= set(reasons[Reason.NO_ATTRIBUTES])


def test_a_run_in_which_nothing_could_apply_is_no_pass(sound):
    assert check(sound["adsl"], rules="AD0053").verdict == "incomplete"


def test_sdtm_among_the_datasets_is_a_source_and_is_not_checked():
    dm = table("DM", DOMAIN="DM", AGE=61)
    result = check([table("ADSL", AGE=60), dm])
    assert [dataset.name for dataset in result.datasets] == ["ADSL"] and "AD0204" in result.failed
    with pytest.raises(ClinicError, match="SDTM, not ADaM"):
        check(dm)


def test_a_rule_that_raises_is_not_run_and_no_pass(sound, monkeypatch):
    monkeypatch.setattr(Values, "run", lambda *_: 1 / 0)
    result = check(sound["adsl"])
    assert result.verdict == "incomplete" and result.counts["not_run"] > 1
    assert "ZeroDivisionError" in result.not_run[0].reason and "AD0005" not in result.passed


def test_a_formula_on_text_is_not_run():
    result = check(table("ADLB", PARAMCD="A", AVAL="high", BASE=1, CHG=1), rules="AD0223")
    assert (
        result.verdict == "incomplete"
        and "AVAL or BASE has another type" in result.not_run[0].reason
    )


def test_a_damaged_adsl_stops_only_the_rules_that_need_it(folder):
    (folder / "adsl.csv").write_bytes(b"")
    result = check_dataset(Study(folder), "adae")
    assert result.verdict == "incomplete" and "AD0361" in result.passed
    assert "AD0591" in {item.rule for item in result.not_run}


def test_a_dataset_in_a_format_that_cannot_be_read_is_no_pass(folder):
    (folder / "adeg.rds").write_bytes(b"x")
    result = check(folder)
    assert result.verdict == "incomplete" and "adeg.rds" in result.not_run[0].reason


def test_a_stray_word_in_a_csv_is_reported_and_breaks_no_type_rule(tmp_path):
    rows = "".join(f"S{n},{age}\n" for n, age in enumerate([60, "unknown", 70]))
    (tmp_path / "adsl.csv").write_text(f"usubjid,age\n{rows}", encoding="utf-8")
    assert [(f.rule, f.rows) for f in about(check(tmp_path), "AGE")] == [("READ001", (2,))]


def test_the_parts_of_a_study_merge_into_the_whole(folder):
    parts = [check_dataset(Study(folder), name) for name in Study(folder).names]
    assert merge([check_study(Study(folder)), *parts]) == check(folder)
    assert Study(folder).inputs("ADAE") == [folder / "adae.csv", folder / "adsl.csv"]


def test_a_skipped_rule_is_counted():
    result = check(table("ADSL", SAFFL="X"), config=Config(check=CheckSettings(skip=("ad5",))))
    assert result.not_applicable[Reason.SKIPPED] == ("AD0005",) and "AD0023" in result.failed


def test_a_users_rule_reaches_adsl_and_keeps_its_id():
    adsl, adae = table("ADSL", TRTEDT=5), table("ADAE", ASTDT=[5, 6], AENDT=5)
    config = own("ASTDT > TRTEDT", message="The event starts after the last dose.")
    (finding,) = (f for f in check([adsl, adae], config=config).findings if f.rule == "MY01")
    assert finding.message == "The event starts after the last dose on 1 row: ASTDT > TRTEDT."
    assert finding.examples[0].values == {"ASTDT": "6", "ADSL.TRTEDT": "5"}


@pytest.mark.parametrize(
    ("config", "said"),
    [
        (own("ASTDTT > 1"), "MY01.*Did you mean ASTDT"),
        (own("ADSL.SAFL = 'Y'"), "MY01.*Did you mean SAFFL"),
        (own("ASTDT >"), "MY01"),
        (own("AESEV = 1"), "MY01.*AESEV is text"),
        (own("ASTDY + 1"), "MY01.*a condition"),
        (own("AGE < 18", "ADLS"), "MY01.*Did you mean ADSL"),
        (Config(rules=(UserRule("ad0005", "ADSL", "AGE < 1"),)), "another rule has this id"),
        (Config(check=CheckSettings(skip=("AD9999",))), "no rule 'AD9999'"),
    ],
)
def test_a_mistake_in_the_settings_is_refused_before_anything_runs(
    folder, monkeypatch, config, said
):
    monkeypatch.delattr("clinic.qc.rules.run.check_dataset")
    with pytest.raises(ClinicError, match=said):
        check(folder, config=config)


def test_a_users_rule_with_text_in_the_wrong_case_is_no_pass(sound):
    result = check(sound["adsl"], config=own("SEX = 'f' and AGE > 10", "ADSL"))
    assert result.verdict == "incomplete" and "Write 'F'" in result.not_run[0].reason


def test_a_users_rule_for_another_dataset_does_not_stop_a_lone_one(sound):
    result = check(sound["adsl"], config=own("AVAL < 0", "ADEG"))
    assert "MY01" in result.not_applicable[Reason.NO_DATASET]


def test_a_users_rule_with_a_mistyped_value_is_no_pass(sound):
    result = check(sound["adae"], config=own("AESEV = 'MODERAT'"))
    assert result.verdict == "incomplete" and "Write 'MODERATE'" in result.not_run[0].reason


def test_skipping_a_rule_by_its_old_number_skips_each_edition():
    config = Config(check=CheckSettings(skip=("AD0092",)))
    adlb = table("ADLB", PARAMCD="A", TRTP="X", TRTPN=[1, 2])
    assert "AD0721" in check(adlb).failed and "AD0721" not in check(adlb, config=config).failed


@pytest.mark.parametrize("name", ["adsl_final", "ABC adsl (2)", "subjects"])
def test_a_csv_with_a_working_title_serves_as_adsl(folder, name):
    (folder / "adsl.csv").rename(folder / f"{name}.csv")
    result = check(folder)
    assert result.findings == () and {"AD0001", "AD0256", "AD0591"} <= set(result.passed)


def test_a_file_that_is_no_adam_is_named_and_left_out(folder):
    (folder / "codes.csv").write_text("code,decode\n1,Mild\n", encoding="utf-8")
    assert [(f.dataset, f.rule) for f in check(folder).findings] == [("CODES", "CL0025")]
    assert "AD0089" in check(folder, structures={"CODES": "OTHER"}).failed
    assert "AD0089" in check(folder / "codes.csv").failed
