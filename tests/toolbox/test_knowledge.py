import re

import pytest

from clinic import build_agent

NOTES = """\
# Visit windows

Week 8 takes study days 43 to 70.

# 脱落

连续两次访视未到即视为失访。
"""


@pytest.fixture
def ask(data, config, tmp_path):
    (tmp_path / "notes.md").write_text(NOTES, encoding="utf-8")
    return build_agent(data, config.override("study", notes=(tmp_path / "notes.md",))).run


@pytest.mark.parametrize(
    ("question", "cited"),
    [
        ("What do the notes say about visit windows?", "(notes.md line 3): Week 8 takes"),
        ("失访的定义是什么", "(notes.md line 7)"),
        ("What does rule AD0223 say?", "AVAL - BASE"),
        ("what does rule AD0223 check", "AVAL - BASE"),
        ("规则 AD0223 检查什么？", "AVAL - BASE"),
    ],
)
def test_a_hit_is_cited_with_its_place(ask, question, cited):
    assert cited in ask(question).answer


@pytest.mark.parametrize(
    "question", ["What do the notes say about the washout?", "How is TRTEMFL derived?"]
)
def test_no_hits_is_said_so_with_no_digit(ask, question):
    state = ask(question)
    assert state.declined
    assert "no hits" in state.answer
    assert not re.search(r"\d", state.answer)


def test_a_changed_note_is_searched_afresh(ask, tmp_path):
    assert ask("What do the notes say about the washout?").declined
    (tmp_path / "notes.md").write_text("The washout lasts a fortnight.")
    assert "fortnight" in ask("What do the notes say about the washout?").answer


@pytest.mark.parametrize("question", ["how is TRTEMFL derived?", "TRTEMFL 是如何派生的？"])
def test_a_derivation_is_the_studys_own(shared, question):
    answer = build_agent(shared / "data" / "pilot-sas").run(question).answer
    assert "(define.xml)" in answer
    assert "ASTDT >= TRTSDT" in answer
