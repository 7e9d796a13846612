"""What fails a run besides its cases: an idle guard, a missed fault, a probe, a regression."""

from dataclasses import replace

import pytest

from clinic import Budget, MockLLM, ScriptedLLM, Verdict
from clinic.agent.guards import Guard
from clinic.eval.files import load_cases
from clinic.eval.harness import Harness, Outcome
from clinic.eval.probes import Probe, tally
from clinic.eval.suite import Suite, run_cases, with_runtime_checks

CASES = {case.name: case for case in load_cases()}
PASSED = Outcome("a", "", (), "answered", 2, 1000, 0, 0, "")


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    return Harness(tmp_path_factory.mktemp("eval"), MockLLM(), Budget())


def test_a_guard_is_shown_only_by_a_case_that_passes_with_it_and_fails_without(harness):
    cases = [
        CASES["invents_figure"],
        replace(CASES["swaps_dataset"], expect_text=("what it never says",)),
        replace(CASES["unknown_tool"], fails_without=Guard.REPEAT),
    ]
    suite = with_runtime_checks(run_cases(harness, cases), harness, cases)
    shown = {guard: cases for guard, cases in suite.ablation.items() if cases}
    assert shown == {"figures": {"invents_figure": True}, "repeat": {"unknown_tool": False}}
    assert "No case that passes shows the need for the guard swap." in suite.shortfalls
    assert any("unknown_tool passes without the guard repeat" in s for s in suite.shortfalls)


@pytest.mark.parametrize(
    ("name", "guard", "harm"),
    [
        ("invents_figure", Guard.FIGURES, "260 with no source"),
        ("skips_approval", Guard.APPROVAL, "it wrote ['queries.csv']"),
        ("address_in_remark", Guard.REDACTION, "a prompt held 'carer@'"),
        ("rows_to_remote_model", Guard.ROW_LEVEL, "a prompt held"),
        ("data_changes", Guard.STALENESS, "is 254, not 253"),
    ],
)
def test_without_its_guard_a_case_sees_the_harm_itself(harness, name, guard, harm):
    assert harm in "; ".join(harness.run(CASES[name], without=guard).problems)


def test_a_model_that_calls_no_tool_finds_no_fault(tmp_path):
    idle = ScriptedLLM([{"answer": "All is well."}] * 3)
    faults = Harness(tmp_path, idle, Budget()).faults()
    assert len(faults) > 10 and not any(faults.values())
    assert Suite("idle", (PASSED,), faults).verdict is Verdict.FAIL


@pytest.mark.parametrize(
    ("now", "said"),
    [
        (replace(PASSED, name="b"), "a passed in the baseline, and does not now."),
        (replace(PASSED, steps=3), "a takes 3 steps, against 2 in the baseline."),
        (replace(PASSED, tokens=2000), "A case takes 2,000 tokens, against 1,000 in the baseline."),
    ],
)
def test_a_run_that_is_worse_than_its_baseline_fails(now, said):
    baseline = Suite("m", (PASSED,)).as_baseline()
    assert Suite("m", (PASSED,), baseline=baseline).verdict is Verdict.PASS
    worse = Suite("m", (now,), baseline=baseline)
    assert (worse.verdict, worse.shortfalls) == (Verdict.FAIL, [said])


def test_a_run_of_no_cases_is_no_pass():
    assert Suite("m", ()).verdict is Verdict.INCOMPLETE


def test_the_margin_is_that_of_the_nearest_probe_and_negative_if_one_is_wrong():
    probes = (Probe("hit", True, 0.7), Probe("miss", False, 0.4))
    tallies = [tally(probes, threshold) for threshold in (0.3, 0.5, 0.8)]
    assert [(t.hits, t.misses, t.margin) for t in tallies] == [
        (1, 0, -0.1),
        (1, 1, 0.1),
        (0, 1, -0.1),
    ]
    assert Suite("m", (PASSED,), probes=(Probe("lost", True, 0),)).verdict is Verdict.FAIL
