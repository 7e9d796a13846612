import errno
import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from clinic.agent import audit
from clinic.agent.audit import AuditLog
from clinic.errors import ClinicError

WRITER = """
import sys
from clinic.agent.audit import AuditLog
log = AuditLog(sys.argv[1])
for step in range(int(sys.argv[3])):
    log.append("tool", sys.argv[2], step_index=step)
    print(step, flush=True)
"""


@pytest.fixture(params=[None, b"secret"], ids=["plain", "keyed"])
def log(request, tmp_path):
    log = AuditLog(tmp_path / "audit.jsonl", request.param, clock=lambda: 0)
    for step in range(4):
        log.append("tool", f"r{step % 2}", step_index=step, tool_name="look", tool_args={"n": step})
    return log


def head_of(log):
    return log.path.with_suffix(".head")


def test_records_hold_the_agreed_fields_and_verify(log):
    records = list(log.records("r1"))
    assert [record["step_index"] for record in records] == [1, 3]
    assert records[0].keys() >= {"ts", "rid", "step_index", "tool_name", "tool_args", "tokens"}
    check = log.verify()
    assert (check.verdict, check.n_records, check.head) == ("pass", 4, records[1]["hash"])


def test_arguments_lose_identifiers_and_payloads(tmp_path):
    log = AuditLog.in_folder(tmp_path)
    args = {"where": "PATNAME = 'Ann Lee'", "to": ["ann@example.org"], "text": "long " * 99}
    stored = log.append("tool", "r", tool_args=args)["tool_args"]
    assert stored["where"] == "PATNAME = '[removed]'"
    assert stored["to"] == ["[removed]"]
    assert stored["text"].startswith("sha256:")


def test_every_cut_is_found_and_cannot_be_appended_over(log):
    whole = log.path.read_bytes()
    line_ends = [at + 1 for at, byte in enumerate(whole[:-1]) if byte == 10]
    for size in [0, len(whole) - 1, *line_ends, *random.Random(1).sample(range(len(whole)), 30)]:
        log.path.write_bytes(whole[:size])
        assert log.verify().verdict == "fail", size
        with pytest.raises(ClinicError, match="changed since"):
            log.append("tool", "r")


def test_any_changed_byte_of_a_line_is_found(log):
    whole = log.path.read_bytes()
    for at in range(whole.rindex(b"\n", 0, -1), len(whole)):
        log.path.write_bytes(whole[:at] + bytes([whole[at] ^ 2]) + whole[at + 1 :])
        assert log.verify().verdict == "fail", at


@pytest.mark.parametrize(
    ("order", "line"), [("023", 2), ("123", 1), ("0213", 2), ("01233", 5), ("01123", 3)]
)
def test_removed_moved_and_repeated_lines_are_named(log, order, line):
    lines = log.path.read_bytes().splitlines(keepends=True)
    log.path.write_bytes(b"".join(lines[int(at)] for at in order))
    assert f"line {line}: does not follow" in log.verify().problems[0]


@pytest.mark.parametrize("junk", [b"junk", b"\n", b"{}\n", b"[" * 9999 + b"\n"], ids=len)
def test_added_junk_is_found(log, junk):
    log.path.write_bytes(log.path.read_bytes() + junk)
    assert log.verify().verdict == "fail"


def test_a_lost_edited_or_old_head_is_found(log):
    old = head_of(log).read_bytes()
    log.append("tool", "r")
    log.append("tool", "r")
    for content in (old, old.replace(b'"n_records":4', b'"n_records":6'), b"", None):
        head_of(log).unlink() if content is None else head_of(log).write_bytes(content)
        assert log.verify().verdict == "fail"
        with pytest.raises(ClinicError):
            log.append("tool", "r")


def test_an_append_that_stopped_at_any_byte_is_mended(log):
    before, head = log.path.read_bytes(), head_of(log).read_bytes()
    log.append("tool", "interrupted")
    line = log.path.read_bytes()[len(before) :]
    for size in (1, 20, 120, len(line) - 1, len(line)):
        log.path.write_bytes(before + line[:size])
        head_of(log).write_bytes(head)
        check = log.verify()
        assert check.verdict == "pass" and "interrupted" in check.notes[0]
        log.append("tool", "next")
        check = log.verify()
        assert (check.verdict, check.notes) == ("pass", ())
        assert check.n_records == 5 + (size == len(line))


def test_a_full_disk_loses_nothing(log, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(audit.os, "fsync", full)
        for _ in range(3):
            with pytest.raises(ClinicError, match="No space left"):
                log.append("tool", "r")
    assert log.verify().verdict == "pass"
    log.append("tool", "r")
    assert log.verify().verdict == "pass"


def test_a_keyed_log_cannot_be_rewritten_or_checked_without_its_key(tmp_path, monkeypatch):
    monkeypatch.setenv("CLINIC_AUDIT_KEY", "secret")
    keyed = AuditLog.in_folder(tmp_path)
    keyed.append("sign", "r", person="A")
    assert AuditLog(keyed.path).verify().verdict == "incomplete"
    assert AuditLog(keyed.path, b"other").verify().verdict == "fail"
    for key in (None, b"other"):
        with pytest.raises(ClinicError, match="key"):
            AuditLog(keyed.path, key).append("sign", "r")
    keyed.path.unlink()
    head_of(keyed).unlink()
    AuditLog(keyed.path).append("sign", "r", person="B")
    assert "without a key" in keyed.verify().problems[0]


def test_a_missing_log_fails_and_a_newer_one_is_refused(log, tmp_path):
    assert AuditLog.in_folder(tmp_path / "none").verify().verdict == "fail"
    assert not (tmp_path / "none").exists()
    head_of(log).write_text(json.dumps({"version": 2}), encoding="utf-8")
    with pytest.raises(ClinicError, match="newer"):
        log.verify()


def test_threads_and_processes_share_one_chain_through_a_kill(tmp_path):
    log = AuditLog.in_folder(tmp_path)

    def start(rid, n):
        command = [sys.executable, "-c", WRITER, str(log.path), rid, str(n)]
        return subprocess.Popen(command, stdout=subprocess.PIPE)

    with start("steady", 15) as steady, start("killed", 10**6) as killed:
        for _ in range(5):
            killed.stdout.readline()
        killed.kill()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda n: AuditLog(log.path).append("tool", "threads"), range(20)))
        steady.communicate()
    assert log.verify().verdict == "pass"
    assert [record["step_index"] for record in log.records("steady")] == list(range(15))
    assert len(list(log.records("threads"))) == 20
    assert len(list(log.records("killed"))) >= 5
