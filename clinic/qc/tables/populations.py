"""The populations and the treatment variables that an ADSL offers."""

import re
from collections.abc import Sequence

from clinic.datasets.dataset import Dataset

#: How titles speak of the standard flags. A longer phrase comes before one that it contains.
_IN_TITLES = {
    "MITTFL": r"modified inten|\bmitt\b",
    "ITTFL": r"inten(?:t|tion)[- ]to[- ]treat|\bitt\b|意向",
    "SAFFL": r"safety (?:analysis )?(?:pop|set)|(?:population|set): *safety|as treated|安全",
    "FASFL": r"full analysis|\bfas\b|全分析",
    "PPROTFL": r"per[- ]protocol|符合方案",
    "EFFFL": r"efficacy (?:analysis )?(?:pop|set)|(?:population|set): *efficacy",
    "RANDFL": r"randomi[sz]ed (?:analysis )?(?:pop|set|subj|pat|part)|(?:all|:) randomi[sz]ed",
    "ENRLFL": r"enrolled",
}
_MAX_FLAGS = 30


def flags_of(adsl: Dataset) -> list[str]:
    """The flags that are `Y` for someone, the standard populations first."""
    names = dict.fromkeys([*_IN_TITLES, *(name for name in adsl.names if name.endswith("FL"))])
    present = [name for name in names if name in adsl][:_MAX_FLAGS]
    return [name for name, c in zip(present, adsl.columns(present), strict=True) if "Y" in c.values]


def treatments_of(adsl: Dataset) -> list[str]:
    pattern = r"TRT\d\d[PA]|TR\d\d[PA]G\d+|TRTSEQ[PA]|(ACT)?ARM|TRT[PA]"
    names = [name for name in adsl.names if re.fullmatch(pattern, name)]
    return sorted(names, key=lambda name: not name.startswith("TRT"))


def flags_in(titles: Sequence[str]) -> list[str]:
    """The flags of the populations that a table's titles name, the likeliest first."""
    text = "\n".join(titles)
    named = [flag for flag, said in _IN_TITLES.items() if re.search(said, text, re.I)]
    return [flag for flag in named if flag != "ITTFL" or "MITTFL" not in named]
