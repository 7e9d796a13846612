import errno
import os

import pytest

from clinic import ClinicError
from clinic.files import read_text, write_atomic
from clinic.results import Verdict


def test_a_full_disk_leaves_the_old_file_and_no_scratch(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_atomic(tmp_path / "a.txt", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ClinicError, match=r"a\.txt: cannot be written \(No space"):
        write_atomic(tmp_path / "a.txt", "new")
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == ["old"]


def test_undecodable_or_oversized_text_is_refused(tmp_path):
    (tmp_path / "a").write_bytes(b"ok\n\xb5")
    with pytest.raises(ClinicError, match=r"line 2.*--encoding"):
        read_text(tmp_path / "a")
    with pytest.raises(ClinicError, match="limit"):
        read_text(tmp_path / "a", limit=3)


def test_a_failure_outranks_incomplete_and_nothing_is_no_pass():
    assert Verdict.worst([Verdict.INCOMPLETE, Verdict.FAIL, Verdict.PASS]) is Verdict.FAIL
    assert Verdict.worst([]) is Verdict.INCOMPLETE
