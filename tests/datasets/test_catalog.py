import pytest

from clinic import ClinicError
from clinic.datasets.catalog import Catalog
from clinic.datasets.readers import read_dataset
from clinic.errors import UnknownNameError
from clinic.settings.read import ReadOptions, ReadSettings


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "adam").mkdir()
    for name in ("ADSL.csv", "adlb.csv", "~$adsl.csv", "../secret.csv"):
        (tmp_path / "adam" / name).write_text("X\n1\n", "utf-8")
    (tmp_path / "adam/expected.json").write_text('{"rows": [1]}', "utf-8")
    return tmp_path / "adam"


def test_only_datasets_are_listed(folder):
    assert Catalog.of(folder).names == ("adlb", "adsl")


@pytest.mark.parametrize("name", ["../secret", "adsl.csv", "", "/etc/passwd"])
def test_a_name_is_never_a_path(folder, name):
    with pytest.raises(UnknownNameError):
        Catalog.of(folder).open(name)


def test_a_slip_is_offered_the_nearest_name_first(folder):
    with pytest.raises(UnknownNameError) as caught:
        Catalog.of(folder).open("adls")
    assert caught.value.options == ("adsl", "adlb")


def test_two_files_for_one_name_need_a_choice(folder):
    (folder / "adsl.xpt").touch()
    with pytest.raises(ClinicError, match=r"ADSL\.csv and .*adsl\.xpt.*--format"):
        Catalog.of(folder)
    assert Catalog.of(folder, ReadSettings(format="csv")).path("adsl").suffix == ".csv"


def test_what_cannot_be_read_is_not_passed_over(folder):
    (folder / "adae.json").touch()
    for name in ("advs.rds", "adeg.xlsx", "adsl.xlsx", "adamspec.xlsx"):
        (folder / name).touch()
    catalog = Catalog.of(folder)
    assert [path.name for path in catalog.unread] == ["adeg.xlsx", "advs.rds"]
    with pytest.raises(ClinicError, match="empty"):
        catalog.open("adae")


def test_the_version_and_the_dataset_follow_the_content(folder):
    catalog = Catalog.of(folder)
    before, dataset = catalog.version(), catalog.open("adsl")
    assert catalog.open("ADSL") is dataset
    (folder / "ADSL.csv").write_text("X\n22\n", "utf-8")
    assert catalog.version() != before
    assert list(catalog.open("adsl").column("X")) == [22]


@pytest.mark.parametrize("pattern", ["adam", "adam/*.csv", r".\adam\adlb.csv", "adlb.*"])
def test_an_encoding_can_be_set_for_a_path(folder, pattern):
    (folder / "adlb.csv").write_bytes("U\nµg\n".encode("cp1252"))
    read = ReadSettings(paths={pattern: ReadOptions(encoding="cp1252")})
    assert list(Catalog.of(folder, read).open("adlb").column("U")) == ["µg"]
    assert read.for_path(folder.parent / "secret.csv").encoding is None


@pytest.mark.parametrize("door", [Catalog.of, read_dataset])
def test_a_name_too_long_for_the_system_is_refused(door):
    with pytest.raises(ClinicError, match="Check"):
        door("x" * 5000 + ".csv")
