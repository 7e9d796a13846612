"""The clean inputs: small, so that damage hits what matters, and rich in each format's features."""

from pathlib import Path

from clinic.datasets.catalog import Catalog
from clinic.datasets.dataset import Dataset, Variable
from clinic.datasets.values import Kind, Special, VarType
from clinic.settings.read import ReadSettings
from clinic.study.demo import make_study


def save(name: str, content: str | bytes) -> Path:
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


def subjects() -> Dataset:
    columns = {
        "USUBJID": ["01-001", "01-002", "01-003", "01-004"],
        "SEX": ["F", "M", "F", None],
        "AGE": [61, 74.5, Special.A, None],
        "TRTSDT": [19725, 19756, None, 19900],
        "TRTSDTM": [1704274200, None, 1704360600.5, 1704447000],
        "DCSREAS": ['Said "no", twice', "Größe" + " ." * 20, None, "=" * 40],
    }
    variables = [
        Variable("AGE", VarType.NUM, "Age", 4, "8.1"),
        Variable("TRTSDT", VarType.NUM, "Date of First Exposure", kind=Kind.DATE),
        Variable("TRTSDTM", VarType.NUM, kind=Kind.DATETIME),
        Variable("DCSREAS", VarType.CHAR, "Reason", 90),
    ]
    return Dataset.from_columns("ADSL", columns, variables, "Subjects")  # type: ignore[arg-type]


def vital_signs() -> Dataset:
    columns = {"USUBJID": ["01-001"] * 3, "PARAMCD": ["PAIN", "PAIN", "HR"], "AVAL": [0, 2, 70]}
    return Dataset.from_columns("ADVS", columns)  # type: ignore[arg-type]


def small_study() -> Catalog:
    make_study(12).write(Path())
    return Catalog.of([Path("production")], ReadSettings())


def as_version_8(xpt: bytes) -> bytes:
    """A transport file with the tags of version 8, and a long label for its first variable."""
    for old, new in [(b"LIBRARY ", b"LIBV8   "), (b"MEMBER  ", b"MEMBV8  "), (b"OBS  ", b"OBSV8")]:
        xpt = xpt.replace(b"*" + old, b"*" + new)
    at = xpt.index(b"HEADER RECORD*******OBSV8")
    header = b"HEADER RECORD*******LABELV8 HEADER RECORD!!!!!!!1".ljust(80)
    return xpt[:at] + header + (b"\0\1\0\7\0\x32USUBJID" + b"Long " * 10).ljust(80) + xpt[at:]


def sas_run(side: str) -> str:
    return f"""\
NOTE: SAS (r) Proprietary Software 9.4 (TS1M7)
1          %let root = /study; libname sdtm "&root/sdtm"; filename raw pipe 'ls';
NOTE: Libref SDTM was successfully assigned as follows:
      Engine:        V9
      Physical Name: /study/sdtm
2          libname out xport "{side}/adsl.xpt"; /* a; comment */ %include 'setup.sas';
NOTE: Libref OUT was successfully assigned as follows:
      Engine:        XPORT
      Physical Name: /study/{side}/adsl.xpt
3          data out.adsl; merge sdtm.dm(in=a) ex; infile "/study/raw/sites.csv"; run;
NOTE: The infile "/study/raw/sites.csv" is:
      Filename=/study/raw/sites.csv,
      Owner Name=NAME
NOTE: There were 4 observations read from the data set SDTM.DM.
NOTE: The data set OUT.ADSL has 4 observations and 6 variables.
MPRINT(CHECK):   proc sql; create table n as select count(*) from sdtm.ex, out.adsl; quit;
NOTE: Table WORK.N created, with 1 rows and 1 columns.
NOTE: The SAS System used:
      real time           0.52 seconds
"""


TRACE = r"""7 execve("/usr/bin/Rscript", ["Rscript", "adsl.R"], 0x7ffd /* 9 vars */) = 0
7 openat(AT_FDCWD</study>, "sdtm/d\303\251.csv", O_RDONLY) = 3</study/sdtm/d\303\251.csv>
7 clone(child_stack=NULL, flags=CLONE_FS|SIGCHLD <unfinished ...>
8 chdir("qc") = 0
7 <... clone resumed>) = 8
8 mkdir("new", 0777) = 0
8 openat(AT_FDCWD</study/qc>, "a.tmp", O_WRONLY|O_CREAT|O_TRUNC, 0666) = 4</study/qc/a.tmp>
8 write(4</study/qc/a.tmp>, ""..., 80) = 80
8 mmap(NULL, 80, PROT_WRITE, MAP_SHARED, 4</study/qc/a.tmp>, 0) = 0x7f00
8 copy_file_range(3</study/x>, NULL, 4</study/qc/a.tmp>, NULL, 80, 0) = 80
8 renameat2(AT_FDCWD</study/qc>, "a.tmp", AT_FDCWD</study/qc>, "adsl.csv", 0) = 0
8 link("adsl.csv", "copy.csv") = 0
8 unlink("gone") = -1 ENOENT (No such file or directory)
"""

CSV_FILES = {
    "r.csv": '"","USUBJID","AGE","TRTSDT","DTHFL"\n'
    '"1","001",61.5,2014-01-02,NA\n"2","002",NA,NA,"Y"\n',
    "excel.csv": "\ufeffsep=;\r\nUSUBJID;AVAL;ADT;ATM\r\n"
    "1;1,5;13.01.2014;8:30\r\n2;1.234,5;02.03.2014;\r\n;;;\r\n",
    "sas.csv": "Study 1\n\nUSUBJID,AVAL,ADT,ADTM,TERM\n"
    '1,.A,02JAN2014,02JAN2014:08:30:00,"a\nb"\n2,1E-3,.,.,c\n',
    "tabs.tsv": "USUBJID\tAVAL\tADT\n1\t12%\t1/13/2014\n2\t-3\t2/3/2014\n",
}

EXPRESSIONS = (
    "SEX = 'F' and (AGE >= 65 or missing(AGE)) and not USUBJID in ('01-001', \"01-002\")",
    "if AGE < 65 then 1 else if AGE = .A then . else -AGE ** 2 / (AGE - 61) + 1e3",
    "TRTSDT - '02JAN2014'd + 1 > 0 and ADSL.TRTSDT <= TRTSDT and 18 <= AGE < 65",
    "round(AGE * 1.5, 0.1) ^= max(AGE, 2, abs(-3)) or upcase(substr(DCSREAS, 1, 4)) = 'SAID'",
)

RTF = r"""{\rtf1\ansi\ansicpg1252\uc1\deff0
{\fonttbl{\f0\fcharset0 Courier;}{\f1\fcharset128 Mincho;}}
{\*\generator Writer}{\info{\title T}}\sectd
{\header\pard\qc Table 14.1\par Page {\field{\*\fldinst PAGE}{\fldrslt 1}} of 2\par}
{\footer\pard [1] Caf\'e9 \u8805? 65\line 02JAN2024 08:30\par}
\trowd\trhdr\clvmgf\cellx3000\clmgf\cellx5000\clmrg\cellx7000
\pard\intbl\cell Treatment\cell\cell\row
\trowd\trhdr\clvmrg\cellx3000\cellx5000\cellx7000
\pard\intbl\cell Placebo\line (N=86)\cell Total\line (N=254)\cell\row
\trowd\cellx3000\cellx5000\cellx7000\pard\intbl Age (years){\super 1}\cell\cell\cell\row
\trowd\cellx3000\cellx5000\cellx7000\pard\intbl\li240 Mean (SD)\cell
75.2 (8.59)\cell\endash 1.0 (2)\cell\row
\page\trowd\cellx3000\cellx5000\cellx7000
\pard\intbl\tab {\f1\'93\'aa}\~F\cell 53 ( 61.6%)\cell <0.1\cell\row
\pard{\pict\bin3 a}b}\par\sect}"""

TYPED_RTF = r"""{\rtf1\ansi{\fonttbl{\f0 Courier;}}
                       Table 1\line
                           ---------------\line
             Placebo       Low Dose  Total\line
             (N=86)        (N=84)  (N=170)\line
------------------------------------------\line
Age (years)\line
  Mean (SD)  75.2 (8.59)   75.7 (8.29)  75\line
Male         33 (38%)      4 (5%)  37 (22%)\line
------------------------------------------\line
Run 01JAN2024    10:00\par}"""

LOGS = {
    "sas.log": """\
1                          The SAS System          08:30 Tuesday, January 2, 2024
NOTE: SAS (r) Proprietary Software 9.4 (TS1M7)
1          libname adam "/study/adam";
NOTE: Libref ADAM was successfully assigned as follows:
      Engine:        V9
      Physical Name: /study/adam
2          %include "/study/macros/derive.sas";
3         +data adam.adsl; merge sdtm.dm ex; by usubjid; run;
MPRINT(DERIVE):   set adam.adae;
NOTE: Variable AGEU is uninitialized.
NOTE: MERGE statement has more than one data set with repeats of BY values.
WARNING: Multiple lengths were specified for the variable RACE by input data set(s). This can
         cause truncation of data.
\f2                          The SAS System          08:30 Tuesday, January 2, 2024
ERROR 22-322: Syntax error, expecting one of the following: a name, ;.
NOTE: There were 254 observations read from the data set SDTM.DM.
NOTE: The data set ADAM.ADSL has 0 observations and 48 variables.
NOTE: The SAS System used:
      real time           0.52 seconds
""",
    "plain.Rout": """\
> adsl <- merge(dm,
+   ex)
Warning messages:
1: In as.numeric(x) : NAs introduced by coercion
2: In log(-1) : NaNs produced
Error in mutate(adsl) : object 'AGE' not found
Calls: derive -> mutate
Execution halted
""",
    "logrx.log": "".join(
        f"{'-' * 80}\n-{title:^78}-\n{'-' * 80}\n{text}\n"
        for title, text in {
            "logrx Metadata": "This log was generated using logrx 0.3.1",
            "Errors and Warnings": "Errors:\n\tobject not found\n\nWarnings:\n\tNaNs produced",
            "Log Output File": "Log name: adsl.log",
        }.items()
    ),
}

SETTINGS = """\
[study]
data = 'production'
against = "qc"
ignore = ["old*"]

[read]
encoding = "utf-8"
na = ["NULL"]
header_row = 1
paths."qc/*.csv" = { delimiter = ",", date_order = "dmy" }

[check]
adamig = 1.1
fail_on = "error"
structures = { ADVS = ["BDS"] }

[[rules]]
id = "AGE18"
dataset = "ADSL"
fails_when = "AGE < 18"

[compare]
keys = { ADSL = ["USUBJID"] }
tolerance = { AVAL = 0.001 }

[logs]
allow = ["uninitialized"]

[[tables]]
rtf = "t14.rtf"
shell = "demographics"

[budget]
max_steps = 10
max_seconds = 60.5

[model]
url = "http://127.0.0.1:8080/v1"

[serve]
port = 8000
"""

QUESTIONS = (
    "What is the mean age by treatment in the safety population?",
    "How many subjects over 65 had a serious adverse event, and which 3 terms are commonest?",
    "Show the top 5 rows of adlb where AVAL > 10.5 and PARAMCD = 'ALT'",
    "Compare adsl with QC. What does ABLFL mean?",
    "ADSL 有多少名女性受试者？",
)

MCP_MESSAGES = (
    '{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": '
    '{"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a"}}}',
    '{"jsonrpc": "2.0", "id": "b", "method": "tools/list", "params": {"_meta": {}}}',
    '{"jsonrpc": "2.0", "id": 3, "method": "tools/call", "params": '
    '{"name": "count", "arguments": {"dataset": "adsl"}}}',
)

MODEL_REPLIES = (
    '{"tool": "count", "args": {"dataset": "adsl"}}',
    '{"answer": "ADSL has {adsl.n_rows} rows."}',
    '{"plan": [{"id": "a", "tool": "count", "args": {"dataset": "adsl"}, "depends_on": []}]}',
)
