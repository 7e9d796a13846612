"""Removal of direct identifiers, by the name of their column and by the shape of their values."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

REMOVED = "[removed]"

#: The share of a column's values that must look like identifiers for all of it to be withheld.
#: Below it, the odd address in a comment is cut out and the rest of the column stays usable.
MIN_SHARE = 0.3

_PERSON = (
    "(?:PATIENT|PAT|PT|SUBJECT|SUBJ|SUB|PARTICIPANT|PERSON|INVESTIGATOR|INV|CONTACT"
    "|FIRST|LAST|FULL|GIVEN|FAMILY|MIDDLE|MAIDEN|SUR|FORE|F|L)S?"
)
# Matched against a whole name or label, in capitals and without its spaces and punctuation.
_COLUMN = (
    rf"(?:{_PERSON}){{0,2}}(?:NAME|INITIALS|ADDR|ADDRESS|STREET|STREETADDRESS|HOMEADDRESS"
    r"|ZIP|ZIPCODE|POSTCODE|POSTALCODE|DOB|BIRTHDATE|BIRTHDAY|DATE(?:TIME)?OFBIRTH"
    r"|(?:TEL|FAX|MOBILE|SSN|MRN|NHS|PASSPORT|IDCARD|NATIONALID|SOCIALSECURITY)(?:NO|NUM|NUMBER)?"
    r"|MEDICALRECORD(?:NO|NUM|NUMBER))[0-9]*"
    r"|.*(?:EMAIL|PHONE)(?:NO|NUM|NUMBER|ADDR|ADDRESS)?[0-9]*"
    r"|.*(?:姓名|身份证|护照号|电话|手机|邮箱|住址|地址|病历号|住院号|出生日期).*"
)

# A number is an identifier only when it stands alone: not inside a code, a digest or a decimal.
_NUMBERS = "|".join(
    (
        r"[1-9]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dXx]",  # Chinese resident ID
        r"\d{3}-\d\d-\d{4}",  # US social security number
        r"[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]",  # UK national insurance number
        r"\+(?!\d+\.\d+(?![\d.]))\d(?:[ ().-]{0,2}\d){8,14}",  # international, not a decimal
        r"(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}",  # North American; NHS number
        r"(?:86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}",  # Chinese mobile
        r"0\d{2,4}[ -]\d{6,8}|0\d{1,3}[ -]\d{4}[ -]\d{4}|0\d(?:[ .]\d\d){4}",  # with a trunk zero
    )
)
_SHAPE = (
    r"(?<![\w.%+'-])[\w.%+'-]{0,63}\w@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}"
    rf"|(?<!\w)(?<!\d[.-])(?<![A-Z]-)(?:{_NUMBERS})(?!\w|[.-]\d)"
)
# In prose these could be anything, but a column full of them holds account or telephone numbers.
# Round ones are measurements, such as cells in a litre.
_BARE_NUMBER = r"[A-Z]{0,2}\d{9,18}(?<!000)"
_QUOTED = r"""(?:'(?:[^']|'')*'|"[^"]*")"""
_COMPARISON = (
    r"(?<!\w)(?P<name>\w+)\)?\s*+"
    r"""(?:[=!<>^~]++:?|(?<=\s)(?i:eq|ne|not\s+in|in|contains|like)\b|,(?=\s*['"]))[\s(]*+"""
    rf"(?P<value>{_QUOTED}(?:[\s,]*+{_QUOTED})*|\d[\d.]*)"
)
_REVERSED = r"""(?P<value>'[^']*+'|"[^"]*+")\s*+[=!<>^~]++\s*+(?P<name>\w+)"""
_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}


@dataclass(frozen=True)
class Redactor:
    """Knows the usual names and shapes of identifiers, and those that a field adds."""

    #: Further columns that identify a person, as patterns such as `BRTHD*`.
    names: tuple[str, ...] = ()
    #: Columns of codes, which may look like telephone numbers and are not.
    keep: tuple[str, ...] = ()

    def identifies(self, name: str, values: Iterable[object] = (), label: str = "") -> bool:
        """Whether a whole column must be withheld. `values` are as shown: dates as text."""
        if self._is_named(name):
            return True
        if _listed(name, self.keep):
            return False
        if label and self._is_named(label):
            return True
        texts = [text for value in values if value is not None and (text := _plain(value))]
        hits = sum(
            bool(re.search(_SHAPE, text, re.ASCII) or re.fullmatch(_BARE_NUMBER, text))
            for text in texts
            if len(text) > 5
        )
        return hits > 0 and hits >= MIN_SHARE * len(texts)

    def text(self, text: str) -> str:
        """`text` without what has an identifier's shape, or is compared with such a column."""
        for pattern in (_COMPARISON, _REVERSED):
            text = re.sub(pattern, self._comparison, text)
        kept, position = [], 0
        # Chinese keyboards type full-width digits. The translation moves no character.
        for found in re.finditer(_SHAPE, text.translate(_HALF_WIDTH), re.ASCII):
            quotes = len(found[0]) - len(found[0].lstrip("'"))
            kept.append(text[position : found.start() + quotes])
            position = found.end()
        return REMOVED.join([*kept, text[position:]])

    def value(self, value: Any) -> Any:
        """A copy of JSON-like data without identifiers, in its values or in its keys."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list | tuple):
            return [self.value(item) for item in value]
        if not isinstance(value, Mapping):
            return value
        clean: dict[object, object] = {}
        for key, item in value.items():
            shown = self.value(key)
            while shown in clean:  # Two removed keys must not merge into one entry.
                shown += "'"
            clean[shown] = self._under(str(key), item)
        return clean

    def _under(self, key: str, item: object) -> object:
        # A lower-case `name` is the key that JSON gives to the name of anything.
        if key != "name" and self._is_named(key):
            return REMOVED
        return item if isinstance(item, str) and _listed(key, self.keep) else self.value(item)

    def _comparison(self, found: re.Match[str]) -> str:
        if not self._is_named(found["name"]):
            return found[0]
        start, end = (at - found.start() for at in found.span("value"))
        return f"{found[0][:start]}'{REMOVED}'{found[0][end:]}"

    def _is_named(self, name: str) -> bool:
        return _is_usual(name[:100]) or _listed(name, self.names)


@lru_cache(maxsize=1024)
def _is_usual(name: str) -> bool:
    return bool(re.fullmatch(_COLUMN, re.sub(r"[\W_]", "", name).upper()))


def _listed(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name.upper(), pattern.upper()) for pattern in patterns)


def _plain(value: object) -> str:
    """A telephone number that was read as a number is still one."""
    whole = isinstance(value, float) and value.is_integer()
    return (f"{value:.0f}" if whole else str(value)).strip().translate(_HALF_WIDTH)
