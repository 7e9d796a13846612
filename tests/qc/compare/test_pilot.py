"""The CDISC pilot study in SAS against its re-derivation in R."""

import json

import pytest

from clinic.qc.compare.folders import compare
from clinic.report.compare import as_text


@pytest.fixture(scope="module")
def pilot(shared):
    return compare(shared / "data/pilot-sas", shared / "data/pilot-r")


@pytest.fixture(scope="module")
def by_name(pilot):
    return {pair.name: pair for pair in pilot.datasets}


@pytest.mark.parametrize("name", ["ADSL", "ADAE", "ADTTE"])
def test_every_difference_agrees_with_other_tools(shared, by_name, name):
    known = json.loads((shared / "data/pilot-sas-vs-r.json").read_text())["datasets"][name]
    found = by_name[name]
    assert (list(found.n_rows), found.n_compared) == (known["rows"], known["rows"][0])
    assert found.unequal == {variable: about["n"] for variable, about in known["unequal"].items()}
    assert list(found.variables_only_base) == known["vars_only_base"]
    assert list(found.variables_only_other) == known["vars_only_compare"]
    assert {(a.attribute, a.variable): [a.base, a.other] for a in found.attributes} == {
        ("dataset_label", ""): known["dataset_attributes"]["label"],
        **{
            (attribute, variable): values
            for attribute in ("type", "length", "label", "format")
            for variable, values in known["attributes"][attribute].items()
        },
    }


def test_787_cells_read_as_four_lines(by_name):
    found = by_name["ADAE"].causes
    assert [(c.grade, c.kind, *c.variables, c.n_cells) for c in found] == [
        ("critical", "missing", "TRTEMFL", 65),
        ("major", "missing", "ADURN", 4),
        ("minor", "recode", "ADURU", 714),
        ("minor", "knock_on", "ADURU", 4),
    ]
    assert found[0].n_subjects == 36
    assert found[1].where == "just the rows with ASTDTF = 'D' and AENDT present"


def test_the_renames_are_found(by_name):
    renames = [cause.variables for cause in by_name["ADSL"].causes if cause.kind == "rename"]
    assert renames == [("TRTDUR", "TRTDURD"), ("DCREASCD", "DCSREAS")]


def test_it_fits_one_screen(pilot):
    said = as_text(pilot)
    assert len(said.splitlines()) <= 45 and "ADTTE: 254 rows compared; values equal" in said


def test_the_declared_key_of_advs_is_extended(shared):
    advs = shared / "data/pilot-json/advs.dsjc"
    (found,) = compare(advs, advs).datasets
    assert (found.key_source, found.verdict) == ("metadata", "pass")
    assert "not unique" in found.notes[0]


@pytest.mark.parametrize("format_", ["json", "ndjson", "dsjc"])
def test_one_dataset_in_two_formats_has_equal_values(shared, format_):
    folder = shared / "data/json-samples"
    (found,) = compare(folder / "adsl.xpt", folder / f"adsl.{format_}").datasets
    assert found.n_compared == 254
    assert all(difference.grade == "cosmetic" for difference in found.differences)
