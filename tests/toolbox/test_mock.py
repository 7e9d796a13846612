import random
import re
import tomllib
from collections import defaultdict
from contextlib import suppress
from importlib.resources import files

import pytest

from clinic import Agent, Config, MockLLM, ToolRegistry, build_registry
from clinic.agent.figures import figures
from clinic.toolbox.mock.question import Reader
from clinic.toolbox.mock.words.atoms import phrase_of
from clinic.toolbox.mock.words.spelling import normalized
from clinic.toolbox.mock.words.terms import NotUnderstood
from clinic.toolbox.workspace import Workspace
from tests.toolbox.oracle import QUESTIONS, STUDIES, judge, read_questions

EVERYDAY = list(read_questions(QUESTIONS / "everyday.txt"))


def asked_of(study):
    return [pytest.param(q, expected, id=q) for s, q, expected in EVERYDAY if s == study]


def table(name):
    return tomllib.loads((files("clinic.toolbox.mock") / name).read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def reader():
    return Reader(Workspace(STUDIES["demo"][0], Config()))


@pytest.mark.parametrize(("question", "expected"), asked_of("demo"))
def test_everyday_questions_get_the_figures_that_sql_gives(question, expected):
    outcome, answer = judge("demo", question, expected)
    assert outcome == "right", answer


@pytest.mark.parametrize(("question", "expected"), asked_of("pilot-sas"))
def test_so_do_those_on_the_pilot_study(shared, question, expected):
    outcome, answer = judge("pilot-sas", question, expected)
    assert outcome == "right", answer


@pytest.mark.parametrize(
    "expected",
    [
        "records from adae",
        "subjects from adae where AESER = 'Y' group by TRTA",
        "says nothing of the kind",
        "declined",
    ],
)
def test_the_oracle_can_fail(expected):
    assert judge("demo", "how many subjects had an AE, by arm", expected)[0] == "wrong"


@pytest.mark.parametrize(
    ("question", "n"),
    [
        ("how many subjects are in cohort A", 3),
        ("how many grade 3 or higher AEs", 2),
        ("2级以下的不良事件有多少", 2),
        ("how many subjects were treated in March 2024", 2),
        ("how many subjects started treatment before March 2024", 2),
        ("how many subjects are not over 60", 2),
        ("how many subjects are in adlb but not in adae", 1),
        ("how many subjects in adae are not in adsl", 0),
        ("how many subjects are missing ALT at week 2", 5),
    ],
)
def test_a_studys_own_names_and_values_are_understood(ask, question, n):
    state = ask(question)
    assert state.facts[state.cited[0]].value == n


def test_groups_are_ranked_where_that_is_asked(ask):
    state = ask("which sex has the highest mean age")
    assert state.cited == ["adsl.age.mean.m", "adsl.age.mean.f"]


@pytest.mark.parametrize(
    ("question", "told"),
    [
        ("检查 adls 数据集的缺失情况", "adsl"),
        ("mean AGEE", "Did you mean AGE?"),
        ("does adsl have a variable called DTHCAUS", "ADSL has no variable"),
        ("how many subjects where RACE = 'WHTE'", "WHITE"),
        ("mean age of the 3 diabetic subjects", "diabetic"),
        ("how many subjects have ALT over 2 mmol/L", "no units"),
        ("mean age " * 200, "too long"),
        ("{adsl.n_rows}", "not understand"),
    ],
)
def test_a_refusal_names_its_cause_and_holds_no_digit(ask, question, told):
    state = ask(question)
    assert state.declined
    assert told in state.answer
    assert not re.search(r"\d", state.answer)


def test_a_word_that_is_not_understood_is_never_dropped(reader):
    rng = random.Random(0)
    for question, _ in (param.values for param in asked_of("demo")):
        if not re.search("adlb 和|看看", question):
            words = question.split()
            words.insert(rng.randint(0, len(words)), rng.choice(["diabetic", "吸烟"]))
            with pytest.raises(NotUnderstood):
                reader.errands(" ".join(words))


def test_any_string_of_known_words_is_refused_or_makes_calls_that_run(reader):
    phrases = table("phrases.toml")
    fixed = [listed.split("|") for listed in phrases["words"].values()]
    named = [["AGE", "SEX", "ALT", "adae", "placebo", "headache", "week 8", "65", "2023", "died"]]
    rng, tools = random.Random(0), build_registry(STUDIES["demo"][0])
    answered = 0
    for _ in range(400):
        words = [rng.choice(rng.choice(fixed + named * 60)) for _ in range(rng.randint(1, 6))]
        with suppress(NotUnderstood):
            calls = [errand.call for errand in reader.errands(" ".join(words))]
            for call in (call for call in calls if "where" in call.args):
                assert tools.call(call.tool, call.args).ok, words
                answered += 1
    assert answered > 10


def test_no_phrase_has_two_meanings():
    phrases, meanings = table("phrases.toml"), defaultdict(set)
    pairs = [(listed, role) for role, listed in phrases["words"].items()]
    for listed, meaning in (*pairs, *phrases["aliases"].items(), *phrases["concepts"].items()):
        for text in listed.split("|"):
            meanings[phrase_of(text)].add(meaning)
    assert {phrase: both for phrase, both in meanings.items() if len(both) > 1} == {}


def test_every_sentence_is_in_both_languages_and_holds_no_figure():
    for english, chinese in table("wording.toml").values():
        assert set(re.findall(r"\{\d\}", english)) == set(re.findall(r"\{\d\}", chinese))
        assert not list(figures(re.sub(r"\{\d\}", "", english + chinese)))


@pytest.mark.parametrize(
    ("typed", "spelt"),
    [
        ("第二十四周", "week 24"),
        ("weeks 8, 16 and 24", "week 8, week 16 and week 24"),
        ("5 March 2023", "2023-03-05"),
        ("2023年3月", "2023-03"),
        ("3xULN", "3 x ULN"),
        ("ＡＧＥ＞６５", "AGE>65"),
        ("AETERM = 'X-RAY 了'", "AETERM = 'X-RAY 了'"),
    ],
)
def test_spellings_are_made_one(typed, spelt):
    assert " ".join(normalized(typed).split()) == spelt


def test_it_drives_a_registry_of_the_users_own():
    registry = ToolRegistry()
    name = {"type": "string", "description": "The dataset."}
    schema = {"type": "object", "properties": {"dataset": name}, "additionalProperties": False}

    @registry.tool("describe_dataset", "Use it first.", schema, output={}, side_effect="read")
    def describe_dataset(dataset):
        return {"n_rows": 7}

    agent = Agent(MockLLM(), registry)
    assert "7" in agent.run("describe adsl").answer
    assert agent.run("describe adsl for women").declined
