"""One input past each stated limit, under the caps: `python -m evals.fuzz.limits`.

The figures are written out, not imported, so that the code is held to what the manual states.
"""

import gzip
import io
import json
import struct
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from clinic.agent.actions import parse_action
from clinic.agent.loop import Agent
from clinic.agent.models import ScriptedLLM
from clinic.agent.registry import ToolRegistry
from clinic.agent.state import AgentState
from clinic.config import Config
from clinic.datasets.catalog import Catalog
from clinic.datasets.dataset import Dataset
from clinic.datasets.readers import read_dataset
from clinic.datasets.spec import read_spec
from clinic.errors import ClinicError
from clinic.expr import parse
from clinic.qc.logs.check import check_logs
from clinic.qc.overview import Overview
from clinic.qc.tables.check import make_table
from clinic.qc.tables.layout import read_rtf
from clinic.serve.web import RequestError, body_of
from clinic.settings.logs import LogSettings
from clinic.settings.read import ReadSettings
from clinic.study.evidence import Folder, load
from clinic.study.review import accept
from clinic.toolbox.build import build_agent, build_registry
from evals.fuzz.harness import cap
from evals.fuzz.seeds import save, subjects
from tests.sas7bdat_writer import write_sas7bdat
from tests.spec_writers import define_text, spec_sheets, workbook_parts, zipped
from tests.writers import write_csv

MIB = 2**20


class Limit(NamedTuple):
    #: These two are the cells of its row in docs/limits.md.
    what: str
    figure: str
    #: The refusal holds these words.
    words: str
    exceed: Callable[[], object]


def _sized(name: str, size: int) -> Path:
    """A file that takes no room on most disks."""
    with open(name, "wb") as stream:
        stream.truncate(size)
    return Path(name)


def _sas7bdat_with_pages_of(size: int) -> Path:
    data = write_sas7bdat(subjects(), "a.sas7bdat").read_bytes()
    return save("a.sas7bdat", data[:204] + struct.pack("<I", size) + data[208:])


def _dsjc_bomb() -> Path:
    return save("a.dsjc", gzip.compress(b" " * (MIB // 8) + b"\n") * 300)


def _define_with(content: str) -> object:
    return read_spec(save("define.xml", define_text().replace("<ItemDef", content + "<ItemDef", 1)))


def _entity_bomb() -> object:
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    return read_spec(save("define.xml", f'<!DOCTYPE a [<!ENTITY e0 "ha">{entities}]><a>&e12;</a>'))


def _shared_definition() -> object:
    group = '<ItemGroupDef Name="A">' + '<ItemRef ItemOID="BIG"/>' * 101 + "</ItemGroupDef>"
    return _define_with(f'{group}<ItemDef OID="BIG" Name="X" Note="{"x" * 10**6}"/>')


def _workbook_stating(size: int) -> object:
    """Its index says that its first sheet unpacks to this size."""
    data = zipped(workbook_parts(spec_sheets()))
    at = data.index(b"PK\1\2") + 24
    return read_spec(save("a.xlsx", data[:at] + struct.pack("<I", size) + data[at + 4 :]))


def _shared_text() -> object:
    sheets = spec_sheets()
    sheets["Datasets"] += [["x" * 10**6]] * 101
    return read_spec(save("a.xlsx", zipped(workbook_parts(sheets))))


def _table_of(n_arms: int, n_levels: int) -> object:
    rows = range(max(n_arms, n_levels))
    columns = {
        "USUBJID": [f"S{row}" for row in rows],
        "ARM": [f"A{row % n_arms}" for row in rows],
        "TERM": [f"T{row % n_levels}" for row in rows],
    }
    catalog = Catalog.of(
        [write_csv(Dataset.from_columns("ADSL", columns), "adsl.csv")], ReadSettings()
    )
    return make_table(save("a.toml", 'columns = "ARM"\n[[block]]\ncategories = "TERM"'), catalog)


def _long_note() -> object:
    config = Config().override("study", notes=(_sized("note.md", 8 * MIB + 1),))
    registry = build_registry(write_csv(subjects(), "adsl.csv").parent, config)
    return registry.call("search_knowledge", {"query": "baseline"}).error


def _request(body: bytes) -> object:
    return body_of({"CONTENT_LENGTH": str(len(body)), "wsgi.input": io.BytesIO(body)}, {})


def _nested(depth: int) -> str:
    return "[" * depth + "]" * depth


LIMITS = (
    Limit("Variables in a dataset", "32,767", "32,767",
          lambda: read_dataset(save("a.csv", ",".join(f"V{n}" for n in range(32_768)) + "\n"))),
    Limit("A line of a CSV", "16,777,216 characters", "16,777,216",
          lambda: read_dataset(save("a.csv", "x" * (16 * MIB + 1)))),
    Limit("A quoted value in a CSV", "131,072 characters", "131072",
          lambda: read_dataset(save("a.csv", f'A,B\n1,"{"x" * 131_073}"\n'))),
    Limit("A page of a SAS7BDAT file", "64 MiB", "64 MiB",
          lambda: read_dataset(_sas7bdat_with_pages_of(64 * MIB + 1))),
    Limit("A `.json` dataset", "2,048 MiB", "2,048 MiB",
          lambda: read_dataset(_sized("a.json", 2048 * MIB + 1))),
    Limit("A line of `.ndjson` or `.dsjc`", "32 MiB", "32 MiB",
          lambda: read_dataset(_sized("a.ndjson", 32 * MIB + 1))),
    Limit("Expansion of `.dsjc`, past its first 32 MiB", "400 times", "400 times",
          lambda: read_dataset(_dsjc_bomb())),
    Limit("Nesting in Dataset-JSON", "Python's recursion limit", "nested too deeply",
          lambda: read_dataset(save("a.json", _nested(10**6)))),
    Limit("`define.xml`", "64 MiB", "64 MiB",
          lambda: read_spec(_sized("define.xml", 64 * MIB + 1))),
    Limit("Entities declared in XML", "none", "DOCTYPE", _entity_bomb),
    Limit("Elements in an XML file or part", "2,000,000", "2,000,000",
          lambda: _define_with("<a/>" * 2_000_000)),
    Limit("Elements of a `define.xml`'s metadata, or of a sheet's row", "500,000", "500,000",
          lambda: _define_with("<a/>" * 500_000)),
    Limit("Different names of elements and attributes", "10,000", "10,000",
          lambda: _define_with("".join(f"<a{n}/>" for n in range(10_000)))),
    Limit("A tag with the text after it", "1 MiB", "1 MiB", lambda: _define_with(" " * MIB)),
    Limit("Nesting in XML", "100 levels", "100 levels",
          lambda: _define_with("<a>" * 98 + "</a>" * 98)),
    Limit("An XML namespace", "1,000 characters", "1,000",
          lambda: _define_with(f'<a xmlns="{"x" * 1001}"/>')),
    Limit("`define.xml` with its references written out", "100,000,000 characters", "100,000,000",
          _shared_definition),
    Limit("An Excel spec", "32 MiB", "32 MiB", lambda: read_spec(_sized("a.xlsx", 32 * MIB + 1))),
    Limit("Its parts", "10,000", "10,000",
          lambda: read_spec(save("a.xlsx", zipped(dict.fromkeys(map(str, range(10_001)), ""), 0)))),
    Limit("One part, unpacked", "64 MiB", "64 MiB", lambda: _workbook_stating(64 * MIB + 1)),
    Limit("All parts, unpacked", "256 MiB", "256 MiB", lambda: _workbook_stating(256 * MIB)),
    Limit("Its cells' text", "100,000,000 characters", "100,000,000", _shared_text),
    Limit("An RTF file", "256 MiB", "256 MiB", lambda: read_rtf(_sized("a.rtf", 256 * MIB + 1))),
    Limit("Nesting in RTF", "500 levels", "500 deep",
          lambda: read_rtf(save("a.rtf", "{\\rtf1" + "{" * 501 + "}" * 502))),
    Limit("Cells in a row of RTF", "1,000", "1,000 cells",
          lambda: read_rtf(save("a.rtf", "{\\rtf1\\trowd\\intbl" + "a\\cell " * 1001 + "\\row}"))),
    Limit("Lines and cells in a page's header or footer", "1,000", "1,000 lines",
          lambda: read_rtf(save("a.rtf", "{\\rtf1{\\header " + "a\\par " * 1001 + "}b\\par}"))),
    Limit("Treatment columns in a table", "50", "at most 50", lambda: _table_of(51, 1)),
    Limit("Categories of a variable in a table", "50,000", "50,000", lambda: _table_of(1, 50_001)),
    Limit("A log", "512 MiB", "512 MiB",
          lambda: check_logs([_sized("a.log", 512 * MIB + 1)], LogSettings())),
    Limit("An expression", "50,000 characters", "50,000", lambda: parse("A" * 50_001)),
    Limit("Nesting in an expression", "100 levels", "100 levels",
          lambda: parse("(" * 101 + "1" + ")" * 101)),
    Limit("Settings, a shell or the acceptances", "4 MiB", "4 MiB",
          lambda: Config.load(_sized("a.toml", 4 * MIB + 1))),
    Limit("Nesting in TOML", "Python's recursion limit", "nested too deeply",
          lambda: Config.load(save("a.toml", f"a = {_nested(10**6)}"))),
    Limit("A stored result of `clinic qc`", "512 MiB", "512 MiB",
          lambda: load(Overview, _sized("evidence.json", 512 * MIB + 1))),
    Limit("A name or a reason in an acceptance", "2,000 characters", "2,000",
          lambda: accept(Folder(Path("out")), ["0"], [], "NAME", "x" * 2001)),
    Limit("A goal for the agent", "20,000 characters", "20,000",
          lambda: Agent(ScriptedLLM([]), ToolRegistry()).run("x" * 20_001)),
    Limit("A question for the built-in model", "1,000 characters", "too long",
          lambda: build_agent(write_csv(subjects(), "adsl.csv").parent).run("x" * 1001).answer),
    Limit("A note that the agent searches", "8 MiB", "8 MiB", _long_note),
    Limit("A model's reply", "200,000 characters", "too long",
          lambda: parse_action(json.dumps({"answer": "x" * 200_000}))),
    Limit("Nesting in a model's reply", "50 levels", "50 deep",
          lambda: parse_action(f'{{"tool": "a", "args": {_nested(50)}}}')),
    Limit("A saved run or plan", "256 MiB", "256 MiB",
          lambda: AgentState.load(_sized("a.json", 256 * MIB + 1))),
    Limit("An HTTP body or an MCP message", "1 MiB", "1,048,576", lambda: _request(bytes(MIB + 1))),
    Limit("Nesting in either", "20 levels", "20 deep", lambda: _request(_nested(21).encode())),
)  # fmt: skip


def main() -> None:
    """Print what each input gave, by the limit's name."""
    for limit in LIMITS:
        with TemporaryDirectory() as folder, chdir(folder):
            cap()
            try:
                outcome = f"returned {limit.exceed()!r}"
            except (ClinicError, RequestError) as refusal:
                outcome = str(refusal)
        print(json.dumps([limit.what, outcome[:500]]), flush=True)


if __name__ == "__main__":
    main()
