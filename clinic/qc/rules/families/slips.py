"""Values that no definition forbids, but that look like slips: a wrong unit, another spelling."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate, compress
from operator import sub

from clinic.datasets.column import Column, zip_columns
from clinic.datasets.dataset import Dataset
from clinic.datasets.values import Value, VarType, show
from clinic.qc.findings import quoted
from clinic.qc.rules.masks import among, every, mask_of
from clinic.qc.rules.scope import Fault, Outcomes, Scope, on_rows
from clinic.results import listed

_POUNDS = 2.2046
_FACTORS = {
    10: "a decimal place",
    100: "a factor of 100",
    1000: "a factor of 1,000",
    1e6: "a factor of a million",
    2.54: "inches and centimetres",
    _POUNDS: "pounds and kilograms",
    2.66: "Fahrenheit and Celsius",
    17.1: "mg/dL and umol/L of bilirubin",
    18.02: "mg/dL and mmol/L of glucose",
    38.67: "mg/dL and mmol/L of cholesterol",
    59.48: "mg/dL and umol/L of urate",
    88.42: "mg/dL and umol/L of creatinine",
}
# A factor that is no power of ten is tried only on the quantity that it converts.
_QUANTITIES = {
    2.54: "HEIGHT|^HT|^HGT|WAIST|WSTCIR",
    _POUNDS: "WEIGHT|^WT|^WGT",
    2.66: "TEMP",
    17.1: "BILI",
    18.02: "GLUC|FPG",
    38.67: "CHOL|[HL]DL",
    59.48: "URATE|URIC",
    88.42: "CREAT",
}
# In robust standard deviations of the logarithm.
_FAR, _NEAR = 7, 3
_MIN_SPREAD = 0.02
_MIN_VALUES = 5

# Verbatim text, identifiers and dates differ in small ways by their nature.
_FREE_TEXT = re.compile(
    r".*(ID|DTC|REASP|RSP|OTH|COM|CMT|TXT)|PARAMCD|..(TERM|MODIFY|TRT|ORRES|INDC|LLT)"
)
# More distinct values than this are free text. Typos are sought only in a short list of terms.
_MAX_DICTIONARY = 20_000
_MAX_TERMS = 40
_RARE = 10


@dataclass(frozen=True)
class Units:
    variables: str

    def statement(self) -> str:
        return f"{listed(self.variables.split())} must not be off by a unit of measurement."

    def run(self, scope: Scope) -> Outcomes:
        dataset = scope.dataset
        for name in self.variables.split():
            if name == "AVAL" and name in dataset and _holds_measurements(dataset):
                yield from self._check(scope, name, dataset.column("PARAMCD"))
            elif name != "AVAL" and name in dataset and scope.is_adsl:
                yield from self._check(scope, name, Column.constant(name, dataset.n_rows))

    @staticmethod
    def _check(scope: Scope, name: str, quantities: Column[Value]) -> Outcomes:
        column = scope.dataset.column(name)
        groups: list[list[Value]] = [[] for _ in quantities.values]
        for group, value in zip(quantities.codes, column, strict=True):
            groups[group].append(value)
        yield None
        for quantity, values in zip(quantities.values, groups, strict=True):
            label = name if quantity == name else f"{name} of {show(quantity)}"
            odd = dict(_off_by_a_unit(show(quantity), Counter(values)))
            if not odd and not re.search(_QUANTITIES[_POUNDS], show(quantity)):
                continue
            own = among(quantities, [quantity])
            if odd:
                rows = every(own, among(column, odd))
                yield on_rows(rows, f"{label} seems off by a unit", [name], odd[min(odd)])
            elif "USUBJID" in scope.dataset:
                yield _in_pounds(scope, name, label, own)


def _holds_measurements(dataset: Dataset) -> bool:
    """A time to an event, a score or a dose may well be ten times the usual one."""
    if any(name in dataset for name in ("CNSR", "QSSEQ", "EXSEQ")):
        return False
    return "PARAMCD" in dataset and not dataset.name.startswith(("ADQS", "ADEX"))


def _off_by_a_unit(quantity: str, counts: Mapping[Value, int]) -> Iterator[tuple[float, str]]:
    """The values that lie far from all others, and among them once a factor is taken out."""
    numbers = sorted(value for value in counts if isinstance(value, float))
    # A change, or a count that is often nil, has no scale to be off from.
    if len(numbers) < _MIN_VALUES or numbers[0] < 0:
        return
    ranks = list(accumulate(counts[number] for number in numbers))
    low, middle, high = (numbers[bisect_left(ranks, ranks[-1] * q / 4)] for q in (1, 2, 3))
    if not 0 < low < high:
        return
    spread = max(math.log(high / low) / 1.35, _MIN_SPREAD)
    factors = [f for f in _FACTORS if re.search(_QUANTITIES.get(f, ""), quantity)]
    step = min(map(sub, numbers[1:], numbers))
    far = math.exp(min(_FAR * spread, 700))
    top, bottom = bisect_right(numbers, middle * far), bisect_left(numbers, middle / far)
    for last, *tail in (numbers[top - 1 :], numbers[bottom::-1]):
        for number in filter(None, tail):
            distance = _distance(number, middle)
            factor = min(factors, key=lambda factor: abs(distance - math.log(factor)))
            # A long tail, as liver enzymes have, climbs by small steps, and so does a score.
            leap = max(_NEAR * spread, 0.4 * math.log(factor))
            if _distance(number, last) <= leap or abs(number - last) <= _NEAR * step:
                last = number
            elif abs(distance - math.log(factor)) <= _NEAR * spread:
                usual = f"most values are near {middle:.4g}"
                yield number, f"{usual}, and {number:.8g} fits {_FACTORS[factor]}"


def _distance(a: float, b: float) -> float:
    return abs(math.log(a) - math.log(b))


def _in_pounds(scope: Scope, name: str, label: str, own: bytes) -> Fault | None:
    """People differ by more than pounds and kilograms do, so only their own weights can tell."""
    subjects, weights = scope.dataset.columns(["USUBJID", name])
    by_subject: defaultdict[Value, dict[int, float]] = defaultdict(dict)
    for row in compress(range(len(own)), own):
        if isinstance(weight := weights[row], float) and weight > 0:
            by_subject[subjects[row]][row] = weight
    rows = []
    for series in by_subject.values():
        usual = sorted(series.values())[(len(series) - 1) // 2] if len(series) > 2 else 0
        rows += [
            row
            for row, weight in series.items()
            if usual > 30 and abs(max(weight / usual, usual / weight) / _POUNDS - 1) < 0.1
        ]
    detail = f"against the subject's other weights, it fits {_FACTORS[_POUNDS]}"
    return on_rows(mask_of(rows, len(own)), f"{label} seems off by a unit", [name], detail)


@dataclass(frozen=True)
class Spellings:
    def statement(self) -> str:
        return "One term must not be spelt in two ways: in letter case, in spacing or by a typo."

    def run(self, scope: Scope) -> Outcomes:
        dataset = scope.dataset
        for variable in dataset.variables:
            name = variable.key
            if variable.type is not VarType.CHAR or _FREE_TEXT.fullmatch(name):
                continue
            # Each parameter has results, and units, of its own.
            by_parameter = name in ("AVALC", "BASEC") or name.endswith(("STRESC", "U"))
            groups = scope.groups(*scope.keys("PARAMCD?" if by_parameter else ""))
            column = dataset.column(name)
            if len(column.values) > _MAX_DICTIONARY:
                continue
            if not (slips := _slips(groups, column)):
                yield None
                continue
            rows = among(zip_columns([groups, column]), slips)
            pairs = sorted({f"{quoted(odd)} for {quoted(slips[g, odd])}" for g, odd in slips})
            yield on_rows(rows, f"{name} is spelt another way", [name], listed(pairs, limit=4))


def _slips(groups: Column[int], column: Column[Value]) -> dict[tuple[int, Value], str]:
    """Each rarer spelling in a group, with the usual one."""
    terms: defaultdict[int, dict[str, int]] = defaultdict(dict)
    if len(groups.values) == 1:
        counts = dict(zip(((0, value) for value in column.values), column.counts(), strict=True))
    else:
        counts = Counter(zip(groups, column, strict=True))
    for (group, text), n in counts.items():
        if isinstance(text, str):
            terms[group][text] = n
    slips: dict[tuple[int, Value], str] = {}
    for group, found in terms.items():
        usual: dict[str, str] = {}
        for text in sorted(found, key=lambda text: (-found[text], text)):
            first = usual.setdefault(_folded(text), text)
            if first is text and len(found) <= _MAX_TERMS:
                common = (other for other in found if found[other] >= _RARE * found[text])
                first = min((other for other in common if is_typo(text, other)), default=text)
            if first is not text:
                slips[group, text] = first
    return slips


def _folded(text: str) -> str:
    """Without case, spacing, or the punctuation between letters. 1.5 and 1 5 stay unlike 15."""
    words = re.sub(r"(?<=[a-z])[-_.](?=[a-z ]|$)", " ", text.casefold()).split()
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words))


def is_typo(text: str, usual: str) -> bool:
    """One letter lost, added, changed or swapped, inside one long word."""
    words, others = text.casefold().split(), usual.casefold().split()
    if len(words) != len(others):
        return False
    differing = [pair for pair in zip(words, others, strict=True) if pair[0] != pair[1]]
    if len(differing) != 1:
        return False
    a, b = differing[0]
    # A code may differ by a letter, and so may MICROCYTES and MACROCYTES.
    if not (a + b).isalpha() or len(b) < 6 or a[:2] != b[:2]:
        return False
    at = next((i for i, pair in enumerate(zip(a, b, strict=False)) if pair[0] != pair[1]), None)
    if at is None:
        return abs(len(a) - len(b)) == 1
    a, b = a[at:], b[at:]
    return a[1:] in (b, b[1:]) or a == b[1:] or a == b[1::-1] + b[2:]
