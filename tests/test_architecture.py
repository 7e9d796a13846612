"""The layers of docs/architecture.md, and the rule of the standard library alone."""

import ast
import graphlib
import subprocess
import sys

import pytest

import clinic
from tests.conftest import ROOT

# Imports run down this list.
LAYERS = [
    ["__main__"],
    ["cli"],
    ["serve", "eval"],
    ["study"],
    ["toolbox"],
    ["report"],
    ["qc"],
    ["agent"],
    ["expr"],
    ["datasets"],
    ["config", "settings", "records", "results", "locks", "files", "errors"],
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
BARRED = {"agent": {"expr", "datasets"}, "qc": {"agent"}}
NOT_ON_WINDOWS = {"fcntl", "pwd", "grp", "resource", "termios", "pty"}

MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "clinic").rglob("*.py")
}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path}: imports are absolute"
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in MODULES else node.module


@pytest.fixture(scope="module")
def imports():
    return {name: set(imports_of(path)) for name, path in MODULES.items() if name != "clinic"}


def test_only_the_portable_standard_library_is_imported(imports):
    used = {name.partition(".")[0] for names in imports.values() for name in names}
    assert used - (sys.stdlib_module_names - NOT_ON_WINDOWS) == {"clinic"}


def test_imports_run_down_the_layers(imports):
    wrong = []
    for module, names in imports.items():
        own = module.split(".")[1]
        for name in (name for name in names if name.startswith("clinic.")):
            other = name.split(".")[1]
            upwards = DEPTH[other] < DEPTH[own] and not module.endswith("__main__")
            if upwards or other in BARRED.get(own, ()):
                wrong.append(f"{module} imports {name}")
    assert wrong == []


def test_no_imports_run_in_a_circle(imports):
    order = list(graphlib.TopologicalSorter(imports).static_order())
    assert set(order) >= imports.keys()


def test_no_text_is_ever_executed():
    called = {
        node.func.id
        for path in MODULES.values()
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    }
    assert not called & {"eval", "exec"}


def test_the_package_and_its_help_load_nothing_else():
    code = "import sys, clinic.cli; clinic.cli.main(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1]
    assert {name for name in loaded.split() if "clinic" in name} == {"clinic", "clinic.cli"}


def test_every_public_name_loads_and_is_documented():
    manual = (ROOT / "docs/python.md").read_text("utf-8")
    assert [name for name in clinic.__all__ if f"`{name}" not in manual] == []
    assert all(getattr(clinic, name).__name__ == name for name in clinic.__all__)
