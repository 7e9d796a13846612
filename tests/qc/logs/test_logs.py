import random
import re
from pathlib import Path

import pytest

from clinic.qc.logs.kinds import KIND_NAMES
from tests.conftest import ROOT

NOTE = "NOTE: The data set WORK.A has 3 observations and 2 variables.\n"
UNINITIALIZED = "NOTE: Variable x is uninitialized.\n"
PAGE = "\f2                The SAS System          09:00 Monday, March 3, 2025\n\n"
END = "NOTE: The SAS System used:\n"
R_END = "> proc.time()\n   user  system elapsed \n  0.1   0.0   0.1 \n"


@pytest.fixture
def logs(cli):
    def run(text, *flags, name="a.log"):
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return cli("logs", name, "--json", *flags)

    return run


def found(outcome, *keys):
    return [
        tuple(f[k] for k in keys or ("line", "severity", "kind")) for f in outcome.json["findings"]
    ]


SAS_MESSAGES = """\
error error ERROR 22-322: Syntax error, expecting one of the following: a name.
error step_stopped NOTE: The SAS System stopped processing this step because of errors.
error syntax_check NOTE: SAS set option OBS=0 and will continue to check statements.
error incomplete_output WARNING: Data set WORK.A was not replaced because this step was stopped.
error unsorted ERROR: BY variables are not properly sorted on data set WORK.A.
warning warning WARNING: (CHECK) Two subjects have no dose.
warning many_to_many NOTE: MERGE statement has more than one data set with repeats of BY values.
warning merge_without_by WARNING: No BY statement was specified for a MERGE statement.
warning overwritten INFO: The variable AGE on data set A will be overwritten by data set B.
warning conversion NOTE: Character values have been converted to numeric values at the places given
warning invalid_data NOTE: Invalid numeric data, X='a' , at line 4 column 9.
warning invalid_argument NOTE: Invalid second argument to function SUBSTR at line 3 column 5.
warning missing_generated NOTE: Missing values were generated as a result of performing an operation
warning arithmetic NOTE: Division by zero detected at line 4 column 7.
warning narrow_format NOTE: At least one W.D format was too small for the number to be printed.
warning missing_format NOTE 484-185: Format $SEX was not found or could not be loaded.
warning length_conflict WARNING: Multiple lengths were specified for the variable X by input data
warning truncation NOTE: One or more lines were truncated.
warning transcoding WARNING: Some character data was lost during transcoding in the dataset A.B.
warning input_overrun NOTE: SAS went to a new line when INPUT statement reached past the end
warning looping NOTE: DATA STEP stopped due to looping.
warning unresolved WARNING: Apparent invocation of macro DERIVE not resolved.
warning unknown_variable WARNING: x in the DROP, KEEP, or RENAME list has never been referenced.
warning quotes NOTE 49-169: The meaning of an identifier after a quoted string might change
warning misspelt WARNING 14-169: Assuming the symbol DATA was misspelled as daat.
warning model NOTE: Estimated G matrix is not positive definite.
warning differences NOTE: Values of the following 1 variables compare unequal: AGE
note empty_input NOTE: There were 0 observations read from the data set WORK.A.
note duplicates_dropped NOTE: 10 observations with duplicate key values were deleted.
note cartesian NOTE: The execution of this query involves Cartesian product joins
note case_without_else NOTE: A CASE expression has no ELSE clause.
note other_host NOTE: Data file A.B.DATA is in a format that is native to another host, or the file
""".splitlines()


def test_each_sas_message_is_known_wherever_it_is_wrapped_or_paged(logs):
    rand = random.Random(1)
    expected = [tuple(line.split()[:2]) for line in SAS_MESSAGES]
    for _ in range(10):
        text = ""
        for line in SAS_MESSAGES:
            words = line.split()[2:]
            cut = rand.randrange(2, len(words))
            start, rest = " ".join(words[:cut]), " ".join(words[cut:])
            text += f"{start} \n{rand.choice(['', PAGE])}      {rest}\n"
        assert found(logs(text + END), "severity", "kind") == expected


def test_echoed_source_and_harmless_messages_are_no_findings(logs):
    outcome = logs(
        "31         put 'ERROR: Variable x is uninitialized';\n"
        "31       ! if _ERROR_=1 then stop;\n"
        "4123      +%put WARNING: Division by zero detected;\n"
        "MPRINT(M):   put 'ERROR: a long line that goes on' \n'and is truncated' _ERROR_=1;\n"
        "MLOGIC(M):  %PUT ERROR: no\nSYMBOLGEN:  Macro variable E resolves to ERROR: no\n"
        "NOTE: 0 observations with duplicate key values were deleted.\n"
        "NOTE: The data set WORK.A has 10 observations and 2 variables.\n"
        "WARNING: Unable to copy SASUSER registry to WORK registry. Because of this,\n"
        "WARNING: The Base Product product with which DATASTEP is associated will be expiring\n"
    )
    assert (outcome.code, found(outcome)) == (0, [])


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("cp1252"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: b"\0\xff\x81" + text.encode(),
        lambda text: re.sub("(?m)^", " ", text),
    ],
)
def test_a_log_as_users_save_it(logs, saved):
    outcome = logs(saved("1    * µ\x0b é;\n" + NOTE + UNINITIALIZED))
    assert (outcome.code, found(outcome)) == (1, [(3, "warning", "uninitialized")])


def test_utf16_needs_its_encoding_named(logs):
    text = UNINITIALIZED.encode("utf-16")
    assert "--encoding" in logs(text).json["files"][0]["gap"]
    assert found(logs(text, "--encoding", "utf-16")) == [(1, "warning", "uninitialized")]


def test_repeats_are_grouped_with_their_lines(logs):
    text = "".join(f"NOTE: Division by zero detected at line {n} column 7.\n{NOTE}" for n in (4, 9))
    assert found(logs(text), "count", "lines") == [(2, [1, 3])]


def test_the_summary_of_errors_counts_only_where_it_stands_alone(logs):
    summary = "ERROR: Errors printed on page 2.\n"
    assert found(logs("ERROR: No.\n" + summary), "line") == [(1,)]
    assert logs(summary).code == 1


def test_a_dumped_row_is_reported_without_its_data(logs):
    outcome = logs(NOTE + "USUBJID=01-701-1015 AGE=63 _ERROR_=1 _N_=1\n")
    assert found(outcome) == [(2, "warning", "data_error")]
    assert "1015" not in outcome.out


def test_the_allow_list_and_the_sites_severities(logs):
    text = UNINITIALIZED + "NOTE: No rows were selected.\n"
    allowed = logs(text, "--allow", "variable * is UNINIT")
    assert (allowed.code, allowed.json["files"][0]["n_allowed"]) == (0, 1)
    assert logs(text, "--allow", "*").code == 2
    assert logs(text, "--fail-on", "error").code == 0
    Path("clinic.toml").write_text("[logs.severity]\nuninitialized = 'note'\nempty_input = 'error'")
    assert found(logs(text), "severity") == [("note",), ("error",)]
    Path("clinic.toml").write_text("[logs.severity]\nuninitialised = 'note'")
    assert "uninitialized" in logs(text).err


@pytest.mark.parametrize(
    ("text", "name", "words"),
    [
        ("", "a.log", "empty"),
        ("Dear all,\n", "a.log", "not a SAS, logrx or Rout log"),
        (NOTE + PAGE + NOTE, "a.log", "does not end with"),
        ("HINWEIS: Die Datei WORK.A weist 3 Beobachtungen auf.\n", "a.log", "not in English"),
        ("NOTE: 数据集 WORK.A 有 3 个观测和 2 个变量。\n", "a.log", "not in English"),
        (NOTE + "2    options nonotes;\n3    data a; run;\n", "a.log", "NONOTES"),
        ("> x <- 1\n", "a.Rout", "proc.time()"),
        ("> f()\nWarnmeldung:\nNAs durch Umwandlung erzeugt\n" + R_END, "a.Rout", "not in English"),
    ],
)
def test_a_log_that_proves_nothing_is_incomplete(logs, text, name, words):
    outcome = logs(text, name=name)
    assert (outcome.code, outcome.json["verdict"]) == (3, "incomplete")
    assert words in outcome.json["files"][0]["gap"]


def test_rout(logs):
    text = """\
> # Error in the spec: NAs introduced by coercion
> f <- function() {
+   stop("Error: no")
+ }
> x <- as.numeric("a")
Warning message:
NAs introduced by coercion
> g()
Warning messages:
1: In 1:3 + 1:2 :
  longer object length is not a multiple of shorter object length
2: In min(x) : no non-missing arguments to min; returning Inf
> left_join(a, b)
Joining with `by = join_by(USUBJID)`
> h()
Error in h() : could not find function "h"
Backtrace:
 1. └─base::.handleSimpleError(`<fn>`, "could not find function")
> summary(aov(y ~ x + Error(block)))
Error: Within
          Df Sum Sq Mean Sq F value Pr(>F)
Execution halted
"""
    assert found(logs(text, name="a.Rout")) == [
        (6, "warning", "conversion"),
        (10, "warning", "recycling"),
        (12, "warning", "empty_extreme"),
        (14, "note", "join_keys_guessed"),
        (16, "error", "unknown_name"),
    ]
    assert logs(text.partition("> x <-")[0] + R_END, name="a.Rout").code == 0


def test_a_folder_is_searched_and_a_wrong_path_is_refused(cli):
    Path("logs/qc").mkdir(parents=True)
    assert "holds no .log" in cli("logs", "logs").err
    assert "no such file" in cli("logs", "x.log").err
    Path("logs/qc/A.LOG").write_text(UNINITIALIZED * 2)
    assert cli("logs", "logs").out.endswith("[1 more: 2]\n\nFAIL: 2 warnings in 1 log.\n")


def test_every_error_and_warning_of_the_sample_sas_logs_is_counted_once(cli, shared):
    for path in sorted((shared / "data/logs").glob("sas_*.log")):
        lines = path.read_bytes().decode("latin-1").split("\n")
        labelled = {
            number
            for number, line in enumerate(lines, 1)
            if re.match(r"(ERROR|WARNING)( \d+-\d+)?:(?! Errors printed)", line)
        }
        findings = cli("logs", path, "--json").json["findings"]
        reported = [n for f in findings for n in f["lines"] if not lines[n - 1].startswith("NOTE")]
        assert sorted(reported) == sorted(labelled), path.name


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("logrx_clean", []),
        ("logrx_diffdf_warning", [(148, "warning", 1)]),
        ("logrx_error", [(145, "error", 1), (149, "warning", 2), (153, "warning", 2)]),
        ("logrx_warnings", [(192, "warning", 4)]),
        ("sas_passfail_clean", [(41, "note", 1)]),
    ],
)
def test_the_sample_logs(cli, shared, name, expected):
    outcome = cli("logs", shared / f"data/logs/{name}.log", "--json")
    assert found(outcome, "line", "severity", "count") == expected
    assert outcome.code == (0 if "clean" in name else 1)


def test_the_manual_names_every_kind():
    page = (ROOT / "docs/logs.md").read_text("utf-8")
    assert [name for name in KIND_NAMES if f"`{name}`" not in page] == []
