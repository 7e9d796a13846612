"""One spelling for what keyboards and habits spell in several ways."""

import re
import unicodedata
from collections.abc import Callable

QUOTED = r"""(?<!\w)'[^']*'|"[^"]*\""""

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:[ru]*ary|ch|il|e|y|ust|[temo]*ber)?"
_PERIODS = {"周": "week", "天": "day", "个月": "month", "周期": "cycle"}
_NORMAL = r"(?:(?:the )?(?:normal|reference) range|normal\b(?! l)|正常(?:值?范围|值(?![上下])))"
_DIGITS = "零一二三四五六七八九"
_NUMERAL = f"(?:[{_DIGITS}]?十[{_DIGITS}]?|[{_DIGITS}两])"


def _number(found: re.Match[str]) -> str:
    tens, ten, units = found[0].replace("两", "二").rpartition("十")
    return str(_DIGITS.index(tens or "一") * 10 * bool(ten) + _DIGITS.index(units or "零"))


def _date(year: str, month: str, day: str | None) -> str:
    number = int(month) if month.isdecimal() else _MONTHS.split().index(month.lower()) + 1
    return f" {year}-{number:02}{f'-{day:0>2}' if day else ''} "


def _visits(found: re.Match[str]) -> str:
    """`weeks 8 and 24` as `week 8 and week 24`."""
    return re.sub(r"\d+", lambda number: f" {found[1]} {number[0]}", found[2])


_REWRITES: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"(?<=\w)['’]s\b|(?<=s)['’](?= )", " "),
    (r"\bcan['’]t\b|(?<=[a-z])n['’]t\b", " not"),
    (r"(?<=[a-z])-(?=[a-z])|(?<=\d)-(?=years?\b)", " "),
    (r"(?<=\d)[–—~](?=\d)", "-"),
    (r"(?<=\d) ?x(?=[ul]ln\b)", " x "),
    (r"\b(ad\w+)\.(xpt|csv|json|ndjson|dsjc|sas7bdat)\b", r"\1"),
    (r"(?-i:\bPTs\b)", "PT"),
    (r"\b(low|mid|high) (and|or|vs\.?|versus) (?=(low|mid|high) dose)", r"\1 dose \2 "),
    (r"^((?:how many )?(?:out of|of|among) the) \d+ (?=subjects|patients)", r"\1 "),
    (r"^(?!.*是[否不])(.*)都(.*)吗", r"是否都\1\2"),
    (r"((?:是否|是不是)所有.*)都", r"\1"),
    (r"(除.*?)[以之]外", r"\1"),
    (r"((?:去掉|剔除|去除|排除).*?)之?后", r"\1"),
    (r"以([上下])\(含[^)]*\)", r"及以\1"),
    (r"了", ""),
    (r"[是为]?多少(?=公斤|千克|厘米|天|个月)", " in "),
    (rf"(?:above|over|higher than|高于|超过) ?{_NORMAL}", " > uln "),
    (rf"(?:below|under|lower than|低于) ?{_NORMAL}", " < lln "),
    (r"\btwice (?=the |uln)", "2 times "),
    (r"(how long\b.*) last\b", r"\1"),
    (r"how long\b(.*) (treated|dosed|exposed|on treatment)( for)?", r"treatment duration \1"),
    (r"\b(under|over)-(?=\d)", r"\1 "),
    (r"^(请?)分组(?=.)", r"\1各组"),
    (r"(\d+th)(?=(,| and) \d+th percentile)", r"\1 percentile"),
    (r"; *var ", "; "),
    (r"\bbreak (.+) down\b", r"breakdown \1"),
    (r"(按.+)分(?=\W*$)", r"\1"),
    # Chinese numbers. Elsewhere 一 is part of a word.
    (rf"(?<=[第前]){_NUMERAL}|{_NUMERAL}(?=[次岁周倍级]|[个条例种]及?以[上下])", _number),
    (rf"(?:(?<=至少)|(?<=超过)|(?<=的)){_NUMERAL}(?=[个条例种])", _number),
    (r"至少(发生|出现|报告|有)[过了]?", r"\1至少"),
    (r"前\s*(\d+)\s*[位名大]", r" top \1 "),
    (r"(\d(?:[-到至/]\d)?)\s*级", r" grade \1 "),
    (r"(\d+)\s*号?(中心)", r"\2 \1 "),
    # Dates.
    (r"(\d{4})年(\d\d?)月(?:(\d\d?)[日号])?", lambda m: _date(m[1], m[2], m[3])),
    (rf"\b(?:(\d\d?)[ -])?{_MONTH},?[ -](\d{{4}})\b", lambda m: _date(m[3], m[2], m[1])),
    (rf"\b{_MONTH} (\d\d?),? (\d{{4}})\b", lambda m: _date(m[3], m[1], m[2])),
    # Visits.
    (r"\b(week|wk|day|month|visit|cycle|grade|top)-?(?=\d)", r"\1 "),
    (r"\bwk\b|\bw(?=\d+\b)", "week "),
    (r"(?:治疗|用药)(\d+)周后", r" week \1 "),
    (r"\b(week|visit|month)s? (\d+(?:(?:,| and| or| vs|, and) \d+\b(?!%))+)", _visits),
    (r"\b(at|completed?|finished)(?: all)? (\d+) weeks\b", r"\1 week \2"),
    (r"第\s*(\d+)\s*(周期|周|天|个月)", lambda m: f" {_PERIODS[m[2]]} {m[1]} "),
    (r"(\d+)\s*周(?![岁以内后前])", r" week \1 "),
)


def normalized(text: str) -> str:
    """Quoted text is kept as it is."""
    text = re.sub(r"(?i)\blike '%([^'%_]+)%'", r"containing '\1'", text)
    parts = re.split(f"({QUOTED})", unicodedata.normalize("NFKC", text))
    for index in range(0, len(parts), 2):
        for pattern, replacement in _REWRITES:
            parts[index] = re.sub(pattern, replacement, parts[index], flags=re.IGNORECASE)
    return "".join(parts)
