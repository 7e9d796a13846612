"""A comparison as JSON and as text."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from clinic.qc.compare.result import (
    Attribute,
    CauseKind,
    CompareResult,
    DatasetComparison,
    Difference,
    KeySource,
    RowExample,
    Topic,
)
from clinic.records import to_plain
from clinic.report.text import grid, visible
from clinic.results import Grade, Json, Verdict, counted, listed

_KEY_SOURCES = {
    KeySource.FLAG: "as given",
    KeySource.SETTINGS: "from the settings",
    KeySource.METADATA: "from the metadata",
    KeySource.INFERRED: "inferred",
}
_ROW_TOPICS = (Topic.ROWS_ONLY_BASE, Topic.ROWS_ONLY_OTHER)
_WIDTH = 100
_MAX_VALUE = 36
_MAX_LINES = 40
# These messages say it all, so one example row is enough.
_PLAIN_KINDS = (CauseKind.RECODE, CauseKind.MISSING, CauseKind.KNOCK_ON)


def as_json(result: CompareResult) -> Json:
    return {
        "verdict": result.verdict.value,
        "datasets": [_dataset_json(pair) for pair in result.datasets],
        "datasets_only_base": list(result.only_base),
        "datasets_only_other": list(result.only_other),
        "not_double_programmed": list(result.not_double_programmed),
        "notes": list(result.notes),
    }


def as_text(result: CompareResult, n_examples: int | None = None) -> str:
    """By default, the more differences there are, the fewer example rows each gets."""
    shown = [d for d in result.differences if d.examples]
    if n_examples is None:
        n_examples = 3 if len(shown) <= 4 else 1 if len(shown) <= 12 else 0
    lines = [_verdict_line(result)]
    if any(pair.unequal or pair.attributes for pair in result.datasets):
        lines[0] += f" Values: {' | '.join(result.datasets[0].sides)}."
    lines += [f"{d.grade:<8}  {visible(d.message)}" for d in result.one_sided]
    if result.not_double_programmed:
        lines.append(f"Not double-programmed: {visible(', '.join(result.not_double_programmed))}")
    lines += [f"note      {visible(note)}" for note in result.notes]
    # A dataset that only gained rows comes after one whose old records changed.
    for pair in sorted(
        result.datasets, key=lambda p: [d.rank[:2] for d in p.differences[:1]] or [(9, 0)]
    ):
        lines += ["", *_dataset_lines(pair, n_examples)]
    return "\n".join(lines)


def headline(pair: DatasetComparison) -> str:
    """What was compared and what differs, in one line."""
    parts = [f"{counted(pair.n_compared, 'row')} compared"]
    for side, n_rows, names in (
        (pair.sides[0], pair.rows_only_base, pair.variables_only_base),
        (pair.sides[1], pair.rows_only_other, pair.variables_only_other),
    ):
        lone = [counted(n_rows, "row")] if n_rows else []
        if names:
            lone.append(
                f"variable {names[0]}" if len(names) == 1 else counted(len(names), "variable")
            )
        if lone:
            parts.append(f"{' and '.join(lone)} only in {side}")
    if pair.unequal:
        parts.append(f"{counted(sum(pair.unequal.values()), 'cell')} unequal")
    elif pair.n_compared and all(d.topic is Topic.ATTRIBUTE for d in pair.differences):
        if pair.ignored and pair.n_variables <= len(pair.keys):
            parts.append("only the keys were compared")
        else:
            parts.append("values equal" + " within tolerance" * any(pair.tolerated.values()))
    if pair.attributes:
        parts.append(f"{counted(len(pair.attributes), 'attribute')} unequal")
    if not any(pair.n_rows):
        parts.append("both sides are empty, so nothing was compared")
    return "; ".join(parts)


def extent(found: Difference) -> str:
    """`714 cells, 212 subjects`."""
    parts = [counted(found.n_cells, "cell")] if found.n_cells else []
    if found.n_rows and not found.n_cells:
        parts.append(counted(found.n_rows, "row"))
    if found.n_subjects:
        parts.append(counted(found.n_subjects, "subject"))
    return ", ".join(parts)


def _dataset_json(pair: DatasetComparison) -> Json:
    fields = {
        "name": pair.name,
        "verdict": pair.verdict,
        "grade": pair.grade,
        "files": pair.files,
        "keys": pair.keys,
        "key_source": pair.key_source,
        "n_rows": pair.n_rows,
        "n_compared": pair.n_compared,
        "rows_only_base": pair.rows_only_base,
        "rows_only_other": pair.rows_only_other,
        "variables_only_base": pair.variables_only_base,
        "variables_only_other": pair.variables_only_other,
        "unequal": pair.unequal,
        "noise": pair.noise,
        "tolerated": pair.tolerated,
        "ignored": pair.ignored,
        "renamed": pair.renamed,
        "attributes": pair.attributes,
        "causes": [_difference_json(d) for d in pair.differences if d.topic is not Topic.ATTRIBUTE],
        "notes": pair.notes,
    }
    return {name: to_plain(value) for name, value in fields.items()}


def _difference_json(found: Difference) -> Json:
    return {
        "kind": found.kind or CauseKind.UNEXPLAINED,
        "topic": found.topic,
        "grade": found.grade,
        "variables": found.variables,
        "n_cells": found.n_cells,
        "n_rows": found.n_rows,
        "n_subjects": found.n_subjects,
        "message": f"{found.message} {_capital(found.where)}." if found.where else found.message,
        "examples": found.examples,
        "digest": found.digest,
    }


def _verdict_line(result: CompareResult) -> str:
    grades = [found.grade for found in result.differences]
    counts = ", ".join(f"{grades.count(grade):,} {grade}" for grade in Grade if grade in grades)
    text = f"{counted(len(result.datasets), 'dataset')} compared; "
    text += f"differences: {counts}" if counts else "no differences"
    if counts and result.verdict is not Verdict.FAIL:
        text += f" (only {result.fail_on} or worse fails)"
    if result.verdict is Verdict.INCOMPLETE:
        empty = [pair.name for pair in result.datasets if not pair.n_compared]
        text += f"; nothing was compared{f' in {visible(listed(empty))}' if empty else ''}"
    return f"{result.verdict.upper()}: {text}."


def _dataset_lines(pair: DatasetComparison, n_examples: int) -> Iterator[str]:
    yield visible(f"{pair.name}: {headline(pair)}")
    keys = f"Keys {', '.join(pair.keys)} ({_KEY_SOURCES[pair.key_source]})."
    about = keys if pair.keys else "No variable is on both sides."
    if {file.upper().rpartition(".")[0] for file in pair.files} != {pair.name}:
        about += f" Paired {pair.files[0]} with {pair.files[1]}."
    yield visible(f"  {about}")
    main = [found for found in pair.differences if found.topic is not Topic.ATTRIBUTE]
    for found in main[:_MAX_LINES]:
        yield from _difference_lines(found, pair.sides, n_examples)
    if len(main) > _MAX_LINES:
        yield f"  ... and {len(main) - _MAX_LINES:,} more. --csv writes them all."
    yield from (visible(f"  cosmetic  {line}") for line in _attribute_lines(pair.attributes))
    yield from (visible(f"  note      {note}") for note in _notes(pair))


def _difference_lines(found: Difference, sides: Sequence[str], n_examples: int) -> Iterator[str]:
    label = f"[{found.label}] " if found.kind and found.topic not in _ROW_TOPICS else ""
    size = extent(found)
    if found.topic in _ROW_TOPICS:  # The message has one of the two counts.
        size = ", ".join(part for part in size.split(", ") if not found.message.startswith(part))
    line = f"  {found.grade:<8}  {label}{found.message}"
    more = "; ".join(filter(None, (size, found.where)))
    if more and len(line) + len(more) >= _WIDTH:
        yield visible(line)
        line = " " * 11
    yield visible(f"{line} {_capital(more)}." if more else line)
    limit = min(n_examples, 1) if found.kind in _PLAIN_KINDS and n_examples <= 3 else n_examples
    yield from grid(_example_rows(found.examples[:limit], found, sides), indent=14)


def _example_rows(
    examples: Sequence[RowExample], found: Difference, sides: Sequence[str]
) -> Iterator[list[str]]:
    for example in examples:
        keys = ", ".join(f"{key}={value}" for key, value in example.keys.items())
        if not example.variable:
            side = sides[0] if example.base_row else sides[1]
            yield [keys, f"row {example.base_row or example.other_row:,} of {side}"]
            continue
        name = [example.variable] if len(found.variables) > 1 else []
        yield [keys, *name, *_values(example.base, example.other)]


def _values(base: str, other: str) -> list[str]:
    """The two values and, where the eye could miss it, the first place at which they differ."""
    same = next((at for at, (a, b) in enumerate(zip_longest(base, other)) if a != b), 0)
    start = max(0, same - 12) if max(len(base), len(other)) > _MAX_VALUE else 0
    spaced = "".join(base.split()) == "".join(other.split())
    subtle = spaced or same > 20 or not (base + other).isascii() or not (base + other).isprintable()

    def shown(text: str) -> str:
        end = start + _MAX_VALUE
        text = f"{'...' * (start > 0)}{text[start:end]}{'...' * (len(text) > end)}"
        return "(blank)" if not text else f"'{text}'" if subtle else text

    return [shown(base), "|", shown(other), f"from character {same + 1}" if subtle else ""]


def _attribute_lines(attributes: Sequence[Attribute]) -> Iterator[str]:
    """Variables with the same change share a line."""
    changes: dict[tuple[str, str | int, str | int], list[str]] = {}
    for found in sorted(attributes, key=lambda found: found.attribute):
        if found.attribute != "type":
            changes.setdefault((found.attribute, found.base, found.other), []).append(
                found.variable
            )
    for (attribute, base, other), names in changes.items():
        what = f"{attribute} of {', '.join(names)}" if names[0] else "dataset label"
        yield f"{what}: {base or '(none)'} | {other or '(none)'}"


def remarks(pair: DatasetComparison) -> Iterator[str]:
    """What a reader should know of a comparison, besides its differences."""
    if pair.keys:
        keys = f"keys {', '.join(pair.keys)} ({_KEY_SOURCES[pair.key_source]})"
        yield f"Paired {pair.files[0]} with {pair.files[1]} by the {keys}."
    yield from _notes(pair)


def _notes(pair: DatasetComparison) -> Iterator[str]:
    for example in pair.noise_examples[:3]:
        cells = counted(pair.noise[example.variable], "cell")
        yield f"Noise in {example.variable}: {cells}, at most {example.base} | {example.other}."
    if more := list(pair.noise.items())[3:]:
        yield f"Noise also in {', '.join(f'{name} ({n:,})' for name, n in more)}."
    for name, n in pair.tolerated.items():
        yield f"The tolerance of {name} absorbed {counted(n, 'value')}."
    if pair.ignored:
        yield f"Ignored, and not compared: {', '.join(pair.ignored)}."
    for name, theirs in pair.renamed.items():
        yield f"{name} was compared with {theirs}."
    yield from pair.notes


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
