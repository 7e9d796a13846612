import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from clinic.errors import ClinicError
from clinic.locks import BusyError, locked

HOLDER = """
import sys
from clinic.locks import locked
with locked(sys.argv[1]):
    print("held", flush=True)
    sys.stdin.read()
"""


def try_once(path):
    with locked(path, timeout=0):
        return True


def test_a_killed_holder_frees_the_lock(tmp_path):
    path = tmp_path / "out" / ".lock"
    command = [sys.executable, "-c", HOLDER, str(path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline().strip() == b"held"
        with pytest.raises(BusyError, match="in use by another run"):
            try_once(path)
        holder.kill()
    assert try_once(path)
    assert [(p.name, p.stat().st_size) for p in path.parent.iterdir()] == [(".lock", 0)]


def test_threads_exclude_each_other_and_an_error_frees_the_lock(tmp_path):
    path = tmp_path / ".lock"
    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(OSError, match="mine"), locked(path):
            assert isinstance(pool.submit(try_once, path).exception(), BusyError)
            raise OSError("mine")
        assert pool.submit(try_once, path).result()


def test_a_place_that_cannot_hold_a_lock_is_a_clear_error(tmp_path):
    (tmp_path / "file").write_bytes(b"")
    with pytest.raises(ClinicError, match="cannot be locked"):
        try_once(tmp_path / "file" / ".lock")
