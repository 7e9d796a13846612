"""Asks the mock model a file of questions, and checks what it prints against SQLite.

    python -m tests.toolbox.oracle tests/toolbox/questions/held_out.txt

A file has a `[study]` line and then lines of `question => query`. A query is SQL less its
`select`, where `subjects` and `records` are the two counts, `pct(C)` is the percentage of rows
that meet C, and `had(adae where C)` says that the subject has such a record. Each figure must be
printed on a line that names its group. In place of a query, `declined` expects no answer, and
`says A; B` expects those words. `||` parts readings that are equally right.
"""

import csv
import re
import sqlite3
import statistics
import sys
from collections import Counter
from functools import cache
from pathlib import Path

from clinic import Config, build_agent
from clinic.datasets.catalog import Catalog
from clinic.datasets.values import to_json

ROOT = Path(__file__).resolve().parents[2]
QUESTIONS = Path(__file__).parent / "questions"
PILOTS = ROOT.parent / "shared" / "data"
STUDIES = {
    "demo": (ROOT / "data" / "production", ROOT / "data" / "qc"),
    "pilot-sas": (PILOTS / "pilot-sas", PILOTS / "pilot-r"),
    "pilot-json": (PILOTS / "pilot-json", None),
}


def read_questions(path):
    study = None
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            study = line.strip("[]")
        elif line and not line.startswith("#"):
            yield study, *line.split(" => ")


def judge(study, question, expected):
    """`right`, `refused` or `wrong`, and the answer."""
    state = _agent(study).run(question)
    if state.declined or state.stopped_by:
        is_clean = expected == "declined" and not re.search(r"\d", state.answer)
        return "right" if is_clean else "refused", state.answer
    facts = [state.facts[key] for key in state.cited if state.facts[key].label != "Note"]
    fits = any(_fits(study, reading, facts, state.answer) for reading in expected.split(" || "))
    return "right" if fits else "wrong", state.answer


def _fits(study, expected, facts, answer):
    if expected == "declined":
        return False
    if expected.startswith("says "):
        return all(words in answer for words in expected.removeprefix("says ").split("; "))
    rows = rows_of(study, expected)
    return bool(rows) and all(_is_printed(row, facts) for row in rows)


def _is_printed(row, facts):
    names = [value.strip() for value in row if isinstance(value, str)]
    lines = [f.shown for f in facts if all(_names(f"{f.label} {f.shown}", n) for n in names)]
    printed = [number for line in lines for number in re.findall(r"-?\d+(?:\.\d+)?", line)]
    numbers = [value for value in row if isinstance(value, int | float)]
    return bool(lines) and all(any(_rounds_to(n, text) for text in printed) for n in numbers)


def _names(text, name):
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)


def _rounds_to(number, text):
    places = len(text.partition(".")[2])
    return abs(number - float(text)) <= (0.5 * 10**-places if places else 0) + 1e-9


def rows_of(study, query):
    query = re.sub(r"\bsubjects\b", "count(distinct USUBJID)", query)
    query = re.sub(r"\brecords\b", "count(*)", query)
    query = query.replace("had(", "USUBJID in (select USUBJID from ")
    if grouped := re.search(r" group by ([\w, ]+?)( order .*)?$", query):
        query = f"{grouped[1]}, {query}"
    database = _database(study)
    for name in re.findall(r"(?:from|join) (ad\w+)", query):
        _load(study, name)
    return database.execute(f"select {query}").fetchall()


@cache
def _agent(study):
    data, against = STUDIES[study]
    return build_agent(data, Config().override("study", against=against))


def _percentile(values, percent):
    """SAS's definition 5."""
    values, (at, rest) = sorted(values), divmod(len(values) * percent, 100)
    return values[at] if rest else (values[at - 1] + values[at]) / 2


_AGGREGATES = {
    "median": statistics.median,
    "sd": lambda values: statistics.stdev(values) if values[1:] else None,
    "q1": lambda values: _percentile(values, 25),
    "q3": lambda values: _percentile(values, 75),
    "p90": lambda values: _percentile(values, 90),
}


def _aggregate(function):
    class Aggregate(list):
        step = list.append

        def finalize(self):
            return function(self)

    return Aggregate


def _of_present(function):
    def apply(values):
        present = [value for value in values if value is not None]
        return function(present) if present else None

    return apply


@cache
def _database(study):
    database = sqlite3.connect(":memory:")
    for name, function in _AGGREGATES.items():
        database.create_aggregate(name, 1, _aggregate(_of_present(function)))
    database.create_aggregate("pct", 1, _aggregate(lambda met: 100 * met.count(1) / len(met)))
    return database


@cache
def _load(study, name):
    """CSV is read here. The other formats go through clinic's readers, which have their tests."""
    folder = STUDIES[study][0]
    if (path := folder / f"{name}.csv").exists():
        names, *cells = csv.reader(path.read_text(encoding="utf-8").splitlines())
        kinds = ["text" if column.endswith("ID") else "numeric" for column in names]
        rows = [[cell or None for cell in row] for row in cells]
    else:
        dataset = Catalog.of(folder).open(name)
        names, kinds = dataset.names, [""] * len(dataset.names)
        columns = ([to_json(x, v.kind) for x in dataset.column(v.name)] for v in dataset.variables)
        rows = zip(*columns, strict=True)
    declared = ", ".join(map(" ".join, zip(names, kinds, strict=True)))
    _database(study).execute(f"create table {name} ({declared})")
    _database(study).executemany(f"insert into {name} values ({','.join('?' * len(names))})", rows)


def main(paths):
    tally = Counter()
    for path in paths:
        for study, question, expected in read_questions(Path(path)):
            outcome, answer = judge(study, question, expected)
            tally[outcome] += 1
            if outcome != "right":
                lines = answer.split("\n")
                shown = lines[:1] if outcome == "refused" else [*lines[:-1][:2], lines[-1]]
                print(f"{outcome} [{study}] {question}", *shown, sep="\n    ")
    for outcome in ("right", "refused", "wrong"):
        print(f"{outcome}: {tally[outcome]} of {tally.total()}")


if __name__ == "__main__":
    main(sys.argv[1:])
