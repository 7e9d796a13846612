"""Each way into the air gap, tried outside the checkout with no package index and no network."""

import json
import os
import shutil
import subprocess
import sys
import venv

import pytest

from tests.conftest import ROOT

# Loaded by every Python that the tests start.
NO_NETWORK = """\
import sys
def refuse(event, args):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        raise SystemExit(f"the network was used: {args}")
sys.addaudithook(refuse)
"""


def run(*words, code=0, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, check=False, **options)
    assert done.returncode == code, (done.stdout + done.stderr).decode()
    return done.stdout


@pytest.fixture
def python(tmp_path, monkeypatch):
    """A Python with nothing installed."""
    monkeypatch.delenv("PYTHONPATH")
    venv.create(tmp_path / "bare", symlinks=os.name != "nt")
    site = next((tmp_path / "bare").rglob("site-packages"))
    (site / "no_network.py").write_text(NO_NETWORK, "utf-8")
    (site / "no_network.pth").write_text("import no_network", "utf-8")
    return tmp_path / "bare" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(python, source):
    pytest.importorskip("pip")
    pip = (sys.executable, "-m", "pip", "--python", python, "--disable-pip-version-check")
    run(*pip, "install", "--no-index", "--no-compile", source)


def use(clinic, evals):
    steps = json.loads(run(*clinic, "demo", "--json"))["steps"]
    assert steps[-1]["exit_code"] == 1
    assert run(*clinic, "qc", "clinic-out/demo-sound-study", "--out", "own").startswith(b"PASS")
    assert b"PASS" in run(*clinic, "selftest")
    assert json.loads(run(*evals, "--json"))["verdict"] == "pass"


def test_the_single_file(python, monkeypatch):
    run(python, ROOT / "tools/clinic_build.py", "dist")
    monkeypatch.setenv("PYTHONPATH", os.path.abspath("dist/clinic.pyz"))
    use((python, "-I", "dist/clinic.pyz"), (python, "-m", "clinic.eval"))


def test_the_wheel(python, tmp_path):
    run(python, ROOT / "tools/clinic_build.py", "dist")
    install(python, next(tmp_path.glob("dist/*.whl")))
    use((python.with_name("clinic"),), (python, "-m", "clinic.eval"))


def test_a_local_git_url(python, tmp_path):
    git = shutil.which("git") or pytest.skip("git is not installed")
    source = tmp_path / "source"
    for name in ("clinic", "evals", "tools"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    who = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
    for words in (("init",), ("add", "."), (*who, "commit", "--no-gpg-sign", "-m", "Release")):
        run(git, *words, cwd=source)
    install(python, f"git+{source.as_uri()}")
    use((python, "-m", "clinic"), (python, "-m", "clinic.eval"))
