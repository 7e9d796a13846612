"""Which file is compared with which."""

import pytest

from clinic.errors import ClinicError
from clinic.qc.compare.folders import compare, pair_names
from clinic.qc.compare.result import PRODUCTION_QC
from clinic.report.compare import as_text, remarks
from clinic.settings.compare import CompareSettings
from tests.qc.compare.support import data, save


@pytest.fixture
def folders(tmp_path):
    def make(base, other):
        for side, files in (("base", base), ("other", other)):
            (tmp_path / side).mkdir()
            for file in files.split():
                save(data(X=[1, 2]), tmp_path / side / file)
        return tmp_path / "base", tmp_path / "other"

    return make


@pytest.mark.parametrize("file", ["qc_adsl.csv", "v_adsl.xpt", "ADSL_QC.json"])
def test_a_qc_name_pairs_with_the_plain_one_and_says_so(folders, file):
    result = compare(*folders("adsl.csv", file))
    assert (result.verdict, result.datasets[0].name) == ("pass", "ADSL")
    assert f"Paired adsl.csv with {file}" in as_text(result)


def test_no_file_is_left_out_or_used_twice():
    found = pair_names(["adsl", "adlb"], ["qc_adsl", "adsl", "v_adlb", "qc_adlb"])
    assert [(pair.base, pair.other) for pair in found] == [
        ("adsl", "adsl"),
        ("adlb", "qc_adlb"),
        (None, "qc_adsl"),
        (None, "v_adlb"),
    ]


def test_a_dataset_on_one_side_fails_unless_the_settings_expect_it(folders):
    sides = folders("adsl.csv adae.csv", "adsl.csv adlb.csv")
    result = compare(*sides)
    assert (result.verdict, result.only_base, result.only_other) == ("fail", ("ADAE",), ("ADLB",))
    result = compare(*sides, settings=CompareSettings(not_double_programmed=("adae", "ADLB")))
    assert result.verdict == "pass" and "Not double-programmed: ADAE, ADLB" in as_text(result)


def test_folders_with_nothing_in_common_never_pass(folders):
    settings = CompareSettings(not_double_programmed=("adsl", "adae"))
    assert compare(*folders("adsl.csv", "adae.csv"), settings=settings).verdict == "incomplete"


def test_an_empty_folder_is_refused(folders):
    with pytest.raises(ClinicError, match="no datasets"):
        compare(*folders("adsl.csv", ""))


def test_a_dataset_that_cannot_be_read_is_not_passed_over(folders):
    base, other = folders("adsl.csv", "adsl.csv")
    (other / "adlb.rds").write_bytes(b"X")
    with pytest.raises(ClinicError, match=r"adlb\.rds"):
        compare(base, other)


def test_a_file_finds_its_twin_in_a_folder(folders):
    base, other = folders("adsl.csv adlb.csv", "adae.csv qc_adsl.xpt")
    assert [pair.files for pair in compare(base / "adsl.csv", other).datasets] == [
        ("adsl.csv", "qc_adsl.xpt")
    ]
    with pytest.raises(ClinicError, match=r"(?i)adlb"):
        compare(base / "adlb.csv", other)


def test_a_subfolder_is_said_to_be_left_out(folders):
    base, other = folders("adsl.csv", "adsl.csv")
    save(data(X=[1]), base / "late" / "adlb.csv")
    assert "late were not compared" in as_text(compare(base, other))
    assert not compare(base, base / "late").notes


def test_a_file_against_itself_says_so(folders):
    base, _ = folders("adsl.csv", "")
    assert "same file" in as_text(compare(base, base))


def test_the_sides_take_the_names_that_the_caller_gives(folders):
    base, other = folders("adae.csv", "")
    save(data(X=[1, 2, 3], Y="abc"), base / "adsl.csv")
    save(data(X=[1, None]), other / "adsl.csv")
    result, plain = compare(base, other, labels=PRODUCTION_QC), compare(base, other)
    said = "\n".join([as_text(result), *remarks(result.datasets[0])])
    assert "blank in QC" in said and "base" not in said and "other" not in said
    assert [d.digest for d in result.differences] == [d.digest for d in plain.differences]
