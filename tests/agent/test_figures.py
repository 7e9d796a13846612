import random
import sys
import unicodedata

import pytest

from clinic.agent.figures import figures, names_in, tokens

FIGURES = """
There are 254 rows. | n=254 | 75.2% | ２５４ rows | ٢٥٤ rows | ²⁵⁴ | ½ of them | ⑦ died | 🔟 died
N254 | AGE75 | about5 | __5__ | 2e3 | 3rd | CCLIV rows | ⅭⅭⅬⅣ rows
two hundred | Fifty-four | twohundredandfiftyfour | ｔｗｏ | t\u200bwo | twо | twö | _two_
a dozen | half of them | a third | hundreds | in their seventies | tenfold | zero missing
One subject died. | one of the subjects | the one hundred subjects
二百五十四行 | 两名受试者 | 贰佰伍拾肆 | 百分之五十 | 一半
有一例死亡 | 以上一例 | 十一起不良事件 | 约三成
"""
NO_FIGURES = """
TRT01P, ANL01FL, AGEGR1 and R2BASE are variables. | Which one do you mean? | one row per subject
The first check is often a one-to-one match. | Someone has none. | BMI in kg/m² | Q1 and Q3
两边的数据一致 | 请检查一下唯一性 | 百分比和四分位数 | 进一步参考 | I did a two-sided test
"""


def cases(block):
    return [case.strip() for line in block.strip().splitlines() for case in line.split("|")]


@pytest.mark.parametrize("text", cases(FIGURES))
def test_a_figure_is_found_however_it_is_written(text):
    assert list(figures(text))


@pytest.mark.parametrize("text", cases(NO_FIGURES))
def test_names_and_idioms_are_not_figures(text):
    assert list(figures(text)) == []


def test_every_numeral_of_unicode_is_a_digit_or_a_letter_to_the_guard():
    numerals = [c for c in map(chr, range(sys.maxunicode)) if unicodedata.category(c) == "Nd"]
    assert [c for c in numerals if not list(figures(f"has {c} rows"))] == []


def test_the_users_numbers_are_allowed_and_no_others():
    rand = random.Random(2)
    for _ in range(200):
        own, other = rand.sample(range(1, 100_000), 2)
        allowed = tokens(f"older than {own}?")
        assert list(figures(f"{own:,} and {other} and {own}.5", allowed)) == [
            f"{other}",
            f"{own}.5",
        ]


def test_an_idiom_in_the_goal_allows_no_numeral():
    assert list(figures("有一例", tokens("检查一下"))) == ["一"]


def test_results_vouch_for_names_but_not_for_amounts():
    allowed = names_in('{"rule": "AD0018", "test": "MCV", "note": "say 999 or nine or 九"}')
    assert list(figures("AD0018 MCV 999 nine 九", allowed)) == ["999", "nine", "九"]
