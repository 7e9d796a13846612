"""No dataset, however odd, makes a rule crash."""

from random import Random

from clinic.datasets.values import Special
from clinic.qc.rules.catalogue import all_rules
from clinic.qc.rules.names import fill, names_in
from clinic.qc.rules.run import check
from clinic.report.check import as_json, as_text
from clinic.settings.check import STRUCTURES, VERSIONS
from tests.qc.rules.helpers import table

INDICES = {"xx": "01", "zz": "01", "y": "1", "w": "1", "*": "A", "--": "AE"}
COMMON = ["PARAMCD", "AVAL", "BASE", "ABLFL", "ADT", "ADY", "ASTDT", "AENDT", "TRTSDT", "AESEQ"]
CELLS = [
    [None],
    ["Y", "N", None, "y"],
    ["<65", "65-80", "WEIGHT", "DAYS", "HIGH", "é" * 201, "{}", None],
    [0, 1, 2, -1, 0.5, 20000, None, Special.A],
    [1e308, -1e308, 5e-324, 1e-300, 3, 7, 11, 1e15],
    [1, 2, 3, "stray", None],
]


def odd_studies(seed, n_studies):
    rand = Random(seed)
    statements = (rule.statement for rule in all_rules() if rule.id.startswith(("AD", "CL", "P21")))
    groups = [
        [fill(name, INDICES) for name in names_in(text) if "." not in name] for text in statements
    ]
    for _ in range(n_studies):
        names = [*rand.sample(COMMON, 7), *(n for group in rand.sample(groups, 25) for n in group)]

        def odd(name, names=names):
            n_rows = rand.choice([0, 1, 8, 8])
            columns = {n: rand.choices(rand.choice(CELLS), k=n_rows) for n in names}
            columns["USUBJID"] = rand.choices(["S1", "S2", None], k=n_rows)
            return table(name, **columns)

        structure = rand.choice([name for name in STRUCTURES if name != "SDTM"])
        options = {"structures": {"ADX": structure, "DM": "SDTM", "AE": "SDTM"}}
        yield (
            list(map(odd, ["ADX", "ADSL", "DM", "AE"])),
            options | {"adamig": rand.choice(VERSIONS)},
        )


def test_odd_data_gives_findings_and_never_a_crash():
    for datasets, options in odd_studies(seed=5, n_studies=25):
        result = check(datasets, **options)
        assert [item for item in result.not_run if "a bug" in item.reason] == []
        assert as_json(result)["verdict"] == "fail" and "FAIL" in as_text(result)
