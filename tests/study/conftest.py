from pathlib import Path

import pytest

from clinic.study.demo import make_study


@pytest.fixture(scope="session")
def sound():
    return make_study(12, faults=False)


@pytest.fixture
def study(sound):
    """A small, sound study in `study/production` and `study/qc`: ADSL and ADTTE."""
    sound.write(Path("study"))
    for path in Path("study").glob("*/*.csv"):
        if path.stem not in ("adsl", "adtte"):
            path.unlink()
    return Path("study")


def edit(path, old, new, count=1):
    data = Path(path).read_bytes()
    assert old.encode() in data
    Path(path).write_bytes(data.replace(old.encode(), new.encode(), count))


def statuses(cli, *flags):
    return {item["name"]: item["status"] for item in cli("status", "--json", *flags).json["items"]}


def failing(result):
    return [issue for item in result["items"] for issue in item["issues"] if issue["fails"]]
