from pathlib import Path

import pytest

from clinic import ClinicError, Config


def load(text, **env):
    path = Path("study/clinic.toml")
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return Config.load(path, env)


def test_flags_outrank_variables_and_variables_the_file(cli, monkeypatch):
    Path("a.csv").write_bytes(b"U\n\xb5g\n")
    Path("clinic.toml").write_text('[read]\nencoding = "cp1252"', "utf-8")
    assert cli("describe", "a.csv").code == 0
    monkeypatch.setenv("CLINIC_ENCODING", "ascii")
    assert cli("describe", "a.csv").code == 2
    assert cli("describe", "a.csv", "--encoding", "latin-1").code == 0


def test_a_file_as_notepad_saves_it_and_paths_from_its_folder():
    config = load("\ufeff[study]\r\ndata = 'adam\\v1'\r\n[budget]\r\nmax_seconds = 5\r\n")
    assert config.study.data == Path("study/adam/v1")
    assert config.budget.max_seconds == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[read]\nencodng = 'x'", "clinic.toml, read: no key 'encodng'. Did you mean encoding"),
        ("[stduy]", "Did you mean study"),
        ("[read]\nencoding = 'wlatin1'", "not an encoding"),
        ("[budget]\nmax_steps = true", "budget.max_steps: must be a whole number"),
        ("[check]\nfail_on = 'eror'", "Did you mean error"),
        ("[[rules]]\nid = 'X'", r"rules\[1\]: the key '\w+' is missing"),
        ('[study]\ndata = "C:\\study"', "line 2.*single quotes"),
        ('[study]\ndata\u00a0= "adam"', "line 2.*no-break space"),
    ],
)
def test_a_mistake_names_its_place_and_its_cure(text, message):
    with pytest.raises(ClinicError, match=message):
        load(text)


def test_variables_are_typed_and_checked():
    assert load("", CLINIC_MAX_STEPS="3", CLINIC_SITE_NAME="x").budget.max_steps == 3
    with pytest.raises(ClinicError, match="CLINIC_MAX_STEPS: must be a whole number"):
        load("", CLINIC_MAX_STEPS="many")
    with pytest.raises(ClinicError, match="Did you mean CLINIC_ENCODING"):
        load("", CLINIC_ENCODNG="gbk")


def test_a_version_needs_no_quotes():
    assert load("[check]\nadamig = 1.0").check.adamig == "1.0"
