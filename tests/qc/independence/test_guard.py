import os
import random
import re
import shutil

import pytest

from clinic import IndependenceGuard
from tests.conftest import ROOT
from tests.qc.independence.conftest import ADSL, DM, REORDERED, put


@pytest.fixture
def guard():
    """Production has done its work, and QC has read the source."""
    put({"dm.csv": DM, "a.csv": ADSL, "a.py": "a = 1", "b.py": "b = 2"})
    guard = IndependenceGuard(inputs="dm.csv")
    for side in "ab":
        guard.declare(side, outputs=f"{side}.csv", programs=f"{side}.py")
        guard.record_read(side, "dm.csv")
    guard.record_write("a", "a.csv")
    return guard


def finish(guard):
    put({"b.csv": ADSL})
    guard.record_write("b", "b.csv")
    return guard.assess()


def test_a_read_of_what_the_other_side_wrote_needs_no_declaration():
    guard = IndependenceGuard()
    guard.record_write("impl_a", "nowhere.csv")
    guard.record_read("impl_a", "nowhere.csv")
    assert not guard.violations
    guard.record_read("impl_b", "./nowhere.csv")
    assert [(v.side, v.path) for v in guard.violations] == [("impl_b", "nowhere.csv")]


def test_nothing_observed_is_unverified():
    found = IndependenceGuard().assess()
    assert (found.status, found.coverage, found.verdict) == ("unverified", 0, "incomplete")


def test_coverage_is_the_share_of_the_declared_files_observed(guard):
    assert (guard.assess().status, guard.assess().coverage) == ("unverified", 2 / 3)
    assert (finish(guard).status, guard.assess().coverage) == ("independent", 1)


def test_a_gap_is_never_a_pass_and_never_hides_a_violation(guard):
    guard.record_gap("A step ran elsewhere.")
    assert finish(guard).status == "unverified"
    guard.record_read("b", "a.py")
    assert guard.assess().status == "violated"


def test_comparing_is_allowed_only_while_the_output_stays_final(guard):
    finish(guard)
    guard.record_read("b", "a.csv")
    assert guard.assess().status == "independent"
    assert finish(guard).status == "violated"


@pytest.mark.parametrize("make", [shutil.copy, os.link, os.rename])
def test_a_copy_is_known_even_after_it_is_gone(guard, make):
    make("a.csv", "other.dat")
    guard.record_read("b", "other.dat")
    os.remove("other.dat")
    assert "other.dat, a copy of a's output" in finish(guard).violations[0].message


def test_a_file_that_a_third_party_made_from_the_output(guard):
    put({"listing.txt": "made from it"})
    guard.record_read("writer", "a.csv")
    guard.record_write("writer", "listing.txt")
    guard.record_read("b", "listing.txt")
    assert "listing.txt, made from a's output" in finish(guard).violations[0].message


def test_a_source_that_a_third_party_made_is_shared(guard):
    put({"adsl0.csv": REORDERED})
    guard.record_write("upstream", "adsl0.csv")
    for side in "ab":
        guard.record_read(side, "adsl0.csv")
    assert finish(guard).status == "independent"


def test_an_output_that_equals_the_source_does_not_make_the_source_a_copy():
    put({"dm.csv": DM, "a.csv": DM, "b.csv": DM})
    guard = IndependenceGuard()
    for side in "ab":
        guard.declare(side, f"{side}.csv")
        guard.record_read(side, "dm.csv")
        guard.record_write(side, f"{side}.csv")
    assert guard.assess().status == "independent"


def test_no_history_in_which_work_crosses_over_is_independent():
    """Against a plain model: whoever writes a file puts into it all that they have read."""
    rand, statuses = random.Random(1), set()
    for _ in range(300):
        guard = IndependenceGuard("in")
        knows = {"a": {"a"}, "b": {"b"}, "c": set()}
        holds = {"in": set(), "a": {"a"}, "b": {"b"}, "x": set(), "y": set()}
        history = [(rand.random() < 0.5, rand.choice("abc"), rand.choice("abxy")) for _ in range(4)]
        history += [(True, "a", "a"), (True, "b", "b")]
        rand.shuffle(history)
        for side in "ab":
            guard.declare(side, side)
            guard.record_read(side, "in")
        for writes, who, path in history:
            (guard.record_write if writes else guard.record_read)(who, path)
            if writes:
                holds[path] = set(knows[who])
            else:
                knows[who] |= holds[path]
        status = guard.assess().status
        statuses.add(status)
        assert status != "independent" or (holds["a"], holds["b"]) == ({"a"}, {"b"}), history
    assert len(statuses) == 3


def test_the_examples_of_the_manual():
    put({"data/production/adsl.csv": ADSL})
    page = (ROOT / "docs/independence.md").read_text("utf-8")
    examples = re.findall(r"(?ms)^```python\n(.*?)^```", page)
    assert len(examples) == 2
    for example in examples:
        exec(example, {})
