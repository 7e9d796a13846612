"""`clinic pair` as a command, and what `clinic qc` makes of its evidence."""

import json
from pathlib import Path

import pytest

from clinic import ClinicError
from clinic.qc.independence.evidence import Evidence
from tests.qc.independence.conftest import ADSL, DM, PRODUCTION, PYTHON, REORDERED, put
from tests.qc.independence.test_sas import COPYING, GOOD, HONEST, log

STUDY = "[study]\ndata = 'prod'\nagainst = 'qc'\n[[pairs]]\ndataset = 'adsl'\ninputs = ['sdtm']\n"
COMMANDS = "".join(
    f"{side} = {json.dumps(f'{PYTHON} {program}')}\n"
    f"{side}_output = '{Path(program).parent}/adsl.csv'\n"
    for side, program in (("production", "prod/adsl.py"), ("qc", "qc/v_adsl.py"))
)


def in_study(cli):
    cli("qc", ".")
    items = {item["name"]: item["status"] for item in cli("status", "--json").json["items"]}
    return items["independence ADSL"]


def test_the_first_line_is_the_pairs_verdict_and_no_other_says_pass(pair):
    lines = pair("print('noise'); save(open(P).read())", js=False).out.splitlines()
    assert lines[0] == "FAIL: the outputs agree; independence was violated."
    assert not [line for line in lines if "PASS" in line or "noise" in line]
    assert "Compare: 1 dataset compared; no differences." in lines


def test_an_independent_pair_that_differs_fails_with_its_cause(pair):
    outcome = pair("save(text.replace('65,>=65', '65,<65'))")
    assert (outcome.code, outcome.json["independence"]["status"]) == (1, "independent")
    assert outcome.json["compare"]["datasets"][0]["unequal"] == {"AGEGR1": 1}


def test_a_missing_output_fails(pair):
    outcome = pair("pass")
    assert (outcome.code, outcome.json["compare"]) == (1, None)
    assert "is not there" in outcome.json["problems"][0]


def test_programs_that_are_alike_are_pointed_out(pair):
    put({"qc/twin.py": PRODUCTION.replace("line", "row").replace("prod/", "qc/")})
    out = pair(qc=f"{PYTHON} qc/twin.py", js=False).out
    assert "100% alike. Check that neither was made from the other." in out
    assert out.splitlines()[0].endswith("but their programs are 100% alike.")


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"qc": "no-such-program x"}, "no-such-program is no program"),
        ({"qc": "python 'x"}, "a quote that is not closed"),
        ({"qc": " "}, "command is empty"),
        ({"inputs": ["sdtm/ae.csv"]}, "no such input"),
        ({"inputs": ["prod/adsl.csv"]}, "cannot be an input too"),
    ],
)
def test_bad_usage_is_refused_before_anything_runs(pair, more, words):
    outcome = pair(**more)
    assert (outcome.code, outcome.out) == (2, "")
    assert words in outcome.err
    assert not Path("prod/adsl.csv").exists()


def test_qc_relies_on_the_evidence_only_for_the_outputs_that_were_watched(pair, cli):
    put({"clinic.toml": STUDY + COMMANDS + "[independence]\nrequire = true\n"})
    put({"prod/adsl.csv": ADSL, "qc/adsl.csv": ADSL})
    assert in_study(cli) == "unchecked"
    assert cli("pair", "adsl").code == 0
    assert in_study(cli) == "passed"
    put({"qc/adsl.csv": REORDERED})
    assert in_study(cli) == "unchecked"
    pair("save(open(P).read())")
    assert in_study(cli) == "failed"
    evidence = Path("clinic-out/independence/adsl.json")
    evidence.write_text(evidence.read_text().replace("violated", "independent"))
    assert "changed since it was written" in cli("status").out
    with pytest.raises(ClinicError, match="has been edited"):
        Evidence.load(evidence)


def test_qc_reads_the_sas_logs_that_the_settings_name(cli):
    put({"clinic.toml": STUDY + "production_log = 'adsl.log'\nqc_log = 'v_adsl.log'\n"})
    put({"sdtm/dm.csv": DM, "prod/adsl.csv": ADSL, "qc/adsl.csv": ADSL, "adsl.log": log(GOOD)})
    for text, status in ((HONEST["PROC SQL"], "passed"), (COPYING["PROC SQL"], "failed")):
        put({"v_adsl.log": log(text)})
        assert in_study(cli) == status
