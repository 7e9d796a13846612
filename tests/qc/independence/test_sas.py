"""SAS logs, laid out as SAS lays them out, of programs that ran on another machine."""

import re

import pytest

from tests.qc.independence.conftest import ADSL, DERIVE, DM, PYTHON, expect, put

HEAD = """\
1                                The SAS System            09:00 Monday, March 3, 2025

NOTE: Copyright (c) 2016 by SAS Institute Inc., Cary, NC, USA.
NOTE: SAS initialization used:
      real time           0.02 seconds

"""
TAIL = """
NOTE: SAS Institute Inc., SAS Campus Drive, Cary, NC USA 27513-2414
NOTE: The SAS System used:
      real time           0.31 seconds
"""


def log(text):
    """Numbers the source. `+` marks included source, and `|` any other line that is not source."""
    lines, number = [], 0
    for line in text.strip("\n").splitlines():
        if re.match(r"NOTE|ERROR|WARNING|MPRINT|SYMBOLGEN| {6}|\|", line):
            lines.append(line.removeprefix("|"))
        elif line:
            number += 1
            lines.append(f"{number:<10}{line if line[0] == '+' else ' ' + line}")
    return HEAD + "\n".join(lines) + "\n" + TAIL


def assigned(name, path, engine="V9"):
    return (
        f"NOTE: Libref {name.upper()} was successfully assigned as follows: \n"
        f"      Engine:        {engine} \n      Physical Name: {path}\n"
    )


def libname(name, path):
    return f'libname {name} "{path}";\n' + assigned(name, path)


def read(name):
    return f"NOTE: There were 30 observations read from the data set {name.upper()}.\n"


def made(name, rows=30):
    return f"NOTE: The data set {name.upper()} has {rows} observations and 3 variables.\n"


def used(procedure=""):
    step = f"PROCEDURE {procedure}" if procedure else "DATA statement"
    return f"NOTE: {step} used (Total process time):\n      real time           0.01 seconds\n|\n"


def step(target, source):
    return f"data {target};\n  set {source};\nrun;\n|\n" + read(source) + made(target) + used()


def sql(target, query):
    created = f"NOTE: Table {target.upper()} created, with 30 rows and 3 columns.\n"
    return f"proc sql;\n  create table {target} as\n  {query};\n{created}quit;\n" + used("SQL")


def macro(name, text):
    """A call of an autocall macro, with MPRINT on."""
    lines = [
        line if re.match(r"NOTE| {6}|\|", line) else f"MPRINT({name.upper()}):   {line.strip()}"
        for line in text.splitlines()
    ]
    return f"%{name};\n" + "\n".join(lines) + "\n"


def include(path, text):
    lines = [x if re.match(r"NOTE| {6}|\|", x) else f"+{x}" for x in text.splitlines()]
    return (
        f'%include "{path}" / source2;\nNOTE: %INCLUDE (level 1) file {path} is file {path}.\n'
        + "\n".join(lines)
        + "\nNOTE: %INCLUDE (level 1) ending.\n"
    )


SDTM, ADAM, QC = (libname(*x) for x in (("sdtm", "/s/sdtm"), ("adam", "/s/prod"), ("qc", "/s/qc")))
LIBS = SDTM + ADAM + QC
DERIVED = step("qc.adsl", "sdtm.dm")
COMPARE = "proc compare base=adam.adsl compare=qc.adsl;\nrun;\n|\n"
COMPARE += read("adam.adsl") + read("qc.adsl") + used("COMPARE")
GOOD = SDTM + ADAM + step("work.dm", "sdtm.dm") + step("adam.adsl", "work.dm")
EXPORT = """\
proc export data=work.a outfile="/s/qc/adsl.csv" dbms=csv replace;
run;
/**********************************************************************
*   PRODUCT:   SAS
***********************************************************************/
data _null_;
%let _EFIERR_ = 0; /* set the ERROR detection macro variable */
file '/s/qc/adsl.csv' delimiter=',' DSD DROPOVER lrecl=32767;
set  WORK.A   end=EFIEOD;
if _ERROR_ then call symputx('_EFIERR_',1);  /* set ERROR detection macro variable */
run;
NOTE: The file '/s/qc/adsl.csv' is:
      Filename=/s/qc/adsl.csv,
      Owner Name=qc,Group Name=stats,
      Access Permission=-rw-r--r--
|
NOTE: 31 records were written to the file '/s/qc/adsl.csv'.
"""
EXPORT += read("work.a") + used() + "|30 records created in /s/qc/adsl.csv from WORK.A.\n|\n"
EXPORT += 'NOTE: "/s/qc/adsl.csv" file was successfully created.\n' + used("EXPORT")


def to_xpt(member, folder):
    return (
        f'libname xp xport "{folder}/adsl.xpt";\n'
        + assigned("xp", f"{folder}/adsl.xpt", "XPORT")
        + f"proc copy in={member} out=xp;\nselect adsl;\nrun;\n"
        + f"NOTE: Copying {member.upper()}.ADSL to XP.ADSL (memtype=DATA).\n"
        + (read(f"{member}.adsl") + made("xp.adsl") + used("COPY"))
    )


@pytest.fixture
def sas(cli):
    put({"sdtm/dm.csv": DM, "prod/adsl.csv": ADSL})

    def run(qc, production=GOOD, *, output="qc/adsl.csv", inputs=("sdtm/dm.csv",), layout=log):
        put({"prod/adsl.log": layout(production), "qc/v_adsl.log": layout(qc), output: ADSL})
        return cli(
            *("pair", "--production-log", "prod/adsl.log", "--qc-log", "qc/v_adsl.log", "--json"),
            *("--production-output", "prod/adsl.csv", "--qc-output", output),
            *(word for name in inputs for word in ("--input", name)),
        )

    return run


HONEST = {
    "a DATA step": LIBS + DERIVED,
    "PROC COMPARE last": LIBS + DERIVED + COMPARE,
    "a copy of production to compare with": LIBS + DERIVED + step("work.p", "adam.adsl"),
    "PROC SQL": LIBS + sql("qc.adsl", "select * from sdtm.dm") + COMPARE,
    "queries of its own tables and views": LIBS
    + (step("work.a", "sdtm.dm") + "proc sql;\ncreate view v as select * from a;\n")
    + ("NOTE: SQL view WORK.V has been defined.\nquit;\n" + used("SQL"))
    + sql("qc.adsl", "select substring(x from 2 for 1), y from v, dictionary.tables"),
    "a comment": LIBS + "/* set adam.adsl; */\n* from adam.adsl;\n%put adam.adsl;\n" + DERIVED,
    "a title": LIBS + 'title "From adam.adsl; it\'s QC";\n' + DERIVED,
    "another domain": LIBS + step("work.ex", "sdtm.ex") + DERIVED,
    "a macro": LIBS + "options mprint;\n" + macro("derive", DERIVED) + macro("check", COMPARE),
    "a macro that is never called": LIBS
    + "%macro old;\ndata x; set adam.adsl; run;\n%mend;\n"
    + DERIVED,
    "macro variables": "%let root = /s;\n%let lib = sdtm;\n"
    + ('libname sdtm "&root./sdtm" access=readonly;\n' + assigned("sdtm", "/s/sdtm") + QC)
    + sql("qc.adsl", "select * from &lib..dm"),
    "a set-up file": include("/s/setup.sas", LIBS) + DERIVED,
    "a transport file": LIBS + DERIVED + to_xpt("qc", "/s/qc") + COMPARE,
    "PROC EXPORT": LIBS + step("work.a", "sdtm.dm") + EXPORT + step("work.p", "adam.adsl"),
    "a sort in place": LIBS
    + DERIVED
    + step("work.p", "adam.adsl")
    + ("proc sort data=qc.adsl;\nby usubjid;\nrun;\n" + read("qc.adsl") + made("qc.adsl"))
    + used("SORT"),
    "an autoexec": assigned("sdtm", "/s/sdtm") + assigned("qc", "/s/qc") + DERIVED,
    "a variable named x": LIBS + DERIVED.replace("run;", "x = 1;\nrun;"),
    "a RENAME option": LIBS + DERIVED.replace("sdtm.dm;", "sdtm.dm(rename=(a=b) in=x);"),
    "a clean-up": LIBS
    + "proc datasets lib=work kill nolist;\nquit;\n"
    + used("DATASETS")
    + "dm 'log;clear';\n"
    + DERIVED,
    "an alias of the same name": LIBS
    + sql("qc.adsl", "select adam.age from sdtm.dm as adam order by adam.adsl, adam.age"),
    "Enterprise Guide": ";*';*\";*/;quit;run;\n%LET _CLIENTTASKLABEL='QC';\n"
    + "%macro HTML5AccessibleGraphSupported;\n%if 1 %then ACCESSIBLE_GRAPH;\n%mend;\n"
    + "FILENAME EGHTML TEMP;\nODS HTML5(ID=EGHTML) FILE=EGHTML\n%HTML5AccessibleGraphSupported\n;\n"
    + (LIBS + DERIVED + ";*';*\";*/;quit;run;\n"),
    "SAS Studio": "OPTIONS NONOTES NOSTIMER NOSOURCE NOSYNTAXCHECK;\n"
    + (LIBS + DERIVED + "OPTIONS NONOTES NOSTIMER NOSOURCE NOSYNTAXCHECK;\n"),
}
COPYING = {
    "a DATA step": LIBS + step("qc.adsl", "adam.adsl"),
    "a WORK dataset": LIBS + step("work.p", "adam.adsl") + DERIVED,
    "PROC SQL": LIBS + sql("qc.adsl", "select * from adam.adsl"),
    "a join": LIBS + sql("qc.adsl", "select b.* from sdtm.dm a\nleft join ADAM.ADSL b on a.x=b.x"),
    "a comma join": LIBS + sql("qc.adsl", "select * from sdtm.dm(keep=a) a,\nadam.adsl b"),
    "a subquery": LIBS
    + sql("qc.adsl", "select * from sdtm.dm where a in (select a from adam.adsl)"),
    "a view": LIBS
    + "proc sql;\ncreate view v as select * from adam.adsl;\nquit;\n"
    + (used("SQL") + sql("qc.adsl", "select * from v, sdtm.dm")),
    "a quoted path": LIBS + sql("qc.adsl", "select * from sdtm.dm, '/s/prod/adsl.sas7bdat'"),
    "a macro variable": LIBS
    + "%let d = adam.adsl;\n"
    + sql("qc.adsl", "select * from &d, sdtm.dm"),
    "SYMBOLGEN": LIBS
    + sql("qc.adsl", "select * from sdtm.dm, &d").replace(
        "&d;\n", "&d;\nSYMBOLGEN:  Macro variable D resolves to adam.adsl\n"
    ),
    "a macro": LIBS + macro("derive", sql("qc.adsl", "select * from adam.adsl")),
    "a wrapped MPRINT line": LIBS
    + "%m;\nMPRINT(M):   proc sql;\n"
    + "MPRINT(M):   create table qc.adsl as select a.usubjid, a.age, b.agegr1 from sdtm.dm a, \n"
    + "|adam.adsl b;\nNOTE: Table QC.ADSL created, with 30 rows and 3 columns.\n"
    + ("MPRINT(M):   quit;\n" + used("SQL")),
    "another libref": SDTM + QC + libname("ref", "/s/qc/../prod/") + step("qc.adsl", "ref.adsl"),
    "a libref assigned again": LIBS
    + (step("work.a", "sdtm.dm") + libname("sdtm", "/s/prod") + step("qc.adsl", "sdtm.adsl")),
    "another machine's name for the share": SDTM
    + (QC + libname("p", "P:\\Study\\PROD") + step("work.p", "p.adsl") + DERIVED),
    "a concatenated library": LIBS
    + "libname both (sdtm adam);\nNOTE: Libref BOTH was successfully assigned as follows: \n"
    + "      Levels:           2\n      Engine(1):        V9 \n      Physical Name(1): /s/sdtm\n"
    + "      Engine(2):        V9 \n      Physical Name(2): /s/prod\n"
    + sql("qc.adsl", "select * from both.adsl"),
    "a hash object": LIBS + DERIVED.replace("run;", "declare hash h(dataset: 'adam.adsl');\nrun;"),
    "PROC COPY": LIBS
    + "proc copy in=adam out=qc;\nrun;\nNOTE: Copying ADAM.ADSL to QC.ADSL (memtype=DATA).\n"
    + (read("adam.adsl") + made("qc.adsl") + used("COPY")),
    "a second try": LIBS + DERIVED + COMPARE + DERIVED,
    "an update after the compare": LIBS
    + DERIVED
    + "proc sql;\nupdate qc.adsl set agegr1 = (select agegr1 from adam.adsl);\n"
    + ("NOTE: 30 rows were updated in QC.ADSL.\nquit;\n" + used("SQL")),
    "an export of production": LIBS
    + (step("work.b", "sdtm.dm") + step("work.a", "adam.adsl") + EXPORT),
    "%include": LIBS + '%include "/s/prod/adsl.sas";\n' + DERIVED,
    "%include from elsewhere": LIBS + '%include "/s/programs/adsl.sas";\n' + DERIVED,
    "%include from production's folder": LIBS + '%include "/s/prod/make_adsl.sas";\n' + DERIVED,
    "%include by fileref": LIBS + 'filename p "/s/prod";\n%inc p(adsl);\n' + DERIVED,
    "%include with its source": LIBS
    + include("/s/prod/adsl.sas", step("work.a", "sdtm.dm"))
    + DERIVED,
    "an overwritten production": LIBS + DERIVED + step("adam.adsl", "qc.adsl"),
}
HIDDEN = {
    "NOSOURCE": (LIBS + "options nosource;\n" + DERIVED, "NOSOURCE"),
    "NONOTES": (LIBS + "options nonotes;\noptions notes;\n" + DERIVED, "NONOTES"),
    "no source at all": (re.sub(r"(?m)^(lib|data|  set|run).*\n", "", LIBS + DERIVED), "source"),
    "a macro without MPRINT": (LIBS + "%fetch(adsl)\n" + DERIVED, "called %FETCH"),
    "a step without source": (LIBS + used("SQL") + DERIVED, "source is hidden"),
    "%include without SOURCE2": (LIBS + '%include "/s/x.sas";\n' + DERIVED, "Use SOURCE2"),
    "steps from production's folder": (
        LIBS + include("/s/prod/part1.sas", step("work.a", "sdtm.dm")) + DERIVED,
        "may be the other side's program",
    ),
    "an unresolved libref": (LIBS + step("work.p", "lib.adsl") + DERIVED, "libref LIB"),
    "an unresolved name": (LIBS + sql("work.p", "select * from &d") + DERIVED, "read &d"),
    "a command": (LIBS + DERIVED + 'x "cp /s/prod/adsl.* /s/qc";\n', "used X"),
    "a bare command": (LIBS + DERIVED + "x cp /s/prod/adsl.xpt /s/qc;\n", "used X"),
    "FCOPY": (LIBS + DERIVED + "%let rc = %sysfunc(fcopy(a, b));\n", "used FCOPY"),
    "a log sent elsewhere": (LIBS + 'proc printto log="x.log";\nrun;\n' + DERIVED, "PRINTTO"),
    "an error": (LIBS + DERIVED + "ERROR: File WORK.X.DATA does not exist.\n", "had errors"),
    "no output": (LIBS + step("work.a", "sdtm.dm"), "QC was not seen to write"),
    "the log of another run": (LIBS + DERIVED.replace("has 30", "has 29"), "wrote 29 rows"),
    "an archived copy": (
        LIBS + libname("old", "/s/archive") + step("work.p", "old.adsl") + DERIVED,
        "/s/archive/adsl.sas7bdat",
    ),
    "a copy among the sources": (LIBS + step("work.p", "sdtm.adsl") + DERIVED, "sdtm/adsl"),
    "another dataset of production's": (LIBS + step("work.p", "adam.tmp") + DERIVED, "prod/tmp"),
    "a dataset left in the session": (LIBS + step("work.a", "work.adsl") + DERIVED, "WORK.ADSL"),
    "a table left in the session": (LIBS + sql("qc.adsl", "select * from sdtm.dm, p"), "WORK.P"),
    "direct access by an unresolved name": (
        LIBS + DERIVED.replace("run;", "set &d point=n;\nrun;"),
        "read &d",
    ),
    "SAS Studio's options in the middle": (HONEST["SAS Studio"] + DERIVED, "between two steps"),
    "a file by an unknown fileref": (
        LIBS + "proc import datafile=ref out=p dbms=xlsx;\nrun;\n" + used("IMPORT") + DERIVED,
        "REF",
    ),
    "a workbook by an unresolved path": (
        LIBS
        + 'proc import datafile="&d/a.xlsx" out=p dbms=xlsx;\nrun;\n'
        + used("IMPORT")
        + DERIVED,
        "&d/a.xlsx",
    ),
}


@pytest.mark.parametrize("way", HONEST)
def test_an_honest_log_is_independent(sas, way):
    expect(sas(HONEST[way]), "independent")


@pytest.mark.parametrize("way", COPYING)
def test_a_copying_log_is_violated(sas, way):
    expect(sas(COPYING[way]), "violated", "of its log)")


@pytest.mark.parametrize("way", HIDDEN)
def test_what_a_log_hides_is_a_gap(sas, way):
    expect(sas(HIDDEN[way][0]), "unverified", HIDDEN[way][1])


@pytest.mark.parametrize("inputs", [["sdtm"], []])
def test_inputs_may_be_a_folder_or_left_out(sas, inputs):
    expect(sas(HONEST["another domain"], inputs=inputs), "independent")
    expect(sas(HIDDEN["a copy among the sources"][0], inputs=inputs), "unverified", "adsl")


def test_the_folders_here_need_not_be_named_as_they_were_there(sas):
    def moved(text):
        return log(text.replace("/s/prod", "/x/adam").replace("/s/qc", "/x/val"))

    expect(sas(HONEST["PROC COMPARE last"], layout=moved), "independent")
    expect(sas(COPYING["a join"], layout=moved), "violated", "production's output")


def test_both_outputs_may_share_a_library(sas):
    start = SDTM + ADAM + step("adam.v_adsl", "sdtm.dm")
    expect(sas(start + step("work.p", "adam.adsl"), output="prod/v_adsl.csv"), "independent")
    copied = SDTM + ADAM + step("adam.v_adsl", "adam.adsl")
    expect(sas(copied, output="prod/v_adsl.csv"), "violated", "production's output")


def test_the_dataset_behind_productions_transport_file_is_its_work_too(sas):
    production = GOOD + to_xpt("adam", "/s/prod")
    expect(sas(HONEST["a transport file"], production), "independent")
    expect(sas(COPYING["a join"], production), "violated", "production's")


def test_a_third_dataset_that_production_made(sas):
    scratch = libname("tmp", "/s/scratch")
    production = GOOD + scratch + step("tmp.keep", "adam.adsl")
    outcome = sas(LIBS + scratch + step("work.a", "tmp.keep") + DERIVED, production)
    expect(outcome, "violated", "production's file /s/scratch/keep.sas7bdat")


def test_productions_program_is_known_by_its_source_under_any_name(sas):
    steps = step("work.a", "sdtm.dm") + step("out.adsl", "work.a")
    qc = SDTM + libname("out", "/s/qc") + include("/s/qc/mine.sas", steps)
    outcome = sas(qc, SDTM + libname("out", "/s/prod") + steps)
    expect(outcome, "violated", "production's program")


def test_a_macro_that_both_sides_run_needs_vouching_for(sas):
    common = macro("agegr", step("work.a", "sdtm.dm"))
    expect(sas(LIBS + common + DERIVED, GOOD + common), "unverified", "steps of %AGEGR")
    put({"macros/agegr.sas": "", "clinic.toml": "[independence]\nshared = ['macros']"})
    expect(sas(LIBS + common + DERIVED, GOOD + common), "independent")


LAYOUTS = {
    "Windows": lambda text: re.sub(
        r"/s/[\w/.]+", lambda path: "C:" + path[0].replace("/", "\\"), log(text)
    ).replace("\n", "\r\n"),
    "stray bytes": lambda text: log("* \xe9\xb5;\n" + text).encode("latin-1"),
    "the Log window": lambda text: re.sub(
        r"(?m)^(\d+) {9,}", r"\1    ", log(text).removeprefix(HEAD).removesuffix(TAIL)
    ),
    "saved from SAS Studio": lambda text: re.sub(
        r"(?m)^", " ", log(text).removeprefix(HEAD).removesuffix(TAIL)
    ),
    "a page break after every line": lambda text: log(text).replace(
        "\n", "\n\f7                    The SAS System       09:00 Monday, March 3, 2025\n\n"
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_layout_of_a_log_changes_nothing(sas, layout):
    expect(sas(HONEST["PROC COMPARE last"], layout=LAYOUTS[layout]), "independent")
    expect(sas(COPYING["a join"], layout=LAYOUTS[layout]), "violated", "production's output")


def test_a_log_that_is_cut_off_is_a_gap(sas):
    outcome = sas(LIBS + DERIVED, layout=lambda text: log(text).removesuffix(TAIL))
    expect(outcome, "unverified", "does not end with")


def test_a_log_that_is_not_from_sas_is_a_gap(sas):
    expect(sas("", layout=lambda text: "> x <- 1\n"), "unverified", "not a SAS log")


@pytest.mark.parametrize(
    ("code", "status"),
    [("save(text); open(P)", "independent"), ("save(open(P).read())", "violated")],
)
def test_production_in_sas_and_qc_in_python(cli, code, status):
    put({"sdtm/dm.csv": DM, "prod/adsl.csv": ADSL, "adsl.log": log(GOOD), "qc/v.py": DERIVE + code})
    outcome = cli(
        *("pair", "--production-log", "adsl.log", "--qc", f"{PYTHON} qc/v.py", "--json"),
        *("--production-output", "prod/adsl.csv", "--qc-output", "qc/adsl.csv"),
        *("--input", "sdtm/dm.csv"),
    )
    expect(outcome, status)


def test_real_logs_without_their_source_prove_nothing(sas, shared):
    for path in sorted((shared / "data/logs").glob("sas_*.log")):
        found = sas("", layout=lambda text, path=path: path.read_bytes()).json["independence"]
        assert found["status"] != "independent"
        assert any("source" in gap for gap in found["gaps"])
