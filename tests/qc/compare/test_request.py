"""The public `clinic.compare`."""

import pytest

from clinic import ClinicError, Config, compare
from tests.qc.compare.support import data

BASE = data(AVAL=[1, 2, 3], OLD="abc", NOTE="xyz")
OTHER = data(AVAL=[1, 2.5, 3 + 1e-13], NEW="abc", NOTE="xy!")


def test_plain_arguments_set_differences_aside():
    options = {"tolerance": {"aval": 0.5}, "rename": {"old": "new"}}
    assert compare(BASE, OTHER, "usubjid", **options).verdict == "fail"
    assert compare(BASE, OTHER, fail_on="Major", **options).verdict == "pass"
    assert compare(BASE, OTHER, ignore="note", **options).verdict == "pass"


def test_arguments_outrank_the_settings(tmp_path):
    (tmp_path / "clinic.toml").write_text("[compare]\nexact = true\n")
    config = Config.load(tmp_path / "clinic.toml")
    results = (compare(BASE, OTHER, exact=exact, config=config) for exact in (None, False))
    assert [result.datasets[0].unequal["AVAL"] for result in results] == [2, 1]


def test_the_other_side_may_have_its_own_encoding(tmp_path):
    base, other = tmp_path / "a.csv", tmp_path / "b.csv"
    base.write_text("USUBJID,UNIT\nA,µmol/L\n", "cp1252")
    other.write_text("USUBJID,UNIT\nA,µmol/L\n", "utf-8")
    assert compare(base, other, encoding="cp1252").verdict == "fail"
    assert compare(base, other, encoding="cp1252", other_encoding="utf-8").verdict == "pass"


@pytest.mark.parametrize(
    "options", [{"fail_on": "error"}, {"ignore": ["NOTES"]}, {"tolerance": {"AVAL": -1}}]
)
def test_a_bad_argument_is_refused(options):
    with pytest.raises(ClinicError):
        compare(BASE, OTHER, **options)
