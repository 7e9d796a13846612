"""An RTF file as pages of paragraphs and table rows, by version 1.9.1 of the specification."""

import re
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from pathlib import Path

from clinic.errors import ClinicError
from clinic.files import read_bytes
from clinic.qc.tables.blocks import Block, Flow, Page
from clinic.qc.tables.characters import CHARACTER_SETS, CHARACTERS, CODE_PAGES, SYMBOL_FONT
from clinic.results import digest_of

MAX_RTF_BYTES = 256 * 2**20
MAX_DEPTH = 500
MAX_MARGIN_LINES = 1000

# Most of a file is borders, shading and spacing, which are passed over without leaving C.
_LOOKS = (
    r"(?:cl(?:brdr|pad[fbr]|vert|No|tx|cb|sh|fts|w)|brdr|tr(?:brdr|pad|fts|w|q))[a-zA-Z]*"
    r"|a?fs|cf|q[lcrj]|[sc]b|s[al]|ri|keepn"
)
_TOKEN = re.compile(
    rf"(?:[\r\n]|\\(?:{_LOOKS})(?![a-zA-Z])-?[0-9]* ?)*+(?:"
    r"\\(?P<word>[a-zA-Z]+)(?P<number>-?[0-9]{1,10})? ?"
    r"|(?P<text>(?:[^\\{}]|\\'[0-9a-fA-F]{2}|\\[\\{}])++)"
    r"|\\(?P<symbol>.)|(?P<brace>[{}]))",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\'(..)|\\(.)|[\r\n\0]")
# Destinations that do not print. Any other one that is marked `\*` does not either.
_UNPRINTED = frozenset(
    """colortbl stylesheet info filetbl listtable revtbl nonesttables objdata sp shprslt nonshppict
    xe tc txe rxe ftnsep ftnsepc ftncn aftnsep aftnsepc aftncn annotation upr""".split()  # noqa: SIM905
)
_PRINTED = frozenset(("fldinst", "shpinst", "shppict", "do", "footnote"))
# Some writers give `\u` no fallback character, and these must not be skipped in its place.
_BREAKS = frozenset(("line", "par", "cell", "row", "page"))
_MARGINS = frozenset(side + kind for side in ("header", "footer") for kind in ("", "l", "r", "f"))
_LIVE_FIELDS = frozenset(
    ("PAGE", "NUMPAGES", "SECTIONPAGES", "DATE", "TIME", "PRINTDATE", "SAVEDATE", "FILENAME")
)


@dataclass(frozen=True)
class RtfFile:
    pages: tuple[Page, ...]
    #: A digest of each picture's data.
    pictures: tuple[str, ...]


def read_pages(path: Path, encoding: str | None = None) -> RtfFile:
    """`encoding` is that of bytes beyond ASCII that the file holds unescaped."""
    source = read_bytes(path, MAX_RTF_BYTES).removeprefix(b"\xef\xbb\xbf").decode("latin-1")
    if not source.lstrip().startswith("{\\rtf"):
        raise ClinicError(
            f"{path}: not an RTF file, which starts with {{\\rtf. "
            "If it is a Word, HTML or PDF file, write or save it as Rich Text Format."
        )
    reader = _Reader(source, encoding)
    try:
        return reader.read()
    except ClinicError as error:
        line = source.count("\n", 0, reader.position) + 1
        cure = "" if str(error).endswith(".") else ". Write the file again, or copy it whole."
        raise ClinicError(f"{path} line {line:,}: {error}{cure}") from None


@dataclass
class _Group:
    """What braces save and restore."""

    flow: Flow
    #: Where text goes: `text`, `fonttbl`, `fldinst`, `pict`, or nowhere if blank.
    target: str = "text"
    font: int | None = None
    fallback_length: int = 1
    raised: bool = False
    hidden: bool = False
    deleted: bool = False
    in_table: bool = False
    left_indent: int = 0
    first_indent: int = 0


class _Reader:
    def __init__(self, source: str, encoding: str | None) -> None:
        self.source, self.position, self.encoding = source, source.index("{"), encoding
        self.body, self.notes = Flow(), Flow()
        self.group = _Group(self.body)
        self.outer: list[_Group] = []
        self.code_page, self.default_font = "cp1252", 0
        self.fonts: dict[int | None, str] = {}
        self.margins: dict[str, tuple[Block, ...]] = {}
        self.margin_flows: dict[str, Flow] = {}
        self.title_page = self.facing_pages = False
        self.bodies: list[tuple[Block, ...]] = []
        self.pages: list[Page] = []
        self.pictures: list[str] = []
        self.captured: list[str] = []
        self.starred = self.skip_result = False
        self.n_to_skip = 0

    def read(self) -> RtfFile:
        while token := _TOKEN.match(self.source, self.position):
            self.position = token.end()
            word, number, text, symbol, brace = token.groups()
            if word:
                self._control(word, int(number or 1) if number or word in _TOGGLES else 0)
            elif text:
                self._text(text)
            elif symbol == "*":
                self.starred = True
            elif symbol:
                self._control("par" if symbol in "\r\n" else symbol, 0)
            elif brace == "{":
                self._open()
            elif self._close():
                break
        else:
            raise ClinicError("the file ends before its braces close, so it has been cut off")
        if self.source.find("\\cell", self.position) >= 0:
            raise ClinicError("the document ends here, yet table cells follow that Word would hide")
        self.end_section()
        return RtfFile(tuple(self.pages), tuple(self.pictures))

    def _open(self) -> None:
        if len(self.outer) >= MAX_DEPTH:
            raise ClinicError(f"braces are nested more than {MAX_DEPTH} deep")
        self.outer.append(self.group)
        self.group, self.n_to_skip = copy(self.group), 0

    def _close(self) -> bool:
        """True at the end of the document."""
        closed, self.group = self.group, self.outer.pop()
        self.n_to_skip, self.starred = 0, False
        if closed.target != self.group.target and closed.target in ("fldinst", "pict"):
            captured, self.captured = "".join(self.captured), []
            if closed.target == "fldinst":
                self._field(captured.split())
            else:
                self.pictures.append(digest_of("".join(captured.split()).lower()))
        if closed.flow is self.notes and self.group.flow is not self.notes:
            self.notes.end_paragraph()
        return not self.outer

    def _field(self, words: list[str]) -> None:
        """A field that changes by itself shows as `#`, whatever result was last stored."""
        name, argument, *_ = *words, "", ""
        if name.upper() in _LIVE_FIELDS:
            self.write("#")
            self.skip_result = True
        elif name.upper() == "SYMBOL" and re.fullmatch("[0-9]{1,4}", argument):
            is_symbol = "symbol" in " ".join(words[2:]).lower()
            self.write(chr(int(argument)).translate(SYMBOL_FONT if is_symbol else {}))
            self.skip_result = True

    def _control(self, word: str, number: int) -> None:
        starred, self.starred = self.starred, False
        group = self.group
        if word == "bin":
            end = self.position + max(number, 0)
            if group.target == "pict":
                self.captured.append(self.source[self.position : end].encode("latin-1").hex())
            self.position = end
        elif self.n_to_skip and word not in _BREAKS:
            self.n_to_skip -= 1
        elif word == "ud":
            group.target = self.outer[-2].target if len(self.outer) > 2 else ""
        elif word == "nesttableprops":
            # A table inside a cell is read as that cell's lines, so its layout is of no use.
            self.write("\n")
            group.target = ""
        elif word in _UNPRINTED or (starred and word not in _PRINTED):
            group.target = ""
        elif group.target:
            self.n_to_skip = 0
            self._apply(word, number)

    def _apply(self, word: str, number: int) -> None:
        if action := _ACTIONS.get(word):
            action(self, number)
        elif word in CHARACTERS:
            self.write(CHARACTERS[word])
        elif word in _MARGINS:
            self.margin_flows[word.removesuffix("r") if len(word) > 6 else word] = flow = Flow()
            self.divert(flow)
        elif word in ("fonttbl", "fldinst", "pict"):
            self.group.target = word
        elif word in CHARACTER_SETS:
            self.code_page = CHARACTER_SETS[word]

    def _text(self, raw: str) -> None:
        if self.group.target in ("", "fonttbl"):
            return
        text = _ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else m[2] or "", raw)
        text, self.n_to_skip = text[self.n_to_skip :], max(self.n_to_skip - len(text), 0)
        font = self.default_font if self.group.font is None else self.group.font
        code_page = self.fonts.get(font, self.code_page)
        if code_page == "symbol":
            text = text.translate(SYMBOL_FONT)
        elif not text.isascii():
            encoding = self.encoding if self.encoding and "\\'" not in raw else code_page
            try:
                text = text.encode("latin-1").decode(encoding)
            except (UnicodeError, LookupError):
                raise ClinicError(
                    f"not {encoding} text. Give its encoding with --encoding."
                ) from None
        if text:
            self.write(text)

    def write(self, text: str) -> None:
        group = self.group
        if group.target in ("fldinst", "pict"):
            self.captured.append(text)
        elif group.target == "text" and not (group.hidden or group.deleted):
            group.flow.write(text, group.raised)

    def unicode(self, number: int) -> None:
        code = number if 0 <= number <= 0x10FFFF else number % 0x10000
        # Word keeps the Symbol font's characters in a private range.
        is_symbol = 0xF020 <= code <= 0xF0FF
        self.write(chr(code - 0xF000).translate(SYMBOL_FONT) if is_symbol else chr(code))
        self.n_to_skip = self.group.fallback_length

    def set(self, **properties: object) -> None:
        vars(self.group).update(properties)

    def divert(self, flow: Flow) -> None:
        self.set(flow=flow, in_table=False, raised=False)

    def set_font_code_page(self, code_page: str | None) -> None:
        if code_page and self.group.target == "fonttbl":
            self.fonts[self.group.font] = code_page

    def end_paragraph(self) -> None:
        if self.group.in_table or self.group.flow.in_row:
            self.write("\n")
        else:
            self.group.flow.end_paragraph()

    def define_row(self) -> None:
        if not (self.group.in_table or self.group.flow.in_row):
            self.group.flow.end_paragraph()
        self.group.flow.define_row()

    def pad_cell(self, twips: int) -> None:
        """Word reads the left padding from `\\clpadt`, and the specification from `\\clpadl`."""
        form = self.group.flow.next_format
        form.padding = max(form.padding, twips)

    def end_page(self) -> None:
        if self.group.flow is self.body and not self.body.in_row:
            self.bodies.append(self.body.drain() + self.notes.drain())

    def end_section(self) -> None:
        """A section keeps the headers and footers of the one before, unless it has its own."""
        self.bodies.append(self.body.drain() + self.notes.drain())
        self.margins |= {name: _margin(flow) for name, flow in self.margin_flows.items()}
        kinds = ["f"] * self.title_page + ["l"] * self.facing_pages + [""]
        header, footer = (
            sum(dict.fromkeys(self.margins.get(side + kind, ()) for kind in kinds), ())
            for side in ("header", "footer")
        )
        for body in self.bodies:
            last = self.pages[-1] if self.pages else Page((), (), ())
            if body or (header, footer) != (last.header, last.footer):
                self.pages.append(Page(header, body, footer))
        self.bodies, self.margin_flows = [], {}


def _margin(flow: Flow) -> tuple[Block, ...]:
    blocks = tuple(filter(None, flow.drain()))
    texts = (b if isinstance(b, str) else "\n".join(c.text for c in b.cells) for b in blocks)
    if sum(text.count("\n") + 1 for text in texts) > MAX_MARGIN_LINES:
        raise ClinicError(f"a page header or footer has over {MAX_MARGIN_LINES:,} lines and cells")
    return blocks


_TOGGLES = frozenset(("v", "deleted", "super", "up", "uc"))
_ACTIONS: dict[str, Callable[[_Reader, int], object]] = {
    # Characters
    "ansicpg": lambda r, n: setattr(
        r, "code_page", "mac_roman" if n == 10000 else f"cp{n or 1252}"
    ),
    "deff": lambda r, n: setattr(r, "default_font", n),
    "fcharset": lambda r, n: r.set_font_code_page(CODE_PAGES.get(n)),
    "cpg": lambda r, n: r.set_font_code_page(f"cp{n}" if n > 42 else None),
    "f": lambda r, n: r.set(font=n),
    "u": _Reader.unicode,
    "uc": lambda r, n: r.set(fallback_length=max(n, 0)),
    "plain": lambda r, _: r.set(font=None, raised=False, hidden=False, deleted=False),
    "super": lambda r, n: r.set(raised=bool(n)),
    "up": lambda r, n: r.set(raised=bool(n)),
    "sub": lambda r, _: r.set(raised=False),
    "nosupersub": lambda r, _: r.set(raised=False),
    "v": lambda r, n: r.set(hidden=bool(n)),
    "deleted": lambda r, n: r.set(deleted=bool(n)),
    "field": lambda r, _: setattr(r, "skip_result", False),
    "fldrslt": lambda r, _: r.set(target="" if r.skip_result else r.group.target),
    "footnote": lambda r, _: r.divert(r.notes),
    # Paragraphs, pages and sections
    "pard": lambda r, _: r.set(in_table=False, left_indent=0, first_indent=0),
    "li": lambda r, n: r.set(left_indent=n),
    "lin": lambda r, n: r.set(left_indent=n),
    "fi": lambda r, n: r.set(first_indent=n),
    "par": lambda r, _: r.end_paragraph(),
    "page": lambda r, _: r.end_page(),
    "sect": lambda r, _: r.end_section(),
    "sectd": lambda r, _: setattr(r, "title_page", False),
    "titlepg": lambda r, _: setattr(r, "title_page", True),
    "facingp": lambda r, _: setattr(r, "facing_pages", True),
    # Tables
    "intbl": lambda r, _: r.set(in_table=True),
    "trowd": lambda r, _: r.define_row(),
    "trleft": lambda r, n: setattr(r.group.flow, "row_left", n),
    "trhdr": lambda r, _: setattr(r.group.flow, "repeats", True),
    "clmrg": lambda r, _: setattr(r.group.flow.next_format, "joins_left", True),
    "clvmrg": lambda r, _: setattr(r.group.flow.next_format, "joins_above", True),
    "clpadl": _Reader.pad_cell,
    "clpadt": _Reader.pad_cell,
    "cellx": lambda r, n: r.group.flow.define_cell(n),
    "cell": lambda r, _: r.group.flow.end_cell(r.group.left_indent + r.group.first_indent),
    "row": lambda r, _: r.group.flow.end_row(),
}
