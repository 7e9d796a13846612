"""The demo study as a team would keep it: data, programs, a log, a table and settings."""

from pathlib import Path

from clinic.datasets.dataset import Dataset
from clinic.files import write_atomic
from clinic.study.demo import DemoStudy
from clinic.study.demo.sheet import write_csv
from clinic.study.demo.table import demographics_rtf

_SETTINGS = """\
# A synthetic study, written by `clinic demo`. No person's data is in it.
[study]
data = "production"
against = "qc"
acceptances = "acceptances.toml"

[[tables]]
rtf = "tables/demographics.rtf"
shell = "demographics"
"""

_PROGRAMMED = """
[logs]
paths = ["logs"]

[[pairs]]
dataset = "adae"
production = "programs/adae.py"
qc = "programs/qc_adae.py"
inputs = ["source/ae.csv"]
"""

_PRODUCTION = """\
import csv

with open("source/ae.csv", encoding="utf-8", newline="") as source:
    events = list(csv.DictReader(source))
for event in events:
    event["ADURU"] = "DAYS" if event["ADURN"] else ""
with open("production/adae.csv", "w", encoding="utf-8", newline="") as adae:
    writer = csv.DictWriter(adae, events[0], lineterminator="\\n")
    writer.writeheader()
    writer.writerows(events)
"""

_HONEST_QC = """\
from csv import reader, writer
from pathlib import Path

names, *records = reader(Path("source/ae.csv").read_text("utf-8").splitlines())
duration = names.index("ADURN")
with Path("qc/adae.csv").open("w", encoding="utf-8", newline="") as output:
    writer(output).writerows([[*names, "ADURU"]] + [[*r, r[duration] and "DAY"] for r in records])
"""

_COPYING_QC = """\
import shutil

shutil.copyfile("production/adae.csv", "qc/adae.csv")
"""

_LOG = """\
1    data adam.adtte;
2      merge adam.adsl skin;
3      by usubjid;
4      if evntdt ne . then cnsr = 0;
5    run;

NOTE: Variable evntdt is uninitialized.
NOTE: There were {n} observations read from the data set ADAM.ADSL.
NOTE: The data set ADAM.ADTTE has {n} observations and {width} variables.
NOTE: DATA statement used (Total process time):
      real time           0.02 seconds
"""


def write_folder(study: DemoStudy, folder: Path) -> None:
    """A study with faults also gets the programs behind ADAE, and a SAS log with a fault."""
    study.write(folder)
    table = demographics_rtf(study.production["adsl"], fault=bool(study.faults))
    write_atomic(folder / "tables/demographics.rtf", table)
    write_atomic(folder / "clinic.toml", _SETTINGS + (_PROGRAMMED if study.faults else ""))
    if study.faults:
        adae, adtte = study.production["adae"], study.production["adtte"]
        source = {name: list(adae.column(name)) for name in adae.names if name != "ADURU"}
        dates = [variable for variable in adae.variables if variable.name in source]
        write_csv(Dataset.from_columns("AE", source, dates), folder / "source/ae.csv")
        write_atomic(folder / "programs/adae.py", _PRODUCTION)
        write_qc_program(folder, copying=False)
        write_atomic(folder / "logs/adtte.log", _LOG.format(n=adtte.n_rows, width=len(adtte.names)))


def write_qc_program(folder: Path, copying: bool) -> None:
    write_atomic(folder / "programs/qc_adae.py", _COPYING_QC if copying else _HONEST_QC)
