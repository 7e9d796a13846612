"""The ways in which people say a study's values and labels."""

import re
from collections.abc import Iterator

from clinic.toolbox.mock.words.terms import (
    TREATMENTS,
)

_FLAG_LETTERS = {"Y": ("yes", "true", "是"), "N": ("no", "false", "否")}
_RANGE_LETTERS = {"H": ("high",), "L": ("low",), "N": ("normal",)}


def value_wordings(name: str, text: str) -> Iterator[str]:
    yield text
    yield from (_RANGE_LETTERS if name.endswith("IND") else _FLAG_LETTERS).get(text, ())
    if text.isdecimal():
        yield text.lstrip("0")
    if "," in text:
        yield text.replace(",", " ")
    if text.upper() == "SEVERE":
        yield "严重"
    if name.endswith("OUT"):
        yield from text.split("/")
    # The short name of `Mean Total Score (Weeks 4 to 24)` would take a question's own `mean`.
    if name == "PARAM" and not text.lower().startswith("mean "):
        yield (plain := re.sub(r"\s*\([^()]*\)", "", text))
        yield from (re.sub(r"(?i)\s+(sub)?score$", "", said) for said in (text, plain))
    if name in ("AEBODSYS", "AESOC"):
        # `Skin and subcutaneous tissue disorders` is also `skin` and `skin disorders`.
        organ = re.split(r"(?i),| and | disorders", text)[0]
        yield from (organ, f"{organ} disorders", f"{organ} related")
    if re.fullmatch(TREATMENTS, name):
        # `Xanomeline High Dose` is also `high dose`, `xanomeline high` and `xanomeline`.
        words = text.split()
        yield from (f"{word} {noun}" for word in words[-2:-1] for noun in ("arm", "group"))
        if len(words[-1]) == 1:
            yield from (form.format(words[-1]) for form in ("group {}", "arm {}", "{} 组"))
        for start in range(len(words)):
            for end in range(start + 1, len(words) + 1):
                if end - start > 1 or (start == 0 and len(words[0]) > 4):
                    yield " ".join(words[start:end])


def label_wordings(label: str) -> Iterator[str]:
    yield label
    if not re.search(r"\([NC]\)$", label):
        short = re.sub(r"\s*\(.*\)|\?", "", label)
        yield short
        yield re.sub(r"^Pooled | 1$| for Period 01$", "", short)
        yield short.replace(" Analysis Flag", " Flag").replace(" Population Flag", " Flag")


def is_telling(name: str, text: str) -> bool:
    if name == "USUBJID":
        return not text.isdigit()
    if re.fullmatch(TREATMENTS, name) and " " in text:
        return True
    if name == "PARAMCD" or not text.isascii():
        return len(text) > 1
    return len(text.strip()) > 2 and text.strip()[0].isalpha()
