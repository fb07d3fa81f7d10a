"""Small invented MIMIC-III tables, and the extraction run on them in this process."""

import csv
from datetime import datetime, timedelta

import polars as pl

from protodoctor.cohorts.splits import Split
from protodoctor.cohorts.tasks import Identity, load_tasks
from protodoctor.core.files import read_json
from protodoctor.core.origin import Origin
from protodoctor.features.extract import extract_cohort
from protodoctor.features.hourly import open_cohort
from protodoctor.sources.catalog import load_items, load_protocol, load_source
from protodoctor.sources.mimic.scan import scan_events
from protodoctor.sources.mimic.stays import read_stays
from protodoctor.sources.mimic.values import clean_events

START = datetime(2150, 6, 1, 12)
HEART_RATE, ANCHOR = 211, 3603  # every stay gets one respiratory rate, unless it is `silent`
SECOND = 1 / 3600
HEADERS = {
    "PATIENTS": "SUBJECT_ID GENDER DOB DOD",
    "ADMISSIONS": "SUBJECT_ID HADM_ID ADMITTIME DISCHTIME DEATHTIME ETHNICITY",
    "ICUSTAYS": "SUBJECT_ID HADM_ID ICUSTAY_ID FIRST_CAREUNIT LAST_CAREUNIT "
    "FIRST_WARDID LAST_WARDID INTIME LOS",
    "CHARTEVENTS": "HADM_ID ICUSTAY_ID ITEMID CHARTTIME VALUE VALUENUM VALUEUOM ERROR",
    "LABEVENTS": "HADM_ID ITEMID CHARTTIME VALUE VALUEUOM",
}


def at(hours):
    return None if hours is None else START + timedelta(seconds=round(hours * 3600))


class Hospital:
    """Stay n belongs to admission 100 + n and patient 1000 + n, unless it is told otherwise."""

    def __init__(self, folder):
        self.folder, self.data = folder, folder / "data"
        self.rows = {name: [] for name in HEADERS}

    def stay(
        self, number, hours=72, age=60, dod=None, death=None, admission=None, patient=None,
        ward=1, unit="MICU", sex="F", ethnicity="WHITE", silent=False,
    ):  # fmt: skip
        admission, patient = admission or 100 + number, patient or 1000 + number
        if patient not in [row[0] for row in self.rows["PATIENTS"]]:
            self.rows["PATIENTS"].append([patient, sex, at(-age * 365 * 24), at(dod)])
        if admission not in [row[1] for row in self.rows["ADMISSIONS"]]:
            self.rows["ADMISSIONS"].append(
                [patient, admission, at(-12), at(204), at(death), ethnicity]
            )
        days = None if hours is None else hours / 24
        self.rows["ICUSTAYS"].append(
            [patient, admission, number, "MICU", unit, 1, ward, START, days]
        )
        if not silent:
            self.chart(ANCHOR, "16", 0.5, stay=number, admission=admission)
        return self

    def chart(self, item, value, hours=1, unit=None, error=None, stay=1, admission=101):
        self.rows["CHARTEVENTS"].append([admission, stay, item, at(hours), value, 999, unit, error])
        return self

    def lab(self, item, value, hours=1, admission=101):
        self.rows["LABEVENTS"].append([admission, item, at(hours), value, None])
        return self

    def write(self):
        self.data.mkdir(exist_ok=True)
        for name, rows in self.rows.items():
            with (self.data / f"{name}.csv").open("w", newline="") as file:
                csv.writer(file, lineterminator="\n").writerows([HEADERS[name].split(), *rows])
        return self.data

    def extract(self, protocol="benchmark", **options):
        return extract(self.write(), self.folder / protocol, protocol, **options)

    def values(self, variable, protocol="benchmark"):
        """Return stay 1's values of a variable, as events.parquet has them."""
        events = self.extract(protocol).file_events([1]).filter(variable=variable)["value"]
        return events.to_list() if "coma" in variable else events.cast(pl.Float64).to_list()

    def ids(self, protocol="benchmark"):
        return self.extract(protocol).stays["stay_id"].to_list()


def read(data, out, protocol="benchmark", hours=48, source="mimic3", lists=(), added=()):
    """Run the source's jobs, and return its stays, events and protocol.json."""
    out.mkdir(exist_ok=True)
    entry, rules = load_source(source, None, None, *added), load_protocol("mimic", protocol, *added)
    stays = {name: out / f"{name}_stays.parquet" for name in entry.protocols}
    statics, items = rules.description.statics, load_items(source, *added)
    read_stays(data, entry, statics, list(lists), list(stays.values()), out / "source.json")
    rows = [out / f"{name}.parquet" for name in entry.event_tables]
    scanned = [path.with_suffix(".json") for path in rows]
    for path, tally in zip(rows, scanned, strict=True):
        scan_events(data, entry, path.stem, items, hours, stays["corrected"], path, tally)
    events, description = out / "all_events.parquet", out / "protocol.json"
    clean_events(rows, scanned, stays[protocol], rules, events, description, out / "counts.json")
    return stays[protocol], events, description


def extract(
    data, out, protocol="benchmark", hours=48, source="mimic3", lists=(), added=(),
    task="mortality", where=None,
):  # fmt: skip
    inputs = read(data, out, protocol, hours and max(hours, 48), source, lists, added)
    files = (
        "stays.parquet",
        "events.parquet",
        "labels.parquet",
        "hourly.npy",
        "columns.json",
        "cohort.json",
    )
    split = Split(method="official" if lists else "hash", seed=0)
    origin = Origin(source=source, title=source, credit="", credentialed=False, split=split.method)
    task = load_tasks()[task] if isinstance(task, str) else task
    identity = Identity(origin=origin, protocol=protocol, task=task, where=where, hours=hours)
    outputs = (out / name for name in files)
    extract_cohort(*inputs, out / "source.json", identity, split, list(lists), *outputs)
    return open_cohort(out)


def counts(cohort, name):
    return read_json(cohort.folder / f"{name}.json")


def column(cohort, name, stay=0):
    return cohort.grid[stay, :, cohort.schema.columns.index(name)].tolist()
