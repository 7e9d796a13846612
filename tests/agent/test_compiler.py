import pytest

from clinic.agent.actions import Call
from clinic.agent.plan import Plan, Task
from clinic.errors import ClinicError
from tests.agent.support import NUMBER, TEXT, add, lines_of, params, registry

ADSL = {"dataset": "adsl"}


def test_every_problem_is_reported_at_once_and_nothing_runs():
    plan = Plan(
        [
            Task("w1", "save", {"path": "log", "text": "a"}),
            Task("w2", "query", {"path": "./sub/../LOG", "text": "b"}),
            Task("a", "describe", ADSL),
            Task("a", "describe", ADSL),
            Task("b", "descibe"),
            Task("c", "double", {"n": "$a.n_row"}),
            Task("d", "double", {"n": "$a.dataset"}),
            Task("e", "double", {"n": "$gone.n"}, depends_on="lost"),
            Task("f", "double", {"n": "$g.n"}),
            Task("g", "double", {"n": "$f.n"}),
            Task("h", "broken", depends_on=["h"], timeout=0),
            Task("i", "describe", {"dataset": "adls"}, fallback=Call("double", {"n": "two"})),
        ]
    )
    expected = [
        "duplicate id 'a'",
        "task b: unknown tool: no tool 'descibe'. Did you mean describe?",
        "$a.n_row, in the output of describe: no field 'n_row'. Did you mean n_rows?",
        "type mismatch: n takes number, but $a.dataset is string",
        "missing dependency: no task 'lost'",
        "missing dependency: no task 'gone'",
        "task h: the timeout",
        "task i: dataset: no choice 'adls'",
        "task i: n: must be of type number",
        "cycle: f -> g -> f",
        "cycle: h -> h",
        "two writers: tasks w1 and w2 both write log",
    ]
    problems = plan.compile(registry())
    assert all(part in problem for part, problem in zip(expected, problems, strict=True))
    with pytest.raises(ClinicError, match="12 problems"):
        plan.run(registry())
    assert lines_of("log") == []


@pytest.mark.parametrize(
    "value, complaint",
    [
        ("$a.sizes", None),
        (["$a.sizes.0", "$a.by_name.any", 3], None),
        ("$a.open.what.ever", None),
        ("$a.names", "takes array of number, but $a.names is array of string"),
        (["$a.names.0"], "values[0] takes number"),
        (["$a.sizes.first"], "no field 'first'"),
        (["$a.sizes.0.n"], "no field 'n'"),
        ("$a", "is object"),
        ("$$a.sizes", "must be of type array"),
    ],
)
def test_references_are_typed_through_lists_and_objects(value, complaint):
    reg = registry()
    shape = params(
        sizes={"type": "array", "items": {"type": "integer"}},
        names={"type": "array", "items": TEXT},
        by_name={"type": "object", "additionalProperties": NUMBER},
        open={"type": "object"},
    )
    add(reg, dict, name="survey", output=shape)
    add(reg, dict, params(values={"type": "array", "items": NUMBER}), "total")
    problems = Plan([Task("a", "survey"), Task("b", "total", {"values": value})]).compile(reg)
    assert [complaint in problem for problem in problems] == [True] * bool(complaint)


def test_a_field_must_be_in_the_output_of_the_fallback_too():
    source = Task("a", "describe", ADSL, fallback=Call("double", {"n": 1}))
    (problem,) = Plan([source, Task("b", "double", {"n": "$a.n_rows"})]).compile(registry())
    assert "output of double" in problem
