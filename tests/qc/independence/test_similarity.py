import re

import pytest

from clinic.qc.independence.similarity import similarity

PROGRAMS = {
    "python": (
        """import csv
rows = list(csv.DictReader(open("dm.csv")))
for row in rows:
    age = int(row["AGE"])
    row["AGEGR1"] = "<65" if age < 65 else "65-80" if age <= 80 else ">80"
""",
        """import pandas as pd
dm = pd.read_csv("dm.csv")
dm["AGEGR1"] = pd.cut(dm.AGE, [0, 64, 80, 200], labels=["<65", "65-80", ">80"])
""",
        "# It's mine\n",
    ),
    "r": (
        """rows <- read.csv("dm.csv")
age <- rows$AGE
rows$AGEGR1 <- ifelse(age < 65, "<65", ifelse(age <= 80, "65-80", ">80"))
""",
        """adsl <- read_csv("dm.csv") |>
  mutate(AGEGR1 = case_when(AGE > 80 ~ ">80", AGE >= 65 ~ "65-80", TRUE ~ "<65"))
""",
        "# It's mine\n",
    ),
    "sas": (
        """data rows; set sdtm.dm;
if age < 65 then agegr1 = '<65'; else if age <= 80 then agegr1 = '65-80'; else agegr1 = '>80';
run;
""",
        """proc sql; create table qc.adsl as select *, put(age, agegr.) as agegr1 from sdtm.dm;
quit;
""",
        "/* It's mine */\n* so it is;\n",
    ),
}


@pytest.mark.parametrize("language", PROGRAMS)
def test_new_names_comments_and_layout_do_not_disguise_a_program(language):
    original, other, comment = PROGRAMS[language]
    renamed = re.sub(r"\b(rows|row|age)\b", r"my_\1", original).replace(" = ", "=")
    assert similarity(original, comment + renamed + comment) == 1
    assert similarity(original, other) < 0.3


def test_a_program_that_is_too_short_has_no_likeness():
    assert similarity("x = 1", PROGRAMS["python"][0]) is None
