import tomllib
from pathlib import Path

import pytest

from tests.study.conftest import edit, failing, statuses

WHO = ("--by", "Reviewer One", "--reason", 'Agreed: "MONTHS" \\ stands, 同意')


@pytest.fixture
def known(cli, study):
    """The id of the one difference in a study that was just checked."""
    edit(study / "qc/adsl.csv", ",YEARS,", ",MONTHS,")
    (issue,) = failing(cli("qc", study, "--json").json)
    return issue["id"]


def test_an_accepted_issue_stays_visible_and_fails_no_more(cli, study, known):
    assert known in cli("accept").out
    assert cli("accept", known, *WHO).code == 0
    assert (cli("status").code, cli("verify").code) == (0, 0)
    (given,) = tomllib.loads(Path("clinic-out/acceptances.toml").read_text("utf-8"))["accepted"]
    assert (given["by"], given["reason"]) == (WHO[1], WHO[3])
    assert "Accepted by Reviewer One" in Path("clinic-out/report.html").read_text("utf-8")
    outcome = cli("qc", study)
    assert outcome.code == 0
    assert "MONTHS" in outcome.out


def test_it_carries_over_to_a_new_cut_with_the_same_values(cli, study, known):
    cli("accept", known, *WHO)
    cut = study.rename("cut2")
    for path in cut.glob("*/adsl.csv"):
        header, *rows = path.read_text("utf-8").splitlines(keepends=True)
        path.write_text(header + "".join(reversed(rows)), "utf-8")
    assert cli("qc", cut).code == 0


@pytest.mark.parametrize("change", [(",MONTHS,", ",WEEKS,"), (",YEARS,", ",MONTHS,")])
def test_it_reopens_when_the_values_change_or_grow(cli, study, known, change):
    cli("accept", known, *WHO)
    edit(study / "qc/adsl.csv", *change)
    (issue,) = failing(cli("qc", study, "--json").json)
    assert issue["reopened"]


def test_it_needs_who_why_a_real_id_and_a_current_result(cli, study, known):
    for words in ([known], [known, "--by", "A", "--reason", " "], ["0000", *WHO]):
        assert cli("accept", *words).code == 2
    edit(study / "qc/adsl.csv", ",YEARS,", ",MONTHS,")
    assert "stale" in cli("accept", known, *WHO).err
    assert not Path("clinic-out/acceptances.toml").exists()


def test_a_withdrawn_acceptance_fails_again(cli, study, known):
    cli("qc", study, "--acceptances", "known.toml")
    cli("accept", known, *WHO)
    Path("known.toml").write_text("version = 1\n", "utf-8")
    assert (cli("status").code, cli("sign", "--by", "A").code) == (1, 1)


def test_required_independence_may_be_attested_and_is_never_called_shown(cli, study):
    Path("clinic.toml").write_text("[independence]\nrequire = true", "utf-8")
    assert (cli("qc", study).code, cli("sign", "--by", "A").code) == (3, 3)
    assert statuses(cli)["independence ADSL"] == "unchecked"
    assert cli("accept", "--attest", "adsl", "--attest", "adtte", *WHO).code == 0
    assert set(cli("qc", study, "--json").json["independence"].values()) == {"attested"}
    assert cli("sign", "--by", "A").code == 0
    edit(study / "qc/adtte.csv", "\n", "\r\n")
    assert cli("qc", study, "--json").json["independence"]["ADTTE"] == "not assessed"


def test_what_failed_cannot_be_signed(cli, known):
    assert cli("sign", "--by", "A").code == 1
    assert not Path("clinic-out/signed").exists()


def test_a_signature_belongs_to_that_evidence_alone(cli, study):
    cli("qc", study)
    signed = Path(cli("sign", "--by", "<Reviewer>", "--json").json["report"])
    assert "&lt;Reviewer&gt;" in signed.read_text("utf-8")
    cli("qc", study)
    assert [s["by"] for s in cli("verify", "--json").json["signatures"]] == ["<Reviewer>"]
    edit(study / "qc/adtte.csv", "\n", "\r\n")
    assert (cli("sign", "--by", "B").code, cli("status", "--json").json["signatures"]) == (3, [])
    cli("qc", study)
    verified = cli("verify", "--json").json
    assert (verified["verdict"], verified["signatures"]) == ("pass", [])
    assert signed.exists()
