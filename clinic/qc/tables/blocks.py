"""The paragraphs and table rows of an RTF file, and how text is gathered into them."""

from dataclasses import dataclass, field, replace

from clinic.errors import ClinicError

MAX_CELLS_IN_ROW = 1000
#: What a leading blank and a leading tab add to an indent, in twips.
_BLANK, _TAB = 100, 400


@dataclass(frozen=True)
class Cell:
    """Lines are parted by newlines. A superscript is written `^{a}`. Measures are in twips."""

    text: str
    indent: int = 0
    left: int = 0
    right: int = 0
    #: It is merged with the cell above, whose text stands for both.
    joins_above: bool = False


@dataclass(frozen=True)
class Row:
    cells: tuple[Cell, ...]
    #: Marked to repeat at the top of each page.
    repeats: bool = False


#: A paragraph outside any table is its text, which may be blank.
Block = str | Row


@dataclass(frozen=True)
class Page:
    """What lies between two explicit breaks, with the page header and footer that show there."""

    header: tuple[Block, ...]
    body: tuple[Block, ...]
    footer: tuple[Block, ...]


@dataclass
class CellFormat:
    right: int = 0
    padding: int = 0
    joins_left: bool = False
    joins_above: bool = False


@dataclass
class Flow:
    """One run of text: the body, a page header or a page footer."""

    blocks: list[Block] = field(default_factory=list)
    #: Between `\trowd` and `\row`. Some writers never mark a cell's paragraph with `\intbl`.
    in_row: bool = False
    row_left: int = 0
    repeats: bool = False
    formats: list[CellFormat] = field(default_factory=list)
    next_format: CellFormat = field(default_factory=CellFormat)
    _pieces: list[str] = field(default_factory=list)
    _cells: list[Cell] = field(default_factory=list)
    _raised: bool = False

    def write(self, text: str, raised: bool = False) -> None:
        if raised != self._raised and (self._raised or text.strip()):
            self._pieces.append("^{" if raised else "}")
            self._raised = raised
        self._pieces.append(text)

    def end_paragraph(self) -> None:
        self.blocks.append(self._take().rstrip())

    def end_cell(self, indent: int) -> None:
        text = self._take().rstrip()
        lead = text[: len(text) - len(text.lstrip())].rpartition("\n")[2]
        indent += _BLANK * len(lead) + (_TAB - _BLANK) * lead.count("\t")
        self._cells.append(Cell(text.lstrip(" \t"), indent))
        if len(self._cells) > MAX_CELLS_IN_ROW:
            raise ClinicError(f"a row has more than {MAX_CELLS_IN_ROW:,} cells")

    def define_row(self) -> None:
        self.in_row, self.row_left, self.repeats = True, 0, False
        self.formats, self.next_format = [], CellFormat()

    def define_cell(self, right: int) -> None:
        self.next_format.right = right
        self.formats.append(self.next_format)
        self.next_format = CellFormat()

    def end_row(self) -> None:
        """Formats apply only now: Word may give them after the text, or not again at all."""
        cells: list[Cell] = []
        left = self.row_left
        for index, cell in enumerate(self._cells):
            form = self.formats[index] if index < len(self.formats) else CellFormat()
            right = max(form.right, left + 1)
            if form.joins_left and cells:
                cells[-1] = replace(cells[-1], right=right)
            else:
                text = "" if form.joins_above else cell.text
                cells.append(Cell(text, cell.indent + form.padding, left, right, form.joins_above))
            left = right
        if cells:
            self.blocks.append(Row(tuple(cells), self.repeats))
        self._cells, self.in_row = [], False

    def drain(self) -> tuple[Block, ...]:
        """All that has been gathered, with whatever was left open."""
        self.end_row()
        self.end_paragraph()
        blocks, self.blocks = tuple(self.blocks), []
        return blocks if any(blocks) else ()

    def _take(self) -> str:
        self.write("")
        text, self._pieces = "".join(self._pieces), []
        if text.isascii():
            return text
        # Characters beyond the 16-bit range arrive as two escapes.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return "".join(" " if c.isspace() and not c.isascii() else c for c in text)
