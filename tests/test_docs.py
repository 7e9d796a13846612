"""The manual against the product."""

import re
import shlex
import shutil
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

import pytest

from clinic import Config, read_dataset
from clinic.cli import COMMANDS
from clinic.expr import compile_expression
from clinic.expr.functions import FUNCTIONS
from clinic.study.demo import make_study
from tests.conftest import ROOT
from tests.study.conftest import edit, failing

PAGES = [ROOT / "README.md", ROOT / "data/README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"))


def commands(block):
    lines = re.findall(r"(?m)^(?:\$ )?(?:python -m )?clinic (\w.*)", block.replace("\\\n", " "))
    return [shlex.split(re.split(r" [&|>]( |$)", line)[0], comments=True) for line in lines]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_each_link_leads_somewhere_and_each_command_is_understood(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([\w./-]+)#?([\w-]*)\)", page.read_text("utf-8")
    ):
        linked = page.parent / target
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8").lower())
            assert anchor in ["-".join(re.findall(r"[\w-]+", text)) for text in headings]
    for name, *words in commands("".join(blocks(page, "(?:sh|console)"))):
        parser = ArgumentParser(allow_abbrev=False)
        import_module(f"clinic.cli.{name}").configure(parser)
        parser.parse_args(words)


def test_every_page_and_every_command_is_in_the_manual():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name in COMMANDS if f"clinic {name}" not in manual] == []


@pytest.mark.parametrize("page", ["README.md", "docs/study.md"])
def test_the_way_from_a_folder_to_a_signed_report(cli, page):
    make_study(12, faults=False).write(Path("my-study"))
    edit("my-study/qc/adsl.csv", ",YEARS,", ",Years,")
    steps = [words for block in blocks(page, "sh") for words in commands(block)]
    for words in steps:
        if words[0] in ("init", "qc", "accept", "sign", "status", "verify"):
            if "ID" in words:
                (issue,) = failing(cli("qc", "--json").json)
                words[words.index("ID")] = issue["id"]
            assert cli(*words).code == (words[0] == "qc"), words
    assert "Signed by Your Name" in cli("status").out


def test_the_single_commands_of_the_readme_and_the_python_examples(cli):
    shutil.copytree(ROOT / "data", "data")
    assert [cli(*words).code for words in commands(blocks("README.md", "sh")[-1])] == [1, 1, 1, 0]
    for page in ("python", "ask", "compare"):
        exec(*blocks(f"docs/{page}.md", "python"), {})


def test_the_example_question_and_approval(cli):
    shutil.copytree(ROOT / "data", "data")
    first, *_, last = blocks("docs/ask.md", "sh")
    assert blocks("docs/ask.md", "text")[0] in cli(*commands(first)[0]).out
    assert [cli(*words).code for words in commands(last)] == [3, 0, 0, 0]


def test_the_example_settings_and_expressions_are_valid():
    Path("clinic.toml").write_text(*blocks("docs/settings.md", "toml"), "utf-8")
    assert Config.load("clinic.toml").read.for_path(Path("adam/adsl.xpt")).encoding == "cp1252"
    adsl = read_dataset(ROOT / "data/production/adsl.csv")
    for line in blocks("docs/expressions.md", "text")[0].splitlines():
        compile_expression(line, adsl)
    page = (ROOT / "docs/expressions.md").read_text("utf-8")
    assert [name for name in FUNCTIONS if f"`{name}" not in page] == []
