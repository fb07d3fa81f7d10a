"""PhysioNet 2012, exported as a hospital would, gives the grid that its own files give."""

import zipfile
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from exports import read_folder

from protodoctor.features.extract import cut_window
from protodoctor.sources.catalog import load_protocol
from protodoctor.sources.files.archives import members

STAYS = 300
# Each name in the export, its unit, and the factor and the offset that lead to that unit.
SI = {
    "Creatinine": ("Krea", "µmol/l", 88.4, 0),
    "BUN": ("Harnstoff", "mmol/l", 0.357, 0),
    "Glucose": ("Glukose", "mmol/l", 0.0555, 0),
    "Bilirubin": ("Bili", "umol/L", 17.1, 0),
    "Albumin": ("Albumin", "g/l", 10, 0),
    "Mg": ("Magnesium", "mmol/l", 0.4114, 0),
    "PaO2": ("pO2", "kPa", 0.13332, 0),
    "PaCO2": ("pCO2", "kPa", 0.13332, 0),
    "HCT": ("Hämatokrit", "l/l", 0.01, 0),
    "FiO2": ("FiO2", "%", 100, 0),
    "Temp": ("Temp", "°F", 1.8, 32),
    "WBC": ("Leukozyten", "G/l", 1, 0),
    "MAP": ("ABPm", "mm Hg", 1, 0),
}
DATASET = """
stays: {file: Fälle.csv, stay_id: Fall, subject_id: Fall, admitted: Aufnahme}
outcomes: {mortality: {column: Status, positive: [verstorben], negative: [entlassen]}}
events: [{file: Werte.csv, time: Zeit, variable: Name, value: Wert, unit: Einheit}]
variables: {Krea: creatinine, Harnstoff: urea_nitrogen}
"""


@pytest.fixture(scope="module")
def challenge(shared, tmp_path_factory):
    """A folder with the first stays of set a, and their rows."""
    folder = tmp_path_factory.mktemp("challenge")
    files = sorted(members(shared / "physionet2012/set-a.tar.gz"))[:STAYS]
    with zipfile.ZipFile(folder / "set-a.zip", "w") as archive:
        for name, content in files:
            archive.writestr(name, content)
    outcomes = pl.read_csv(shared / "physionet2012/Outcomes-a.txt").sort("RecordID").head(STAYS)
    outcomes.write_csv(folder / "Outcomes-a.txt")
    rows = pl.concat(
        pl.read_csv(content, schema_overrides={"Value": float}).with_columns(RecordID=int(name[:6]))
        for name, content in files
    )
    return folder, outcomes, rows.filter(pl.col("Value") != -1).drop_nulls()


def export(folder, outcomes, rows):
    stays = outcomes.select(
        "RecordID",
        Fall=pl.format("F-{}", "RecordID"),
        Aufnahme=pl.lit(datetime(2021, 1, 1)) + pl.duration(minutes=pl.int_range(pl.len()) * 1777),
        Status=pl.col("In-hospital_death").replace_strict({0: "entlassen", 1: "verstorben"}),
    )
    hours, minutes = (pl.col("Time").str.split(":").list.get(k).cast(int) for k in (0, 1))

    def in_si(position, default):
        changes = {name: entry[position] for name, entry in SI.items()}
        return pl.col("Parameter").replace_strict(changes, default=default)

    factors = {name: float(entry[2]) for name, entry in SI.items()}
    factor = pl.col("Parameter").replace_strict(factors, default=1.0)
    events = rows.join(stays, on="RecordID").select(
        "Fall",
        Zeit=pl.col("Aufnahme") + pl.duration(hours=hours, minutes=minutes),
        Name=in_si(0, pl.col("Parameter")),
        Wert=(pl.col("Value") * factor + in_si(3, 0)).round(4),
        Einheit=in_si(1, None),
    )
    form = {"separator": ";", "decimal_comma": True, "datetime_format": "%d.%m.%Y %H:%M"}
    for name, table in {"Fälle.csv": stays, "Werte.csv": events}.items():
        text = table.sample(fraction=1, shuffle=True, seed=0).write_csv(**form)
        (folder / name).write_text(
            f"Export der Intensivstation\n\n{text}", "cp1252", newline="\r\n"
        )
    (folder / "dataset.yaml").write_text(DATASET, encoding="utf-8")


def test_the_grid_is_the_same(challenge, tmp_path):
    folder, outcomes, rows = challenge
    protocol = load_protocol("physionet2012", "corrected")
    original = read_folder(folder, tmp_path / "original", "physionet2012", protocol=protocol)
    export(tmp_path, outcomes, rows)
    exported = read_folder(tmp_path, tmp_path / "work")
    assert not exported.alerts
    assert exported.stays["mortality"].equals(original.stays["mortality"])

    theirs, ours = (cut_window(r.events, r.stays, r.schema, 48).grid for r in (original, exported))
    names = [exported.schema.find(v.concept).name for v in original.schema.variables]
    columns = [exported.schema.columns.index(n) for n in [*names, *(f"mask->{n}" for n in names)]]
    assert theirs.shape == (STAYS, 48, 74)
    np.testing.assert_allclose(ours[..., columns], theirs, rtol=1e-3)
