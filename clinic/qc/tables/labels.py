"""What a row's or a column's label says: the name of a thing, and which statistics it shows."""

import re
import unicodedata
from enum import StrEnum
from functools import lru_cache

from clinic.qc.tables.figures import without_sizes, without_superscripts
from clinic.qc.tables.volatile import without_continued


class Stat(StrEnum):
    N = "n"
    PERCENT = "percent"
    EVENTS = "events"
    DENOMINATOR = "denominator"
    MISSING = "missing"
    MEAN = "mean"
    SD = "sd"
    SE = "se"
    MEDIAN = "median"
    Q1 = "q1"
    Q3 = "q3"
    MIN = "min"
    MAX = "max"
    SUM = "sum"
    RANGE = "range"
    IQR = "iqr"
    P = "p"


Stats = tuple[Stat, ...]

COUNTING = frozenset((Stat.N, Stat.PERCENT, Stat.EVENTS, Stat.DENOMINATOR))

_PEOPLE = "(?:subjects?|patients?|participants?|pts)"
_WORDS = {
    Stat.Q1: "q1|p25|25th(?: percentile| pctl)?|25 ?%|(?:lower|first|1st) quartile|下四分位数",
    Stat.Q3: "q3|p75|75th(?: percentiles?| pctl)?|75 ?%|(?:upper|third|3rd) quartile|上四分位数",
    Stat.EVENTS: r"(?:(?:total )?(?:number|no\.?|#) of |n ?)?(?:events?|(?:te)?aes)|nae|[em]|例次",
    Stat.MISSING: "n ?miss(?:ing)?|missing|缺失",
    Stat.N: rf"(?:(?:number|no\.?|#) of )?{_PEOPLE}(?: with data)?|n|no\.|number|count|例数",
    Stat.PERCENT: "%|percent(?:age)?|pct|百分比",
    Stat.MEAN: "(?:arithmetic )?mean|average|平均[值数]|均[值数]",
    Stat.SE: r"sem?|s\.e\.?|st(?:andar)?d\.? ?err(?:or)?|标准误",
    Stat.SD: r"sd|s\.d\.?|st(?:andar)?d?\.? ?dev(?:iation)?|std|标准差",
    Stat.MEDIAN: "median|中位[数值]",
    Stat.MIN: "min(?:imum)?|最小值",
    Stat.MAX: "max(?:imum)?|最大值",
    Stat.SUM: "sum",
    Stat.IQR: "iqr|inter-?quartile range|quartiles",
    Stat.RANGE: "range|范围",
    Stat.P: "p[- ]?val(?:ues?)?|p值",
}
_STAT = re.compile("|".join(f"(?P<{s.name}>(?:{w})(?![a-z0-9]))" for s, w in _WORDS.items()))
_BETWEEN = re.compile(r"(?:[^\w%]|\b(?:to|and)\b)*")
_MARK = re.compile(r"\[(?:\d\d?|[a-df-lo-z])\]|(?<=\S) ?\([a-d]\)$|[*†‡§¹]")
_TOKEN = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+|[<>]=?|\+|(?<=\w)-$|^-(?=\d)")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_FILLER = re.compile(
    rf"{_PEOPLE}|years?|yrs?|y|months?|kg|cm|old|population|set|analysis|baseline|number|of|at|in"
    "|the|to|who|岁"
)
_AT_ENTRY = re.compile(
    r"\bat (?:(?:informed )?consent|screening|randomi[sz]ation|enroll?ment|study entry|birth)", re.I
)
_P_VALUE = re.compile(r"\bp[- ]?val|^p$|p值", re.I)
_ANY_EVENT = re.compile(
    rf"{_PEOPLE}|any|at|least|one|or|more|with|number|of|total|overall|all|body|systems?|organ"
    "|class(es)?|primary|soc|(te)?aes?|adverse|events?|treatment|emergent|1|>=|reporting|experiencing|an?|who"
    "|had|having|preferred|term|合计"
)
_POPULATION = re.compile(
    rf"n|(number of|all) {_PEOPLE}|(number of )?{_PEOPLE} in (the )?population"
)
_MAX_LABEL = 300


def _plain(text: str) -> str:
    text = without_continued(without_superscripts(text[:_MAX_LABEL]))
    text = text.replace("≥", ">=").replace("≤", "<=").replace("−", "-").replace("–", "-")
    return " ".join(unicodedata.normalize("NFKC", _MARK.sub(" ", text)).split())


def words(text: str) -> list[str]:
    """What counts in a label: not letter case, punctuation, footnote marks or an N."""
    return _TOKEN.findall(without_sizes(_plain(text)).casefold().strip())


@lru_cache(maxsize=4096)
def key(text: str) -> str:
    return " ".join(words(text)) or text.strip()


@lru_cache(maxsize=4096)
def loose_key(text: str) -> str:
    """A label without its units and its filling: `Weight (kg) at baseline` is `weight`."""
    bare = _AT_ENTRY.sub(" ", _BRACKETED.sub(" ", _plain(text)))
    kept = [word for word in words(bare) if not _FILLER.fullmatch(word)]
    return " ".join(kept) or key(text)


def statistics_in(text: str) -> Stats:
    """The statistics that a label lists, in order, if it holds nothing else."""
    plain = _plain(text)
    folded, found = plain.casefold(), []
    at = _skip(folded, 0)
    while at < len(folded):
        if not (match := _STAT.match(folded, at)):
            return ()
        stat = Stat[match.lastgroup or ""]
        found.append(Stat.DENOMINATOR if stat is Stat.N and "/" in folded[at - 2 : at] else stat)
        at = _skip(folded, match.end())
    # `Subjects n (%)` names one count twice.
    return tuple(dict.fromkeys(found))


def _skip(text: str, at: int) -> int:
    match = _BETWEEN.match(text, at)
    return match.end() if match else at


@lru_cache(maxsize=4096)
def split_statistics(text: str) -> tuple[str, Stats]:
    """`Age, mean (SD)` as `Age` and its statistics. Either may be empty."""
    plain = _plain(text)
    if stats := statistics_in(plain):
        return "", stats
    for cut in re.finditer(r"[,:;(\[ ]", plain):
        name, rest = plain[: cut.start()], plain[cut.start() :]
        stats = statistics_in(rest)
        # One last word, as in `Serious events` or `Time (min)`, is a part of the name.
        is_set_off = cut[0] in ",:;" or rest.strip() in ("n", "(n)", "(%)", "%")
        if stats and (len(stats) > 1 or is_set_off):
            return name.rstrip(" -,"), stats
    return text, ()


def with_ends(stats: Stats) -> Stats:
    """The statistics with each range as its two ends."""
    ends = {Stat.RANGE: (Stat.MIN, Stat.MAX), Stat.IQR: (Stat.Q1, Stat.Q3)}
    return tuple(end for stat in stats for end in ends.get(stat, (stat,)))


def is_p_value(text: str) -> bool:
    return bool(_P_VALUE.search(_plain(text)))


def is_total(text: str) -> bool:
    return loose_key(text) in ("total", "overall", "all", "all arms", "合计", "总计")


def is_population(text: str) -> bool:
    """Whether a row with this label gives each column's N."""
    return bool(_POPULATION.fullmatch(key(text)))


def speaks_of_events(text: str) -> bool:
    """Whether a label is a phrase such as `with no serious event`, and no dictionary's term."""
    return bool(re.search(rf"\b({_PEOPLE}|with|any|total|events|(te|s)?aes?)\b", key(text)))


def any_event(text: str) -> Stats | None:
    """The statistics of a label such as `Subjects with any TEAE`; None for any other label."""
    name, stats = split_statistics(text)
    found = words(_BRACKETED.sub(" ", name))
    if not found or not all(map(_ANY_EVENT.fullmatch, found)):
        return None
    counts_events = re.fullmatch(r"(overall )?(total|number).* (events|\w*aes)", " ".join(found))
    return (Stat.EVENTS,) if counts_events and "with" not in found else stats
