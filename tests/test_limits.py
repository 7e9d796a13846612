"""Each stated limit refuses what is past it, within the caps, and damage crashes no parser."""

import json

import pytest

from clinic.errors import ClinicError
from evals.fuzz import harness, mutations, seeds
from evals.fuzz.limits import LIMITS
from evals.fuzz.targets import TARGETS


@pytest.fixture(scope="module")
def outcomes():
    done = harness.run_capped("-m", "evals.fuzz.limits")
    assert not done.returncode, done.stderr
    return dict(map(json.loads, done.stdout.splitlines()))


@pytest.mark.parametrize("limit", LIMITS, ids=lambda limit: limit.what)
def test_a_limit_is_stated_and_held(outcomes, limit):
    manual = (harness.ROOT / "docs/limits.md").read_text(encoding="utf-8")
    assert f"| {limit.what} | {limit.figure} |" in manual
    assert limit.words in outcomes[limit.what]


@pytest.mark.parametrize("name", TARGETS)
def test_damage_gives_a_result_or_a_refusal(tmp_path, name):
    target, n_inputs = TARGETS[name]
    numbers = range(max(5, n_inputs // 100))
    found = set(harness.outcomes(target, 0, numbers, tmp_path, tmp_path / "kept"))
    assert found <= {"ready", "read", "refused"}


def test_a_crash_is_told_from_a_refusal_and_its_input_is_kept(tmp_path):
    def brittle():
        def read(path):
            if not path.read_bytes().startswith(b"a"):
                raise ClinicError("no a")
            return int(path.read_bytes()[1:])

        return harness.Trial([seeds.save("a.txt", "a 12")], read, mutations.damage_text)

    _, *found = harness.outcomes(brittle, 0, range(100), tmp_path, tmp_path / "kept")
    faults = [outcome for outcome in found if outcome not in ("read", "refused")]
    assert {"read", "refused"} < set(found)
    assert all(fault.startswith("ValueError at tests/test_limits.py") for fault in faults)
    assert len(list((tmp_path / "kept").iterdir())) == len(faults)


def test_the_capped_process_counts_every_input(tmp_path):
    tally = harness.fuzz("xpt", 0, 30, tmp_path)
    assert tally.n_read + tally.n_refused == 30
    assert tally.n_read and tally.n_refused


def test_the_cap_ends_a_process_that_hangs():
    done = harness.run_capped(
        "-c", "from evals.fuzz.harness import cap\ncap(0.1)\nwhile True: pass"
    )
    assert done.returncode and "most recent call first" in done.stderr
