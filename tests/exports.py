"""A hospital's export in a folder, read as `source=tables` reads it."""

from types import SimpleNamespace

import polars as pl

from protodoctor.core.files import read_json
from protodoctor.sources.catalog import Protocol, load_source
from protodoctor.sources.contract import read_source

STAYS = """Encounter,MRN,ICU in,ICU out,Age,Sex,Disposition
ENC-1,007,2024-02-13 08:00,2024-02-16 08:00,71,F,Expired
ENC-2,7,2024-03-01 22:30,2024-03-04 10:30,> 89,Male,Home
"""
EVENTS = """Encounter,Taken,Name,Result
ENC-1,2024-02-13 09:00,Pulse,80
ENC-2,2024-03-02 00:00,Pulse,110
"""
DATASET = """title: Medical ICU
stays:
  file: encounters.csv
  stay_id: Encounter
  subject_id: MRN
  admitted: ICU in
  discharged: ICU out
  age: Age
  sex: Sex
outcomes:
  mortality: {column: Disposition, positive: [Expired], negative: [Home, Rehab]}
events:
  - {file: flowsheet.csv, stay_id: Encounter, time: Taken, variable: Name, value: Result}
"""


def write_export(folder, stays=STAYS, events=EVENTS, dataset=DATASET):
    folder.mkdir(exist_ok=True)
    files = {"encounters.csv": stays, "flowsheet.csv": events, "dataset.yaml": dataset}
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def read_folder(data, out, source="tables", hours=48, dataset=None, added=(), protocol=None):
    """Run the rule read_source in this process, and return all that it wrote."""
    out.mkdir(exist_ok=True)
    described = load_source(source, str(data), dataset and str(dataset))
    names = ("source.json", "stays.parquet", "events.parquet", "protocol.json", "counts.json")
    facts, stays, events, description, counts = paths = [out / name for name in names]
    read_source(described, data, hours, "hash", *paths, protocol, dataset, list(added))
    protocol = Protocol.read(description)
    return SimpleNamespace(
        source=described,
        stays=pl.read_parquet(stays),
        events=pl.read_parquet(events),
        protocol=protocol,
        schema=protocol.description,
        alerts=" ".join(protocol.alerts),
        **read_json(counts),
        **read_json(facts),
    )


def read_export(folder, hours=48, **files):
    return read_folder(write_export(folder / "export", **files), folder / "work", hours=hours)


def values_of(read, name):
    """Return (stay, hours, value) for each measurement of a variable, named by any of its names."""
    rows = read.events.filter(variable=read.schema.find(name).name)
    return rows.select("stay_id", pl.col("hours", "value").round(4)).rows()
