"""A run of the evals as text, JSON and JUnit."""

from collections import Counter
from collections.abc import Iterator, Sequence

from clinic.eval.probes import THRESHOLDS, Probe, tally
from clinic.eval.suite import Suite
from clinic.records import to_plain
from clinic.report.junit import Case, junit_xml
from clinic.report.text import grid, visible
from clinic.results import Json
from clinic.toolbox.tools.knowledge import THRESHOLD

_MEASURES = ("steps", "tokens", "tool_errors", "unsourced_numbers")


def as_json(suite: Suite) -> Json:
    passed = sum(not outcome.problems for outcome in suite.outcomes)
    sweep = [tally(suite.probes, threshold) for threshold in THRESHOLDS if suite.probes]
    return {
        "verdict": suite.verdict.value,
        "model": suite.model,
        "n_cases": len(suite.outcomes),
        "n_passed": passed,
        **{measure: suite.total(measure) for measure in _MEASURES},
        "faults": suite.faults,
        "ablation": suite.ablation,
        "sweep": to_plain(sweep),
        "shortfalls": suite.shortfalls,
        "cases": to_plain(suite.outcomes),
    }


def as_text(suite: Suite) -> str:
    failed = [outcome for outcome in suite.outcomes if outcome.problems]
    lines = [visible(f"FAIL {o.name}: {'; '.join(o.problems)}") for o in failed]
    lines += (f"FAIL {shortfall}" for shortfall in suite.shortfalls)
    lines += [""] * bool(lines)
    if suite.ablation:
        rows = [
            (guard, ", ".join(name for name, failed in cases.items() if failed) or "(none)")
            for guard, cases in suite.ablation.items()
        ]
        lines += [*grid([("Without the guard", "these cases fail"), *rows]), ""]
    lines += _sweep(suite.probes) if suite.probes and not suite.outcomes else grid(_totals(suite))
    return "\n".join([*lines, f"Verdict: {suite.verdict}"])


def _totals(suite: Suite) -> Iterator[tuple[str, str]]:
    def share(part: int, whole: int) -> str:
        return f"{part} of {whole} ({100 * part / max(whole, 1):.0f}%)"

    yield "Model", suite.model
    yield "Cases passed", share(sum(not o.problems for o in suite.outcomes), len(suite.outcomes))
    ends = Counter(outcome.end for outcome in suite.outcomes)
    yield "Runs ended", ", ".join(f"{n} {end}" for end, n in ends.most_common())
    yield from ((m.replace("_", " ").capitalize(), f"{suite.total(m):,}") for m in _MEASURES)
    if suite.faults:
        yield "Planted faults found", share(sum(suite.faults.values()), len(suite.faults))
    if suite.probes:
        now = tally(suite.probes, THRESHOLD)
        right = share(now.hits + now.misses, len(suite.probes))
        yield "Search probes right", f"{right}, weakest margin {now.margin:.3f}"
    if suite.baseline:
        yield "Against the baseline", "worse" if suite.regressions else "no worse"


def _sweep(probes: Sequence[Probe]) -> Iterator[str]:
    n_hits = sum(probe.should_hit for probe in probes)
    rows = [
        (
            "Threshold",
            f"Hits of {n_hits}",
            f"Misses of {len(probes) - n_hits}",
            "Weakest margin",
            "",
        )
    ]
    for row in (tally(probes, threshold) for threshold in THRESHOLDS):
        mark = "in use" * (row.threshold == THRESHOLD)
        rows.append(
            (f"{row.threshold:.2f}", str(row.hits), str(row.misses), f"{row.margin:.3f}", mark)
        )
    yield from grid(rows, right=(0, 1, 2, 3))
    for should_hit, what in ((True, "Weakest hit"), (False, "Strongest miss")):
        same = (probe for probe in probes if probe.should_hit == should_hit)
        probe = min(same, key=lambda probe: probe.margin(THRESHOLD))
        yield f"{what}, {probe.score:.3f}: {probe.question}"


def as_junit(suite: Suite) -> str:
    cases = [Case("cases", o.name, "\n".join(o.problems), output=o.answer) for o in suite.outcomes]
    return junit_xml(
        "clinic eval", [*cases, Case("suite", "as a whole", "\n".join(suite.shortfalls))]
    )
