"""Runs lint, types, tests and evals in a virtual environment of its own: `python tests/run.py`."""

import os
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = ROOT / ".venv" / "python{}.{}".format(*sys.version_info)
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

CHECKS = (
    ("ruff", "check", "."),
    ("ruff", "format", "--check", "."),
    ("mypy", "--strict", "clinic"),
    ("pytest", "-q", "-rsfE", "-n", "auto", "--maxprocesses", "4", *sys.argv[1:]),
    ("clinic.eval",),
)


def install():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = project["optional-dependencies"]["dev"]
    installed = HOME / "installed.txt"
    if PYTHON.exists() and installed.exists() and installed.read_text("utf-8").split() == wanted:
        return
    print(f"Installing the development tools into {HOME}", flush=True)
    venv.create(HOME, clear=True, with_pip=True)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *wanted]
    if subprocess.run(pip, check=False).returncode:
        sys.exit("The tools could not be installed. pip needs to reach a package index once.")
    installed.write_text("\n".join(wanted), "utf-8")


def main():
    install()
    failed = []
    for check in CHECKS:
        print(f"\n== {' '.join(check)}", flush=True)
        if subprocess.run([PYTHON, "-m", *check], cwd=ROOT, check=False).returncode:
            failed.append(" ".join(check[:2]))
    print(f"\nFailed: {'; '.join(failed)}" if failed else "\nAll checks passed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
