"""`protodoctor inspect`: its drafts work, mark their guesses and show no patient."""

from datetime import datetime, timedelta

import polars as pl
import pytest
import yaml
from exports import read_folder, values_of

from protodoctor.core.errors import InputError
from protodoctor.sources.draft.folder import inspect_folder

CSV = {"separator": ";", "decimal_comma": True, "datetime_format": "%d.%m.%Y %H:%M"}
ODD_NAME = 'Drain: "left" #2\n\x1b[2J'


def write_hospital(folder, count=30):
    stays = pl.DataFrame({"n": range(count)}).select(
        Encounter=pl.format("ENC-77{}", "n"),
        MRN=pl.format("0088{}", pl.col("n") // 2),
        Surname=pl.format("Quux{}", "n"),
        ICU_in=pl.lit(datetime(2023, 5, 1, 7, 19)) + pl.duration(days="n"),
        ICU_out=pl.lit(datetime(2023, 5, 4, 7, 19)) + pl.duration(days="n"),
        Sex=pl.when(pl.col("n") % 2 == 0).then(pl.lit("F")).otherwise(pl.lit("M")),
        Weight=pl.col("n") + 160.5,
        Disposition=pl.Series(["Expired", "Sent to Quux Lodge", *["Ward 5"] * (count - 2)]),
        Delirium=pl.col("n") % 3 // 2,
    )
    names = {"Pulse": 83.5, "Creatinine": 88.4, "Temp F": 98.6, ODD_NAME: 3.0}
    events = stays.select("Encounter", Taken=pl.col("ICU_in") + timedelta(hours=2))
    rare = events.head(1).with_columns(Name=pl.lit("Call Mrs Quux"), Result=1.0)
    events = events.join(pl.DataFrame({"Name": list(names), "Result": names.values()}), how="cross")
    stays.write_csv(folder / "encounters.csv", **CSV)
    events.write_csv(folder / "flowsheet_2022.csv", **CSV)
    pl.concat([rare] * 50).write_csv(folder / "flowsheet_2023.csv", **CSV)
    stays.write_csv(folder / "headless.csv", include_header=False, **CSV)


def test_a_draft_can_be_read_as_it_is(tmp_path):
    write_hospital(tmp_path)
    (tmp_path / "dataset.yaml").write_text(inspect_folder(tmp_path), encoding="utf-8")
    read = read_folder(tmp_path, tmp_path / "work")
    assert read.stays["subject_id"].n_unique() == 15
    assert read.stays["weight", "los_hours"].row(0) == pytest.approx((72.8, 72), abs=0.01)
    assert read.stays["mortality"].head(3).to_list() == [1, None, 0]
    assert values_of(read, "creatinine")[0] == ("ENC-770", 2, 1)
    assert set(read.unmapped) == {"Temp F", ODD_NAME, "Call Mrs Quux"}
    assert read.rare_names == ["Call Mrs Quux"]


def test_a_draft_marks_each_outcome_and_unit_and_shows_no_patient(tmp_path):
    write_hospital(tmp_path)
    draft = inspect_folder(tmp_path)
    for secret in ("ENC-", "0088", "Quux", "07:19", "83,5", "83.5", "\x1b"):
        assert secret not in draft
    decisive = [line for line in draft.splitlines() if "unit:" in line or "mortality:" in line]
    assert len(decisive) == 4 and all("# GUESS" in line for line in decisive)
    assert "  # Temp F: {concept: temperature, unit: °F}" in draft
    assert "  # delirium: Delirium" in draft
    assert list(yaml.safe_load(draft)["variables"]) == ["Creatinine", "Pulse"]
    offered = next(line for line in draft.splitlines() if "Drain" in line)
    assert list(yaml.safe_load(offered.replace("# ", "", 1))) == [ODD_NAME]


def test_dates_that_can_be_read_two_ways_are_left_to_the_user(tmp_path):
    write_hospital(tmp_path, count=5)
    assert "# day_first: true  # FILL IN" in inspect_folder(tmp_path)


def test_a_folder_without_a_stays_table_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("")
    with pytest.raises(InputError, match="a row for each ICU stay"):
        inspect_folder(tmp_path)


def test_the_draft_for_a_meds_folder(shared):
    stays = yaml.safe_load(inspect_folder(shared / "mimic4-demo-meds"))["stays"]
    assert stays["admitted"] == ["ICU_ADMISSION"] and stays["female"] == ["GENDER//F"]
