import random

import pytest

from clinic.agent.memory import Document, Index, terms

DOCUMENTS = [
    Document("flag", "TRTEMFL", "Derived as Y when the event starts on or after the first dose."),
    Document("base", "Baseline", "The last value before the first dose is flagged. See TRTEMFL."),
    Document("lock", "数据库锁定", "数据库锁定之前必须关闭所有质疑。"),
    Document("round", "Rounding", "Ties round away from zero in all summaries."),
]


@pytest.fixture
def index():
    return Index(DOCUMENTS, 0.5, glossary={"基线": "baseline", "db lock": "数据库锁定"})


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("What is the derivation of trtemfl?", "flag"),
        ("TRTEMFL", "flag"),
        ("ＴＲＴＥＭＦＬ是什么", "flag"),
        ("how is a tie rounded in a summary", "round"),
        ("锁定数据库之前的质疑", "lock"),
        ("基线是什么？", "base"),
        ("DB lock", "lock"),
    ],
)
def test_finds_the_document_in_either_language(index, query, first):
    assert index.search(query)[0].document.id == first


@pytest.mark.parametrize(
    "query",
    ["", "what is the", "first violin of the orchestra", "今天天气怎么样", "数据科学家薪水"],
)
def test_a_question_off_the_subject_has_no_hit(index, query):
    assert index.search(query) == ()


def test_ignored_words_do_not_count_against_a_query():
    query = "explain rounding 解释"
    assert not Index(DOCUMENTS, 0.6).search(query)
    assert Index(DOCUMENTS, 0.6, ignore=["explain", "解释"]).search(query)


def test_word_forms_meet_and_codes_stay_apart():
    assert len(set(terms("derive derived derives derivation deriving"))) == 1
    assert len(set(terms("flag flags flagged"))) == 1
    assert len(set(terms("TRT01P TRT01A AVAL AVALC"))) == 4


def test_scores_are_ordered_shares_and_a_strange_word_lowers_them(index):
    rng = random.Random(3)
    words = [word for document in DOCUMENTS for word in document.text.split()]
    for _ in range(200):
        query = " ".join(rng.sample(words, rng.randint(1, 5)))
        scores = [hit.score for hit in index.search(query, threshold=0)]
        assert scores == sorted(scores, reverse=True) and all(0 < s <= 1 for s in scores)
        if scores:
            assert index.search(f"{query} zebra", threshold=0)[0].score < scores[0]


def test_an_empty_index_finds_nothing():
    assert Index([]).search("baseline") == ()
