"""XML read within limits, so that a small file cannot grow into a large one."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from clinic.errors import ClinicError

MAX_XML_BYTES = 64 * 2**20
MAX_XML_ELEMENTS = 2_000_000
#: Within one wanted element, which is held in memory whole.
MAX_HELD_ELEMENTS = 500_000
#: A tag with the text after it. Expat unpacks all of a tag's attributes before any can be refused.
MAX_TAG_BYTES = 2**20
MAX_XML_DEPTH = 100
MAX_XML_NAMES = 10_000
MAX_NAMESPACE_LENGTH = 1_000

Handlers = Mapping[str, Callable[[Element], object]]


def read_xml(data: bytes, place: str, prefixes: Mapping[str, str], handlers: Handlers) -> None:
    """Hand each element that `handlers` names, whole, to its handler. All else is dropped.

    A name is its namespace's entry in `prefixes` and then its local name, so the versions of a
    format read alike, and the prefixes that the file chose do not matter.
    """
    if data.count(b"<") - data.count(b"</") > MAX_XML_ELEMENTS:
        raise ClinicError(
            f"{place}: more than the limit of {MAX_XML_ELEMENTS:,} XML elements. "
            "Check that it is the right file, or split it."
        )
    if len(data) > MAX_TAG_BYTES and re.search(b"<[^<]{%d}" % MAX_TAG_BYTES, data):
        raise ClinicError(
            f"{place}: a tag or a text is longer than the limit of {MAX_TAG_BYTES // 2**20} MiB. "
            "Check that it is the right file."
        )
    reader = _Reader(place, prefixes, handlers)
    try:
        reader.parser.Parse(_decoded(data), True)
    except expat.ExpatError as error:
        raise ClinicError(
            f"{place} line {error.lineno:,}, column {error.offset + 1:,}: not valid XML "
            f"({expat.ErrorString(error.code)}). Is the file cut short, is an & or a < not "
            "escaped, or was it saved in another encoding than its first line names?"
        ) from None
    except (LookupError, ValueError) as error:
        if reader.has_begun:
            raise
        raise ClinicError(
            f"{place}: not in the encoding that its first line names ({error}). "
            "Correct that line, or save the file in that encoding."
        ) from None


def _decoded(data: bytes) -> bytes | str:
    """Expat knows no multi-byte encoding but Unicode's, and Japanese studies use Shift JIS."""
    declared = re.match(rb"""<\?xml[^>]{,99}?encoding\s*=\s*["']([\w.-]+)""", data[:200])
    name = declared[1].decode() if declared else "utf-8"
    return data if name.lower() == "utf-8" else data.decode(name)


class _Reader:
    def __init__(self, place: str, prefixes: Mapping[str, str], handlers: Handlers) -> None:
        self.place = place
        self.prefixes = prefixes
        self.handlers = handlers
        self.name = cache(self._name)
        self.has_begun = False
        self.depth = 0
        #: Builds the wanted element that is open, which began at `top`.
        self.builder: TreeBuilder | None = None
        self.top = self.n_held = 0
        self.parser = expat.ParserCreate(namespace_separator="}")
        self.parser.buffer_text = True
        self.parser.StartDoctypeDeclHandler = self._doctype
        self.parser.StartNamespaceDeclHandler = self._namespace
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end

    def _name(self, name: str) -> str:
        if self.name.cache_info().currsize >= MAX_XML_NAMES:
            raise self._refusal(f"more than the limit of {MAX_XML_NAMES:,} different names")
        namespace, _, local = name.rpartition("}")
        return self.prefixes.get(namespace, "{other}") + local if namespace else local

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self.has_begun = True
        self.depth += 1
        if self.depth > MAX_XML_DEPTH:
            raise self._refusal(f"nested deeper than the limit of {MAX_XML_DEPTH} levels")
        name = self.name
        tag, attributes = name(tag), {name(key): text for key, text in attributes.items()}
        if self.builder is None:
            if tag not in self.handlers:
                return
            self.builder, self.top, self.n_held = TreeBuilder(), self.depth, 0
            self.parser.CharacterDataHandler = self.builder.data
        self.n_held += 1
        if self.n_held > MAX_HELD_ELEMENTS:
            raise self._refusal(f"more than the limit of {MAX_HELD_ELEMENTS:,} elements in one")
        self.builder.start(tag, attributes)

    def _end(self, tag: str) -> None:
        if self.builder is not None:
            element = self.builder.end(self.name(tag))
            if self.depth == self.top:
                self.builder = self.parser.CharacterDataHandler = None
                self.handlers[element.tag](element)
        self.depth -= 1

    def _doctype(self, name: str, system: str | None, public: str | None, subset: bool) -> None:
        if subset or system:
            raise self._refusal(
                "its DOCTYPE may declare entities, which can expand without limit or read "
                "other files",
                "Remove the DOCTYPE: this format has no use for one.",
            )

    def _namespace(self, prefix: str | None, uri: str | None) -> None:
        if len(uri or "") > MAX_NAMESPACE_LENGTH:
            raise self._refusal(
                f"a namespace over the limit of {MAX_NAMESPACE_LENGTH:,} characters"
            )

    def _refusal(self, cause: str, cure: str = "Check that it is the right file.") -> ClinicError:
        return ClinicError(f"{self.place} line {self.parser.CurrentLineNumber:,}: {cause}. {cure}")
