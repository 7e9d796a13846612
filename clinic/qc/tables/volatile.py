"""The parts of titles and footnotes that change with every run: dates, paths and page numbers."""

import re
from functools import lru_cache

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
    rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d"
    rf"|\d\d?[- ]?{_MONTH}[-, ]{{0,2}}\d\d(?:\d\d)?|{_MONTH} \d\d?,? (?:[\d:]{{8}} )?\d{{4}})"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?:z| ?[-+]\d\d:?\d\d| (?-i:[A-Z]{1,3}T|UTC))?"
_MOMENT = re.compile(
    rf"\b(?:{_TIME},? (?:on )?)?{_DAY}(?:(?:[T:_]|,? (?:at |- |time ?: ?|\()?){_TIME})?", re.I
)
_RUN_TIME = re.compile(rf"^((?:run )?time ?: ?){_TIME}$", re.I)
_OF_DATA = re.compile(
    r"\b(cut|cut-?off|dco|extract\w*|snapshot|lock\w*|as of|transfer\w*"
    r"|data (?:of|date|through|up to)|(?:sdtm|adam) creation)\b"
    r"|\b(?:after|before|from|to|until|since|between|and|through|dated|version)\W*$",
    re.I,
)
_OF_RUN = re.compile(
    r"\b(run(?![- ]in\b)|rundate|generat\w+|creat\w+|print\w*|execut\w+|produc(?:ed|tion)|program"
    r"|(?:report|output) date)\b|^\W*date(?:\W+time)?\W*$",
    re.I,
)
_ROOT = r"(?<!\S)[(\[]?(?:[a-z]:[\\/]|\\\\|~?/(?!(?:kg|m2|m?l)/)(?=[\w.-]+/))"
#: A folder's name may have a few blanks in it, but the words after a path are none of it.
_FOLDER = rf"[^\s\\/]++(?<![:=,;])(?: (?!{_DAY})[^\s\\/:=,;]++){{0,4}}[\\/]"
_PATH = re.compile(
    rf"{_ROOT}(?:{_FOLDER}){{1,30}}[^\s\\/]{{1,250}}?\.[a-z]\w{{0,7}}\b(?![\\/])|{_ROOT}\S+"
    r"|(?<![\w\\/.~:-])[\w\\/.~:-]+\.(?:sas|r|rmd|qmd|py|rtf|log|lst)\b",
    re.I,
)
_PAGE = re.compile(
    r"\(?\b(?<!see )(?<!on )page:? *[\d#]+(?: *(?:of|/) *[\d#]+)?\)?|第 *[\d#]+ *页|共 *[\d#]+ *页"
    r"|^(?:[#/ -]*#[#/ -]*|[\d#]+ of [\d#]+|- \d+ -)$",
    re.I,
)
_CONTINUED = re.compile(
    r"[(\[] ?cont(?:inued|'?d|’d)?\.? ?[)\]]|\bcontinued\W*$|[(（]续[)）]", re.I
)
#: A longer line with a time of day in it is a sentence, and no stamp.
_STAMP_WORDS = 9


@lru_cache(maxsize=4096)
def unpaged(text: str) -> str:
    """A line as it reads on any page of its table."""
    return " ".join(_CONTINUED.sub("", _PAGE.sub("", text)).split())


def is_page_number(text: str) -> bool:
    return bool(_PAGE.search(text)) and text != "#"


def without_continued(text: str) -> str:
    return _CONTINUED.sub("", text)


@lru_cache(maxsize=4096)
def steady(text: str) -> str:
    """A line as it reads in any run. The date of a data cut is content, and stays."""
    line, n_paths = _PATH.subn("<path>", unpaged(text))

    def masked(moment: re.Match[str]) -> str:
        # Only the words since the last number can be about this date.
        words = re.split(r"\d|<path>", line[: moment.start()][-80:])[-1]
        cut, run = (
            max((m.end() for m in p.finditer(words)), default=0) for p in (_OF_DATA, _OF_RUN)
        )
        if cut and cut >= run:
            return moment[0]
        is_stamp = moment[0] == line or (":" in moment[0] and len(line.split()) <= _STAMP_WORDS)
        return "<date>" if run or n_paths or is_stamp else moment[0]

    return _RUN_TIME.sub(r"\1<time>", _MOMENT.sub(masked, line))
