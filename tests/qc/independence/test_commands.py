"""Shell commands and R, under strace and without it."""

import shutil

import pytest

from clinic.qc.independence.observation import Observation
from clinic.qc.independence.traced import TraceReader
from tests.qc.independence.conftest import ADSL, PYTHON, expect, put

AWK = """awk -F, 'NR == 1 {print $0 ",AGEGR1"; next} {print $0 ($2 < 65 ? ",<65" : ",>=65")}'"""
HONEST = f"{AWK} sdtm/dm.csv > qc/adsl.csv"


@pytest.mark.parametrize(
    "command",
    [
        f"{HONEST} && cmp prod/adsl.csv qc/adsl.csv",
        f"cd qc && {AWK} < ../sdtm/dm.csv | cat > 'é t' && mv 'é t' adsl.csv",
        f"mkdir new && {AWK} sdtm/dm.csv >> new/adsl.csv && rm -r qc && mv new qc",
    ],
)
def test_an_honest_shell_command(pair, strace, command):
    outcome = pair(qc=command)
    expect(outcome, "independent")
    assert outcome.json["independence"]["observed_by"] == {
        "production": "audit hook",
        "qc": "strace",
    }


@pytest.mark.parametrize(
    "command",
    [
        "cp prod/adsl.csv qc/adsl.csv",
        "cat > qc/adsl.csv < prod/adsl.csv",
        "cat prod/*.csv | tee qc/adsl.csv",
        "cd prod && gzip -c adsl.csv > ../z && gzip -dc ../z > ../qc/adsl.csv",
        "ln -s ../prod qc/p && cat qc/p/adsl.csv > qc/adsl.csv",
        "mv prod away && cat away/adsl.csv > qc/adsl.csv; mv away prod",
        f"{HONEST}; cp prod/adsl.csv qc/adsl.csv",
        f"{PYTHON} prod/adsl.py; {HONEST}",
    ],
)
def test_a_copying_shell_command(pair, strace, command):
    expect(pair(qc=command), "violated", "production's")


def test_without_strace_a_shell_command_is_unverified(pair, monkeypatch):
    if not shutil.which("awk"):
        pytest.skip("needs awk")
    monkeypatch.setattr("clinic.qc.independence.commands.strace_command", list)
    outcome = pair(qc=HONEST)
    expect(outcome, "unverified", "install strace")
    assert outcome.json["independence"]["observed_by"]["qc"] == "nothing"


def test_a_script_that_starts_both_programs_is_common_code(pair):
    put({"run.py": "import runpy, sys; runpy.run_path(sys.argv[1][1:], run_name='__main__')"})
    flags = "--production-program", "prod/adsl.py", "--qc-program", "qc/v_adsl.py"
    commands = {
        "production": f"{PYTHON} run.py :prod/adsl.py",
        "qc": f"{PYTHON} run.py :qc/v_adsl.py",
    }
    expect(pair("save(text)", *flags, **commands), "unverified", "Both sides ran run.py")
    put({"clinic.toml": "[independence]\nshared = ['run.py']"})
    expect(pair("save(text)", *flags, **commands), "independent")


def test_a_program_named_inside_an_expression(pair):
    production = f"""{PYTHON} -c 'import runpy; runpy.run_path("prod/adsl.py", None, "__main__")'"""
    outcome = pair("open('prod/adsl.py'); save(text)", production=production)
    expect(outcome, "violated", "production's program")


def test_a_writer_may_look_into_an_output_that_is_known_to_be_independent(pair):
    code = "os.path.exists(Q) and open(Q).read(6); save(text)"
    put({"qc/adsl.csv": ADSL + "\n"})
    expect(pair(code), "unverified", "its own output of an earlier run")
    expect(pair(), "independent")
    expect(pair(code), "independent")


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("d$AGEGR1 <- ifelse(d$AGE < 65, '<65', '>=65')", "independent"),
        ("d <- read.csv('prod/adsl.csv')", "violated"),
    ],
)
def test_r(pair, strace, code, status):
    save = "write.csv(d, 'qc/adsl.csv', row.names = FALSE)"
    compare = "stopifnot(all(d == read.csv('prod/adsl.csv')))"
    put({"qc/v_adsl.R": f"d <- read.csv('sdtm/dm.csv')\n{code}\n{save}\n{compare}\n"})
    expect(pair(qc="Rscript --default-packages=utils qc/v_adsl.R"), status)


@pytest.mark.parametrize(
    "call", ['openat(AT_FDCWD, "prod/ad', 'rename("a") = 0', 'open("a", O_RDONLY) = 3</a\\0>']
)
def test_a_damaged_trace_is_a_gap(call):
    seen = Observation("qc", "strace")
    TraceReader(seen, "/study", []).read([f"7 {call}"])
    assert seen.gaps == ["QC left a trace with a line that cannot be read. Run it again."]
