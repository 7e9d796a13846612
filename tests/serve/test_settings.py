import os

import pytest

from clinic.config import Config
from clinic.errors import ClinicError

STRONG = "0123456789abcdef" * 2
FIT = {
    "CLINIC_MODEL_URL": "http://localhost:8080/v1",
    "CLINIC_SERVE_TOKENS": f"Ann Lee={STRONG}==, 王芳={STRONG[::-1]}",
    "CLINIC_SERVE_RETENTION_DAYS": "90",
    "CLINIC_SERVE_DAILY_TOKENS": "1000000",
}


def test_all_that_is_unfit_is_listed_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 0, raising=False)
    (tmp_path / "file").write_bytes(b"")
    env = {"CLINIC_SERVE_TOKENS": "ann=" + "ab" * 30, "CLINIC_OUT": str(tmp_path / "file" / "out")}
    problems = Config.load(env=env).validate_for_prod()
    words = ["mock", "weak token: ann", "root", "audit folder", "retention", "budget"]
    assert all(word in problem for word, problem in zip(words, problems, strict=True))
    assert "abab" not in str(problems)


def test_fit_settings_pass_the_check_and_leave_no_file(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000, raising=False)
    assert cli("serve", "--check").code == 1
    for name, value in FIT.items():
        monkeypatch.setenv(name, value)
    assert cli("serve", "--check", "--json").json == {"verdict": "pass", "problems": []}
    assert list(tmp_path.iterdir()) == []
    assert Config.load().serve.people[f"{STRONG}=="] == "Ann Lee"
    assert STRONG not in repr(Config.load())


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("MODEL_URL", "localhost:8080", "not a web address"),
        ("MODEL_URL", "http://localhost:port", "not a web address"),
        ("MODEL_URL", "http://me:hunter2@localhost", "user name"),
        ("MODEL_URL", "http://model.invalid/v1", "allow_remote"),
        ("MODEL_API_KEY", "hunter2\n", "line end"),
        ("SERVE_TOKENS", "hunter2", "PERSON=TOKEN"),
        ("SERVE_TOKENS", "hunter2==", "PERSON=TOKEN"),
        ("SERVE_TOKENS", "a=hunter2,b=hunter2", "same token"),
        ("SERVE_HOST", "localhost:80", "no port"),
        ("SERVE_PORT", "70000", "port"),
        ("SERVE_RETENTION_DAYS", "0", "at least 1"),
    ],
)
def test_a_bad_setting_fails_at_start_and_shows_no_secret(name, value, cause):
    with pytest.raises(ClinicError, match=cause) as caught:
        Config.load(env={f"CLINIC_{name}": value})
    assert "hunter2" not in str(caught.value)


def test_a_remote_model_is_marked_and_needs_tls_in_production():
    remote = {"CLINIC_MODEL_URL": "http://model.invalid/v1", "CLINIC_MODEL_ALLOW_REMOTE": "1"}
    config = Config.load(env=FIT | remote)
    assert config.model.remote and "TLS" in config.validate_for_prod()[0]


def test_secrets_are_refused_in_the_settings_file(tmp_path):
    path = tmp_path / "clinic.toml"
    path.write_text('[model]\napi_key = "hunter2"\n', encoding="utf-8")
    with pytest.raises(ClinicError, match="Move it to the variable CLINIC_MODEL_API_KEY"):
        Config.load(path)
