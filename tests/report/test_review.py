"""The reviewer's sections, on invented results that pass for the full MIMIC-III's."""

import csv

import numpy as np
import polars as pl

from protodoctor.core.files import read_config_text, write_json
from protodoctor.evaluation.bootstrap import COLUMNS
from protodoctor.evaluation.leakage import keeps_patients_apart
from protodoctor.papers.scorecard import write_scorecard
from protodoctor.report.characteristics import characteristics
from protodoctor.report.context import ReportContext
from protodoctor.sources.catalog import load_protocol

CONTEXT = ReportContext(
    source="mimic3", title="T", credit="C", credentialed=True, preset="paper", split="official"
)


def scorecard(folder, release):
    write_json(folder / "facts.json", {"release": release})
    write_json(
        folder / "summary.json", {"mortality/None-Sens/xgboost": {"auroc": [0.9, 0.895, 0.905]}}
    )
    ours = [("benchmark", 48, "protodoctor", "", "auroc", 0.86, 0.85, 0.87)]
    pl.DataFrame(ours, COLUMNS, orient="row").write_parquet(folder / "i.parquet")
    texts = ["published/protodoctor.csv", "published/tabular.csv", "../docs/decisions.md"]
    files = [folder / name for name in ("facts.json", "i.parquet", "summary.json")]
    write_scorecard(
        CONTEXT,
        *map(read_config_text, texts),
        *files,
        [folder / "scorecard.csv"],
        folder / "s.json",
    )
    return list(csv.reader((folder / "scorecard.csv").read_text().splitlines()))[1:]


def test_the_scorecard_judges_every_published_score(tmp_path):
    rows = scorecard(tmp_path, "MIMIC-III 1.4")
    assert len(rows) == 26 + 2 * 105
    assert {(r[1], r[3], r[5]) for r in rows if r[5] != "not run"} == {
        ("protodoctor, 48 h", "0.867", "agrees"),
        ("xgboost, mortality", "0.880", "higher"),
    }


def test_the_demo_gets_no_comparison(tmp_path):
    (row,) = scorecard(tmp_path, "MIMIC-III demo")
    assert row[0].startswith("No comparison")


def test_a_small_group_is_hidden_with_the_next_and_its_label_is_kept():
    units = ["=1+1"] * 4 + ["<b>"] * 20 + ["MICU"] * 30
    stays = pl.DataFrame({"care_unit": units}).with_columns(age=60.0, sex=1, ethnicity=4)
    schema = load_protocol("mimic", "corrected").description
    table = characteristics("t", "t", stays, schema, {"All": np.ones(54, bool)}, CONTEXT)
    assert [row[1:] for row in table.rows[-3:]] == [
        ["<b>", "hidden"],
        ["=1+1", "hidden"],
        ["MICU", "30 (55.6%)"],
    ]


def test_the_audit_sees_a_patient_on_both_sides():
    stays = pl.DataFrame({"subject_id": [1, 1, 2], "split": ["train", "test", "val"]})
    assert (keeps_patients_apart(stays, "split"), keeps_patients_apart(stays[1:], "split")) == (
        False,
        True,
    )


def test_the_parts_totals_give_no_small_part_away():
    stays = pl.DataFrame({"age": [60.0] * 57}).with_columns(sex=1, ethnicity=4)
    part = np.repeat([0, 1, 2], [41, 5, 11])
    schema = load_protocol("mimic", "corrected").description
    table = characteristics("t", "t", stays, schema, {str(n): part == n for n in range(3)}, CONTEXT)
    assert table.rows[0][2:] == ["41", "hidden", "hidden"]
