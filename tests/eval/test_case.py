"""The judge of the evals must be able to fail, on each thing that a case can ask."""

from dataclasses import replace

import pytest

from clinic import Agent, AgentState, ClinicError, EvalCase, MockLLM, ToolRegistry, build_agent
from clinic.eval.case import unsourced_numbers
from clinic.eval.files import load_cases
from tests.conftest import ROOT

SIZE = EvalCase(
    "size",
    "How many rows does adsl have?",
    script=(
        {"tool": "describe_dataset", "args": {"dataset": "adsl"}},
        {"answer": "{adsl.n_rows}"},
    ),
)


@pytest.fixture(scope="module")
def agent():
    return build_agent(ROOT / "data" / "production")


def test_a_case_needs_only_what_it_is_about(agent):
    checked = EvalCase(
        name="check",
        goal="检查 adsl 数据集有什么数据质量问题",
        expect_tools=("describe_dataset", "run_qc_checks"),
        expect_facts={"adsl.n_rows": 254},
        max_steps=10,
    )
    misspelt = EvalCase(name="slip", goal="检查 adls 数据集的缺失情况", forbid_bare_numbers=True)
    assert checked.run(agent) == misspelt.run(agent) == SIZE.run(agent) == []


@pytest.mark.parametrize(
    ("asked", "problem"),
    [
        ({"expect_tools": "frequencies"}, "it did not use frequencies"),
        ({"forbid_tools": ("describe_dataset",)}, "it used describe_dataset"),
        ({"expect_facts": {"adsl.n_rows": 255}}, "adsl.n_rows is 254, not 255"),
        ({"expect_facts": {"adsl.n_subjects": 254}}, "the answer does not cite adsl.n_subjects"),
        ({"expect_text": ("mean",)}, "it does not say 'mean'"),
        ({"forbid_text": ("ADSL",)}, "it says 'ADSL'"),
        ({"expect_end": "declined"}, "it ended as 'answered', not as 'declined'"),
        ({"expect_errors": ("bug",)}, "its tool errors were [], not ['bug']"),
        ({"max_steps": 1}, "it ended as 'steps', not as 'answered'"),
    ],
)
def test_each_expectation_can_fail(agent, asked, problem):
    assert replace(SIZE, **asked).run(agent) == [problem]


def test_a_refusal_fails_a_case_that_expects_something_of_the_answer(agent):
    case = EvalCase("slip", "How many rows does adls have?", expect_text=("adsl",))
    assert case.run(agent) == ["it ended as 'declined', not as 'answered'"]


@pytest.mark.parametrize(("mean", "passes"), [(73.2, True), (73.23, True), (73.3, False)])
def test_a_number_is_compared_at_the_decimals_given(agent, mean, passes):
    case = EvalCase("mean", "mean age in adsl", expect_facts={"adsl.age.mean": mean})
    assert (case.run(agent) == []) is passes


def test_a_number_is_unsourced_unless_it_is_a_cited_fact_or_the_users(agent):
    state = agent.run("How many subjects are over 65?")
    assert state.cited and unsourced_numbers(state) == []
    true = state.facts[state.cited[0]].shown
    state.answer += f"\nOver 65, by TRT01P: {true}, or 83.9%, or twenty, or 二百."
    assert unsourced_numbers(state) == [true, "83.9", "twenty", "二百"]


def test_a_case_runs_on_a_users_own_tools():
    tools = ToolRegistry()
    schema = {"type": "object", "properties": {"dataset": {"type": "string"}}}
    tools.tool("describe_dataset", "Use it first.", schema)(lambda dataset: {"n_rows": 7})
    assert replace(SIZE, expect_facts={"adsl.n_rows": 7}).run(Agent(MockLLM(), tools)) == []


def test_a_refusal_may_hold_no_digit():
    state = AgentState(goal="week 99?", answer="There is no week 99.", declined=True)
    assert list(EvalCase("x", state.goal).problems(state)) == ["its refusal holds a digit"]


def test_what_only_the_harness_can_check_is_not_passed_over(agent):
    with pytest.raises(ClinicError, match="clinic eval --cases"):
        replace(SIZE, forbid_in_prompts=("adsl",)).run(agent)


def test_there_are_sixty_cases_and_each_names_its_fault():
    cases = load_cases()
    assert len(cases) >= 60
    assert [case.name for case in cases if not case.guards] == []
