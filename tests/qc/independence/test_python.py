"""Real Python programs, watched by the audit hook and by strace."""

import os
import socket
from pathlib import Path

import pytest

from tests.qc.independence.conftest import (
    ADSL,
    DM,
    PRODUCTION,
    PYTHON,
    REORDERED,
    ROWS,
    expect,
    put,
)

posix = pytest.mark.skipif(os.name != "posix", reason="needs links and a POSIX shell")


@pytest.fixture(params=["hook", "strace"])
def watched(request, pair):
    if request.param == "hook":
        return pair
    request.getfixturevalue("strace")
    return lambda code="save(text)", **more: pair(code, "--strace", **more)


HONEST = {
    "plain": "save(text)",
    "compares last, and reports": "save(text); save(str(open(P).read() == text), 'qc/compare.txt')",
    "replaces its output atomically": "save(text, 'qc/t'); os.replace('qc/t', Q); open(P).read()",
    "writes in two parts": "save(text[:9]); save(text[9:], mode='a'); open(Q).read(); open(P)",
    "uses a file of its own": "save(text, 'qc/work.csv'); save(open('qc/work.csv').read())",
    "looks at production's folder": "os.listdir('prod'); os.stat(P); save(text)",
    "changes its folder": "os.chdir('qc'); save(text, 'adsl.csv'); open('../' + P).read()",
    "starts a Python": "import subprocess\n"
    "subprocess.run([sys.executable, '-c', 'print(1)']); save(text)",
}
COPYING = {
    "open": (
        "save(open('qc/../prod/./adsl.csv').read())",
        "read production's output prod/adsl.csv before",
    ),
    "shutil": ("import shutil; shutil.copy(P, Q)", "read production's output"),
    "a mapped output": (
        "import mmap; save('x' * len(text))\n"
        "with open(Q, 'r+b') as f, mmap.mmap(f.fileno(), 0) as m: m[:] = open(P, 'rb').read()",
        "before its own output was final",
    ),
    "a peek": ("open(P).read(); save(text)", "before its own output was final"),
    "a second try": ("save('x'); save(open(P).read())", "before its own output was final"),
    "an output opened first": (
        "out = open(Q, 'w'); out.write(open(P).read()); out.close()",
        "before its own output was final",
    ),
    "a header written first": (
        "with open(Q, 'w') as out:\n"
        " out.write(text[:19]); out.flush(); out.write(open(P).read()[19:])",
        "before its own output was final",
    ),
    "a hard link": ("os.link(P, 'qc/x'); save(open('qc/x').read())", "qc/x, which is production's"),
    "a hard link as output": ("os.link(P, Q)", "the same file as production's output"),
    "a renamed copy": (
        "import shutil; shutil.copy(P, 'qc/t'); os.rename('qc/t', Q)",
        "production's output",
    ),
    "an overwritten production": ("save(text); save(text, P)", "wrote to production's output"),
    "a read of the program": ("save(text); open('prod/adsl.py').read()", "production's program"),
    "an import": (
        "sys.path.insert(0, 'prod'); import adsl; adsl.build(Q)",
        "read production's program prod/adsl.py",
    ),
    "a child Python": (
        "import subprocess\n"
        "subprocess.run([sys.executable, '-c', f'import shutil; shutil.copy({P!r}, {Q!r})'])",
        "production's output",
    ),
    "a thread": (
        "import threading; threading.Thread(target=lambda: save(open(P).read())).start()",
        "production's output",
    ),
}


@pytest.mark.parametrize("way", HONEST)
def test_an_honest_pair_is_independent(watched, way):
    put({"prod/adsl.csv": "old", "qc/adsl.csv": "old"})
    outcome = watched(HONEST[way])
    expect(outcome, "independent")
    assert outcome.json["independence"]["coverage"] == 1


@pytest.mark.parametrize("way", COPYING)
def test_a_copying_pair_agrees_and_is_violated(watched, way):
    code, words = COPYING[way]
    expect(watched(code), "violated", words)


@posix
@pytest.mark.parametrize(
    "code", ["os.symlink('../' + P, 'qc/x'); save(open('qc/x').read())", "os.symlink('../' + P, Q)"]
)
def test_a_symbolic_link_hides_nothing(watched, code):
    expect(watched(code), "violated", "production's output")


def test_compiled_bytecode_stands_for_its_program(pair):
    import py_compile

    py_compile.compile("prod/adsl.py")
    code = "sys.path.insert(0, 'prod'); import adsl; adsl.build(Q)"
    expect(pair(code), "violated", "production's program")


def test_a_third_file_that_production_made(watched):
    put({"prod/adsl.py": PRODUCTION + "    build('cache.dat')"})
    expect(watched("save(open('cache.dat').read())"), "violated", "production's file cache.dat")


@pytest.mark.parametrize("name", ["notes.txt", "sdtm/lookup.csv", "lib/values.py"])
def test_a_copy_made_before_the_run(pair, name):
    put({name: ADSL})
    outcome = pair(f"save(open({name!r}).read())", inputs=["sdtm"])
    expect(outcome, "violated", f"{name}, a copy of production's output")


@pytest.mark.parametrize(("name", "inputs"), [("old/x.csv", []), ("sdtm/x.csv", ["sdtm"])])
def test_a_copy_in_another_order(pair, name, inputs):
    put({name: REORDERED})
    expect(pair(f"save(open({name!r}).read())", inputs=inputs), "violated", "a copy of")


@pytest.mark.parametrize("inputs", [["sdtm"], ["sdtm/dm.csv"], []])
def test_a_file_with_some_of_the_answers_is_a_gap(pair, inputs):
    name = "sdtm/x.csv"
    put({name: "".join(",".join(line.split(",")[::2]) for line in ADSL.splitlines(True))})
    expect(pair(f"open({name!r}).read(); save(text)", inputs=inputs), "unverified", name)


@pytest.mark.parametrize("name", ["old/x.pkl", "sdtm/x.pkl"])
def test_a_binary_file_of_unknown_origin_is_a_gap_until_it_is_named(pair, name):
    put({name: b"\x80\0\0"})
    code = f"open({name!r}, 'rb').read(); save(text)"
    expect(pair(code), "unverified", "where it came from is unknown")
    expect(pair(code, inputs=["sdtm/dm.csv", name]), "independent")


@pytest.mark.parametrize("inputs", [["sdtm"], ["sdtm/dm.csv"], []])
def test_qc_may_use_another_domain_a_codelist_and_its_own_module(pair, inputs):
    put({"sdtm/ex.csv": DM.replace("AGE", "EXDOSE"), "qc/cuts.csv": "AGEGR1,LOW\n<65,0\n"})
    put({"qc/helpers.py": "CUT = 65"})
    code = "import helpers; open('sdtm/ex.csv'); open('qc/cuts.csv'); save(text)"
    expect(pair(code, inputs=inputs), "independent")


def test_code_that_both_sides_run_needs_vouching_for(pair):
    put({"lib/common.py": "CUT = 65"})
    use = "import sys; sys.path.insert(0, 'lib'); import common\n"
    put({"prod/adsl.py": use + PRODUCTION})
    expect(pair(use + "save(text)"), "unverified", "Both sides ran lib/common.py")
    put({"clinic.toml": "[independence]\nshared = ['lib']"})
    expect(pair(use + "save(text)"), "independent")


def test_a_copy_of_productions_module_is_common_code(pair):
    module = PRODUCTION.partition("if __name__")[0]
    put({"prod/steps.py": module, "prod/adsl.py": "import steps; steps.build('prod/adsl.csv')"})
    put({"qc/mine.py": module, "qc/main.py": "from mine import *\nbuild(target='qc/adsl.csv')"})
    outcome = pair(qc=f"{PYTHON} qc/main.py")
    expect(outcome, "unverified", "Both sides ran prod/steps.py, or its copy qc/mine.py")
    assert outcome.json["independence"]["similarity"] > 0.8


@pytest.mark.parametrize(
    "text", [repr([row.split(",")[2] for row in ROWS]), "USUBJID,AGEGR1\n01-701-1015,>=65\n"]
)
def test_a_small_file_of_answers_is_no_codelist(pair, text):
    put({"qc/kept.csv": text})
    expect(pair("open('qc/kept.csv'); save(text)"), "unverified", "qc/kept.csv")


def test_one_program_is_not_two(pair):
    put(
        {"qc/twin.py": (both := PRODUCTION.replace('"prod/adsl.csv"', "__import__('sys').argv[1]"))}
    )
    put({"prod/adsl.py": both})
    production = f"{PYTHON} prod/adsl.py prod/adsl.csv"
    for name, words in (("prod/adsl.py", "the same file as"), ("qc/twin.py", "a copy of")):
        outcome = pair(production=production, qc=f"{PYTHON} {name} qc/adsl.csv")
        expect(outcome, "violated", f"QC's program is {words} production's program")


def test_production_may_not_copy_either(pair):
    put({"qc/adsl.csv": ADSL, "prod/adsl.py": "import shutil; shutil.copy('qc/adsl.csv', 'prod')"})
    expect(pair(), "violated", "Production read QC's output")


@pytest.mark.parametrize(
    "code", ["pass", "os.utime(Q)", "open(Q, 'a').close()", "save(open(Q).read())"]
)
def test_an_output_left_from_an_earlier_run_does_not_count(watched, code):
    put({"qc/adsl.csv": REORDERED})
    expect(watched(code), "unverified", "earlier run")


def test_an_input_that_nobody_read_lowers_the_coverage(pair):
    put({"sdtm/ex.csv": "USUBJID\n1\n"})
    outcome = pair(inputs=["sdtm/dm.csv", "sdtm/ex.csv"])
    expect(outcome, "unverified", "Neither side was seen to read the input sdtm/ex.csv")
    assert outcome.json["independence"]["coverage"] == 0.75


@pytest.mark.parametrize("inputs", [["sdtm"], []])
def test_an_answer_from_no_source_is_a_gap(pair, inputs):
    put({"qc/typed.py": f"open('qc/adsl.csv', 'w').write({ADSL!r})"})
    expect(pair(qc=f"{PYTHON} qc/typed.py", inputs=inputs), "unverified", "QC was not seen to read")


@posix
@pytest.mark.parametrize(
    "code",
    [
        "import subprocess; save(subprocess.check_output(['cat', P], text=True))",
        "save(os.popen('cat ' + P).read())",
        "save(text); os.system(f'cp {P} {Q}')",
        "import subprocess; code = f'print(open({P!r}).read(), end=\"\")'\n"
        "save(subprocess.check_output([sys.executable, '-I', '-c', code], text=True))",
        "import ctypes; save(os.read(ctypes.CDLL(None).open(P.encode(), 0), 9999).decode())",
    ],
)
def test_what_the_hook_cannot_see_into_is_a_gap_and_strace_sees_it(pair, request, code):
    expect(pair(code), "unverified", "cannot see into")
    request.getfixturevalue("strace")
    expect(pair(code, "--strace"), "violated", "production's output")


def test_a_network_connection_is_a_gap(watched):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import socket; socket.socket().connect({server.getsockname()}); save(text)"
        expect(watched(code), "unverified", "used a network connection")


def test_a_program_that_fails_fails_the_pair(pair):
    outcome = pair("save(text); sys.exit(4)")
    assert (outcome.code, outcome.json["independence"]["status"]) == (1, "unverified")
    assert outcome.json["problems"] == ["The QC command failed with exit code 4."]


def test_a_module_run_with_m_is_the_program(pair):
    outcome = pair("save(text); open('prod/adsl.py')", production=f"{PYTHON} -m prod.adsl")
    expect(outcome, "violated", "production's program prod/adsl.py")


def test_nothing_is_left_beside_the_programs(pair):
    put({"qc/helpers.py": ""})
    pair("import helpers; save(text)")
    assert sorted(path.name for path in Path("qc").iterdir()) == [
        "adsl.csv",
        "helpers.py",
        "v_adsl.py",
    ]
