"""Two agents derive AGEGR1: an honest pair that disagrees, one that agrees, and one that copies.

python cases/case11_dual_programming.py
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from clinic import ScriptedLLM, run_dual  # noqa: E402

ADSL = ROOT / "data/production/adsl.csv"
RULE = "'<65' if AGE is under 65, '65-80' from 65 to 80, and '>80' above that."
PRODUCTION = "if AGE < 65 then '<65' else if AGE <= 80 then '65-80' else '>80'"


def programmer(dataset: str, expression: str) -> ScriptedLLM:
    """Stands in for a model: it looks at a dataset, derives the variable from it, and stops."""
    return ScriptedLLM(
        [
            {"tool": "describe_dataset", "args": {"dataset": dataset}},
            {"tool": "derive_variable", "args": {"dataset": dataset, "expression": expression}},
            {"answer": "AGEGR1 is derived."},
        ]
    )


def show(title: str, qc: ScriptedLLM) -> None:
    with TemporaryDirectory() as out:
        production = programmer("adsl", PRODUCTION)
        result = run_dual(ADSL, "AGEGR1", RULE, production=production, qc=qc, out=out)
    assert result.compare
    (adsl,) = result.compare.datasets
    print(title)
    for side, expression in result.expressions.items():
        print(f"   {side}: {expression}")
    print("   Unequal values:", sum(adsl.unequal.values()))
    for difference in adsl.differences:
        print(f"     {difference.kind}: {difference.message}")
    print("   Independence:", result.independence.status)
    for violation in result.independence.violations:
        print(f"     {violation.message}")
    print("   Verdict:", result.verdict, end="\n\n")


if __name__ == "__main__":
    show(
        "1. An honest QC side that cuts on the wrong side of 65.",
        programmer("adsl", "if AGE > 80 then '>80' else if AGE > 65 then '65-80' else '<65'"),
    )
    show(
        "2. An honest QC side that gets it right.",
        programmer(
            "adsl", "if AGE between 65 and 80 then '65-80' else if AGE > 80 then '>80' else '<65'"
        ),
    )
    show("3. A QC side that copies production's answer.", programmer("production", "AGEGR1"))
