"""A study small enough that every expected figure can be counted by eye."""

import pytest

from clinic import Config, build_agent, build_registry

FILES = {
    "adsl": """\
USUBJID,TRT01P,TRT01PN,TRT01A,AGE,SEX,RACE,SAFFL,COHORT,TRTSDT,EMAIL
S1,Placebo,0,Placebo,60,F,WHITE,Y,A,2024-01-10,one@example.org
S2,Placebo,0,Placebo,70,M,ASIAN,Y,B,2024-02-29,two@example.org
S3,Placebo,0,Placebo,,F,,y,A,2024-03-01,three@example.org
S4,Drug,1,Drug,50,F,WHITE,Y,B,2024-03-31,four@example.org
S5,Drug,1,Drug,81,M,WHITE,Y,B,2024-04-01,five@example.org
S6,Drug,1,Drug,64,M,ASIAN,N,A,,six@example.org
""",
    "adae": """\
USUBJID,TRTA,AEDECOD,AESER,AETOXGR
S1,Placebo,HEADACHE,N,1
S1,Placebo,HEADACHE,N,2
S1,Placebo,NAUSEA,N,3
S4,Drug,HEADACHE,Y,4
S5,Drug,RASH (MILD),N,1
""",
    "adlb": """\
USUBJID,PARAMCD,PARAM,AVISIT,AVAL
S1,ALT,Alanine Aminotransferase (U/L),Week 1,10
S1,ALT,Alanine Aminotransferase (U/L),Week 2,20
S2,ALT,Alanine Aminotransferase (U/L),Week 1,60
S1,K,Potassium (mmol/L),Week 1,4.5
""",
}


@pytest.fixture
def data(tmp_path):
    folder = tmp_path / "study" / "adam"
    folder.mkdir(parents=True)
    for name, text in FILES.items():
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
    return folder


@pytest.fixture
def config(tmp_path):
    return Config().override("study", out=tmp_path / "out")


@pytest.fixture
def tools(data, config):
    return build_registry(data, config)


@pytest.fixture
def facts(tools):
    """The facts of one call, by key."""

    def call(tool, **args):
        result = tools.call(tool, args)
        assert result.ok, result.error
        return {fact.key: fact.value for fact in result.facts}

    return call


@pytest.fixture
def ask(data, config):
    return build_agent(data, config).run
