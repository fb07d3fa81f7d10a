"""The setting add_variables."""

import polars as pl
import pytest
from invented import extract

from protodoctor.core.errors import InputError
from protodoctor.core.files import read_config
from protodoctor.runner.settings import resolve_settings
from protodoctor.runner.source_plan import SourcePlan
from protodoctor.sources.catalog import load_protocol
from protodoctor.sources.simulator.simulate import simulate


def plan(**given):
    return SourcePlan(resolve_settings(given), 48)


def test_only_corrected_runs_and_any_name_of_a_concept_will_do():
    chosen = plan(add_variables="Lactate, BUN,heart_rate")
    assert (chosen.settings.protocols, chosen.added) == (
        ["corrected"],
        ["lactate", "urea_nitrogen"],
    )


def test_outputs_are_read_only_for_urine():
    assert "OUTPUTEVENTS" not in plan(add_variables="lactate").source.tables
    assert "OUTPUTEVENTS" in plan(add_variables="Urine").source.event_tables


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"add_variables": "lactate", "protocols": "benchmark,corrected"}, "protocols=corrected"),
        ({"add_variables": "laktate"}, "nearest name is 'lactate'"),
        ({"add_variables": "fibrinogen"}, "It can add: albumin"),
        ({"add_variables": "inr", "source": "physionet2012"}, "has no inr"),
    ],
)
def test_what_cannot_be_added_is_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        resolve_settings(given)


def test_mimic_offers_every_laboratory_value_of_physionet_2012():
    challenge = load_protocol("physionet2012", "corrected").description
    wanted = [v.concept for v in challenge.variables if v.concept != "ventilation"]
    mimic = load_protocol("mimic", "corrected", *wanted).description
    assert set(challenge.names) - set(mimic.match(challenge)) == {"MechVent", "icu_type"}


def test_the_simulator_charts_added_variables_and_changes_no_other(tmp_path):
    def simulated(name, *added):
        protocol = load_protocol("mimic", "corrected", *added)
        simulate(60, 0, 1, 0.5, read_config("simulation"), protocol, tmp_path / name)
        return extract(tmp_path / name, tmp_path / name / "out", "corrected", added=added).events

    plain, more = simulated("plain"), simulated("more", "lactate", "urine_output")
    is_added = pl.col("variable").is_in(["lactate", "urine_output"])
    assert more.filter(~is_added).rows() == plain.rows()
    truth = pl.read_parquet(tmp_path / "more/truth.parquet")
    medians = more.join(truth, on="stay_id").pivot(
        "course", index="variable", values="value", aggregate_function="median"
    )
    factors = dict(medians.select("variable", pl.col("shock") / pl.col("stable")).rows())
    assert (factors["lactate"], factors["urine_output"]) == pytest.approx((3, 0.4), rel=0.3)
