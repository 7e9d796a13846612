"""Builds the wheel and the single file `clinic.pyz`: `python tools/clinic_build.py [FOLDER]`.

It is also the build backend (PEP 517 and 660). Needing only the standard library, it lets pip
install from a clone on a machine that cannot download setuptools.
"""

import base64
import hashlib
import io
import marshal
import re
import sys
import tarfile
import tomllib
import zipfile
from collections.abc import Iterator, Mapping
from importlib.util import MAGIC_NUMBER, source_hash
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
VERSION = re.findall(r'__version__ = "(.+)"', (ROOT / "clinic/__init__.py").read_text("utf-8"))[0]
STEM = f"{PROJECT['name'].replace('-', '_')}-{VERSION}"

# What `python -m clinic.eval` reads, which lies outside the package in a checkout.
_BUNDLED = ("cases/*", "probes/*", "baseline.json")


def build_wheel(wheel_directory: str, *_: object, **__: object) -> str:
    return _wheel(wheel_directory, dict(_package()))


def build_editable(wheel_directory: str, *_: object, **__: object) -> str:
    return _wheel(wheel_directory, {"clinic_qc.pth": f"{ROOT}\n".encode()})


def build_sdist(sdist_directory: str, *_: object, **__: object) -> str:
    files = {"PKG-INFO": _metadata()}
    for pattern in ("pyproject.toml", "README.md", "tools/*.py", "clinic/**/*", "evals/**/*"):
        files |= dict(_files(ROOT, pattern))
    with tarfile.open(Path(sdist_directory, f"{STEM}.tar.gz"), "w:gz") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(f"{STEM}/{name}")
            member.size, member.mtime = len(data), 315_532_800  # ZIP knows no year before 1980.
            archive.addfile(member, io.BytesIO(data))
    return f"{STEM}.tar.gz"


def build_single_file(folder: str) -> str:
    files = dict(_package())
    # Python cannot cache bytecode in an archive. Another version passes over these for the source.
    for name, source in [item for item in files.items() if item[0].endswith(".py")]:
        code = marshal.dumps(compile(source, name, "exec", dont_inherit=True))
        files[f"{name}c"] = MAGIC_NUMBER + b"\1\0\0\0" + source_hash(source) + code
    path = Path(folder, "clinic.pyz")
    files["__main__.py"] = files["clinic/__main__.py"]
    path.write_bytes(b"#!/usr/bin/env python3\n" + _zipped(files))
    path.chmod(0o755)
    return path.name


def _package() -> Iterator[tuple[str, bytes]]:
    yield from _files(ROOT, "clinic/**/*")
    for pattern in _BUNDLED:
        for name, data in _files(ROOT / "evals", pattern):
            yield f"clinic/eval/bundled/{name}", data


def _files(folder: Path, pattern: str) -> Iterator[tuple[str, bytes]]:
    for path in sorted(folder.glob(pattern)):
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith("."):
            yield path.relative_to(folder).as_posix(), path.read_bytes()


def _wheel(folder: str, files: dict[str, bytes]) -> str:
    info = f"{STEM}.dist-info"
    scripts = "".join(f"{name} = {target}\n" for name, target in PROJECT["scripts"].items())
    files[f"{info}/METADATA"] = _metadata()
    files[f"{info}/entry_points.txt"] = f"[console_scripts]\n{scripts}".encode()
    files[f"{info}/WHEEL"] = (
        b"Wheel-Version: 1.0\nGenerator: clinic_build\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    )
    record = ""
    for name, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        record += f"{name},sha256={digest},{len(data)}\n"
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    path = Path(folder, f"{STEM}-py3-none-any.whl")
    path.write_bytes(_zipped(files))
    return path.name


def _metadata() -> bytes:
    lines = [
        "Metadata-Version: 2.1",
        f"Name: {PROJECT['name']}",
        f"Version: {VERSION}",
        f"Summary: {PROJECT['description']}",
        f"Requires-Python: {PROJECT['requires-python']}",
        "Description-Content-Type: text/markdown",
    ]
    for extra, requirements in PROJECT["optional-dependencies"].items():
        lines.append(f"Provides-Extra: {extra}")
        lines += [f'Requires-Dist: {wanted}; extra == "{extra}"' for wanted in requirements]
    return "\n".join([*lines, "", (ROOT / PROJECT["readme"]).read_text("utf-8")]).encode()


def _zipped(files: Mapping[str, bytes]) -> bytes:
    """With no times in it, so that the same source gives the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


if __name__ == "__main__":
    target = Path(sys.argv[1] if len(sys.argv) > 1 else "dist")
    target.mkdir(parents=True, exist_ok=True)
    for built in (target / build(str(target)) for build in (build_wheel, build_single_file)):
        print(f"{hashlib.sha256(built.read_bytes()).hexdigest()}  {built}")
