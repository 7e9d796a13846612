"""Questions put together at random from parts whose SQL is known. None may get a wrong answer."""

import random
from collections import Counter

from tests.toolbox.oracle import judge

# Each is said before the noun, after it, and in Chinese.
KINDS = [
    ("female", "who are female", "女性", "SEX='F'"),
    ("non-white", "who are not white", "非白人", "RACE!='WHITE'"),
    ("placebo", "on placebo", "安慰剂组", "TRT01A='Placebo'"),
    ("", "over 75", "大于75岁的", "AGE>75"),
    ("", "with BMI under 25", "BMI小于25的", "BMIBL<25"),
    ("discontinued", "who discontinued", "退出的", "EOSSTT='DISCONTINUED'"),
    ("", "in the efficacy population", "疗效人群", "EFFFL='Y'"),
]
EVENTS = [
    ("adverse event", "不良事件", "1"),
    ("serious AE", "严重不良事件", "AESER='Y'"),
    ("headache", "头痛", "AEDECOD='HEADACHE'"),
    ("severe TEAE", "重度TEAE", "AESEV='SEVERE' and TRTEMFL='Y'"),
]
HAD = "had(adae where {e})"
FORMS = [
    ("how many {who} had any {event}", f"records from adsl where {{w}} and {HAD}"),
    ("how many {who} had no {event}", f"records from adsl where {{w}} and not {HAD}"),
    ("how many {who} did not have a {event}", f"records from adsl where {{w}} and not {HAD}"),
    ("what percent of {who} had a {event}", f"pct({HAD}) from adsl where {{w}}"),
    ("what percent of {who} had no {event}", f"pct(not {HAD}) from adsl where {{w}}"),
    ("among {who}, what percent had a {event}", f"pct({HAD}) from adsl where {{w}}"),
    ("mean height of {who} who had a {event}", f"avg(HEIGHTBL) from adsl where {{w}} and {HAD}"),
    (
        "mean height of {who} without a {event}",
        f"avg(HEIGHTBL) from adsl where {{w}} and not {HAD}",
    ),
    ("number of {event} records in {who}", "records from adae where {e} and had(adsl where {w})"),
    ("what percent of {who} are Asian", "pct(RACE='ASIAN') from adsl where {w}"),
    ("median height of {who} by site", "median(HEIGHTBL) from adsl where {w} group by SITEID"),
    (
        "mean ALT at week 8 in {who}",
        "avg(AVAL) from adlb where PARAMCD='ALT' and AVISIT='Week 8' and had(adsl where {w})",
    ),
    ("{谁}中有多少人发生了{事}", f"records from adsl where {{w}} and {HAD}"),
    ("{谁}中没有发生{事}的有多少人", f"records from adsl where {{w}} and not {HAD}"),
    ("{谁}中发生{事}的比例", f"pct({HAD}) from adsl where {{w}}"),
    ("{谁}的{事}发生率", f"pct({HAD}) from adsl where {{w}}"),
    ("{谁}中亚裔的比例", "pct(RACE='ASIAN') from adsl where {w}"),
    ("发生{事}的{谁}的平均身高", f"avg(HEIGHTBL) from adsl where {{w}} and {HAD}"),
    ("{谁}发生了多少次{事}", "records from adae where {e} and had(adsl where {w})"),
]


def combination(rng):
    first, second = rng.sample(KINDS, 2)
    kinds = [first, second] if first[0] else [second]
    event, (question, query) = rng.choice(EVENTS), rng.choice(FORMS)
    words = {
        "who": f"{first[0]} subjects {second[1]}".strip(),
        "谁": "".join(kind[2] for kind in kinds) + "受试者",
        "event": event[0],
        "事": event[1],
    }
    query = query.format(w=" and ".join(kind[3] for kind in kinds), e=event[2])
    # The arm of a question that does not say may be the planned one or the actual one.
    return question.format(**words), f"{query} || {query.replace('TRT01A', 'TRT01P')}"


def test_no_part_of_a_question_is_lost():
    rng, outcomes = random.Random(0), Counter()
    for _ in range(80):
        question, expected = combination(rng)
        outcome, answer = judge("demo", question, expected)
        assert outcome != "wrong", f"{question}\n{answer}"
        outcomes[outcome] += 1
    assert outcomes["right"] > 70
