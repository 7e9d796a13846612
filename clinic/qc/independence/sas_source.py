"""Just enough of the SAS language to see which datasets and files a statement names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_BOUNDARY = re.compile(r"""/\*|%['"]|['";*]""")
_STRING = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_PARENTHESES = re.compile(r"\([^()]*\)")
_MACRO = re.compile(r"%([a-z_]\w*)", re.IGNORECASE)
# The macro language's own words, and the supplied macros that give a value and run no step.
_BUILT_IN = re.compile(
    r"abort|by|copy|display|do|else|end|global|goto|if|inc|include|input|let|local|macro|mend|put"
    r"|return|sym\w+|sys\w+|then|to|until|while|window|eval|index|length|unquote|superq|verify"
    r"|html5accessiblegraphsupported"  # Enterprise Guide puts it before every program.
    r"|datatyp|(nr)?(str|b?quote)|q?k?(scan|substr|upcase|lowcase|sysfunc|trim|left|cmpres)",
    re.IGNORECASE,
)
#: A dataset, a fileref, or the place of a string.
_NAME = r"""(?:'\d+'|[\w&.#$]+(?:'\d+'n)?:?)"""
_DATA_STEP_READ = re.compile(
    r"(?:^|\b(?:then|else|otherwise|when) +)(set|merge|update|modify)\b(?! ?=)"
)
_SQL_CLAUSE = re.compile(r"\b(?:where|group|order|having|union|except|intersect|select)\b")
_SQL_TARGET = re.compile(rf"(?:create (?:table|view)|insert into|update|delete from) ({_NAME})")
_OPTION = re.compile(rf"\b(data|base|compare|comp|c|b|cntlin|datafile|out|outfile) ?= ?({_NAME})")
_FUNCTION = re.compile(r"\b(?:open ?\(|dataset ?:) ?('\d+'|[\w&.]+\.\w+)")


class Splitter:
    """Turns lines of source into statements without their comments."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        #: What will end the string or the comment that is open.
        self.awaited = ""

    def feed(self, line: str) -> Iterator[str]:
        position = 0
        while position < len(line):
            if self.awaited:
                position = self._pass_over(line, position)
            elif found := _BOUNDARY.search(line, position):
                self._pieces.append(line[position : found.start()])
                position = found.end()
                if found[0] == ";":
                    yield self._take()
                else:
                    self._open(found[0])
            else:
                self._pieces.append(line[position:])
                break
        self._pieces.append(" ")
        text = "".join(self._pieces).strip()
        self._pieces = [text, " "] if text else []
        # A macro call needs no semicolon.
        if not self.awaited and is_call(text) and text.count("(") == text.count(")"):
            yield self._take()

    def _open(self, mark: str) -> None:
        if mark == "/*":
            self.awaited = "*/"
            self._pieces.append(" ")
        elif mark == "*" and "".join(self._pieces).strip() in ("", "%"):
            self.awaited, self._pieces = ";", []
        elif len(mark) == 1:
            self.awaited = mark.strip("*")
            self._pieces.append(mark)

    def _pass_over(self, line: str, position: int) -> int:
        end = line.find(self.awaited, position)
        stop = len(line) if end < 0 else end + len(self.awaited)
        if self.awaited in ("'", '"'):
            self._pieces.append(line[position:stop])
        if end >= 0:
            self.awaited = ""
        return stop

    def _take(self) -> str:
        text, self._pieces = " ".join("".join(self._pieces).split()), []
        return text


def is_call(text: str) -> bool:
    found = _MACRO.match(text)
    return bool(found and not _BUILT_IN.fullmatch(found[1]))


@dataclass(frozen=True)
class Reference:
    """A dataset or a fileref by its `name`, or else a file by its `path`."""

    name: str = ""
    path: str = ""
    is_file: bool = False
    writes: bool = False


class Statement:
    """`code` is in lower case, and has `'0'`, `'1'`, ... in the places of the `strings`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.strings: list[str] = []
        self.code = _STRING.sub(self._set_aside, text).lower()
        self.calls = [n.upper() for n in _MACRO.findall(self.code) if not _BUILT_IN.fullmatch(n)]
        if is_call(self.code):
            self.code = re.sub(r"^%\w+ ?(\(.*?\)(?![^(]*\)))? ?", "", self.code)
        # What a condition of the macro language guards may well run.
        self.code = re.sub(r"^(%if\b.*?%then|%else) ?", "", self.code)
        keyword = re.match(r"(%?\w+)\b(?! ?=)", self.code)
        self.keyword = keyword[1] if keyword else ""

    def _set_aside(self, found: re.Match[str]) -> str:
        self.strings.append(found[1] or found[2] or "")
        return f"'{len(self.strings) - 1}'"

    def references(self, step: str) -> Iterator[Reference]:
        """What it reads and writes, as a statement of the DATA step or of this procedure."""
        if self.keyword.startswith("%") or self.keyword in ("title", "footnote", "libname"):
            yield from self._opened()
        elif step == "sql":
            yield from self._in_sql()
        elif step == "data":
            yield from self._in_data_step()
        else:
            for option, name in _OPTION.findall(_outermost(self.code)):
                if len(option) > 1 or step == "compare":
                    writes = option.startswith("out") or (option, step) == ("base", "append")
                    yield self.reference(name, option.endswith("file"), writes)

    def reference(self, name: str, is_file: bool = False, writes: bool = False) -> Reference:
        if quoted := re.fullmatch(r"'(\d+)'", name):
            return Reference("", self.strings[int(quoted[1])], is_file, writes)
        name = re.sub(r"'(\d+)'n", lambda literal: self.strings[int(literal[1])].lower(), name)
        return Reference(name, "", is_file, writes)

    def _in_data_step(self) -> Iterator[Reference]:
        bare = _outermost(self.code)
        if self.keyword in ("infile", "file"):
            for name in re.findall(_NAME, bare)[1:2]:
                yield self.reference(name, True, self.keyword == "file")
        elif self.keyword == "data":
            yield from (self.reference(n, writes=True) for n in _names(bare[4:].partition("/")[0]))
        elif found := _DATA_STEP_READ.search(bare):
            yield from map(self.reference, _names(bare[found.end() :]))
        yield from self._opened()

    def _opened(self) -> Iterator[Reference]:
        for name in _FUNCTION.findall(self.code):
            named = self.reference(name)
            yield Reference((named.name or named.path).partition("(")[0].strip().lower())

    def _in_sql(self) -> Iterator[Reference]:
        target = _SQL_TARGET.match(self.code)
        rest = self.code[target.end() :] if target else self.code
        # Innermost first, so that a subquery's tables are not taken for its parent's.
        while found := _PARENTHESES.search(rest):
            yield from map(self.reference, _tables(found[0]))
            rest = f"{rest[: found.start()]} ~ {rest[found.end() :]}"
        yield from map(self.reference, _tables(rest))
        if target:
            yield self.reference(target[1], writes=True)


def _tables(query: str) -> Iterator[str]:
    for clause in re.split(r"\b(?:from|like(?= \w+\.))\b", query)[1:]:
        for item in re.split(r",|\bjoin\b", _SQL_CLAUSE.split(clause)[0]):
            if name := re.match(_NAME, item.strip()):
                yield name[0]


def _outermost(code: str) -> str:
    """Without what stands in parentheses, such as dataset options."""
    while (shorter := _PARENTHESES.sub(" ", code)) != code:
        code = shorter
    return code


def _names(text: str) -> list[str]:
    return re.findall(_NAME, re.sub(r"\w+ ?= ?\S+", " ", text))
