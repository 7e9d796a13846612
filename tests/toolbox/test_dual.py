import subprocess
import sys
from pathlib import Path

import pytest

from clinic import Budget, ClinicError, ScriptedLLM, read_dataset, run_dual
from tests.conftest import ROOT

ADSL = ROOT / "data/production/adsl.csv"
RIGHT = "if AGE < 65 then 'young' else 'old'"
WRONG = "if AGE > 65 then 'old' else 'young'"
COMPARE = {"tool": "compare_outputs"}


def derive(expression, dataset="adsl"):
    return {"tool": "derive_variable", "args": {"dataset": dataset, "expression": expression}}


def dual(*calls, variable="agegr1", out="out", **more):
    production, qc = (ScriptedLLM([*c, {"answer": "Done."}]) for c in ([derive(RIGHT)], calls))
    return run_dual(ADSL, variable, "Cut at 65.", production=production, qc=qc, out=out, **more)


def test_an_honest_pair_may_compare_last():
    result = dual(derive(RIGHT), COMPARE)
    assert (result.verdict, result.independence.coverage) == ("pass", 1)
    assert result.runs["qc"].steps[-1].result.data == {"verdict": "pass", "n_unequal": 0}
    saved = read_dataset("out/qc.csv")
    assert list(saved.column("AGEGR1")) == [
        "young" if age < 65 else "old" for age in read_dataset(ADSL).column("AGE")
    ]


def test_a_difference_is_explained():
    result = dual(derive(WRONG))
    assert (result.verdict, result.independence.status) == ("fail", "independent")
    assert [(d.kind, d.variables) for d in result.compare.differences] == [
        ("boundary", ("AGEGR1",))
    ]


@pytest.mark.parametrize(
    "calls", [[derive("AGEGR1", "production")], [derive(WRONG), COMPARE, derive(RIGHT)]]
)
def test_copying_or_trying_again_after_a_compare_is_a_violation(calls):
    result = dual(*calls)
    assert (result.compare.verdict, result.independence.status) == ("pass", "violated")
    assert result.verdict == "fail"


def test_the_sources_own_answer_is_hidden_and_mistakes_go_back_to_the_model():
    result = dual(
        derive("AGEGR1"), derive("1", "../adsl"), derive("__import__('os')"), derive(RIGHT)
    )
    assert [step.ok for step in result.runs["qc"].steps] == [False, False, False, True]
    assert result.verdict == "pass"


def test_a_side_that_derives_nothing_is_incomplete_whatever_an_earlier_run_left():
    dual(derive(RIGHT))
    for result in (dual(), dual(derive(RIGHT), budget=Budget(max_steps=0))):
        assert (result.verdict, result.compare) == ("incomplete", None)
        assert result.independence.status == "unverified"


@pytest.mark.parametrize("more", [{"variable": "a b"}, {"out": ADSL.parent}, {"keys": "NOSUCH"}])
def test_bad_arguments_are_refused_before_a_model_is_asked(more):
    with pytest.raises(ClinicError):
        dual(derive(RIGHT), **more)
    assert not Path("out").exists()


def test_the_case_shows_an_honest_pair_and_then_a_copying_one():
    command = [sys.executable, ROOT / "cases/case11_dual_programming.py"]
    lines = [x.strip() for x in subprocess.check_output(command, text=True).splitlines()]
    assert [x.split()[1] for x in lines if x.startswith(("Independence:", "Verdict:"))] == [
        *("independent", "fail", "independent", "pass", "violated", "fail")
    ]
    assert any(x.startswith("boundary:") and "AGE = 65" in x for x in lines)
