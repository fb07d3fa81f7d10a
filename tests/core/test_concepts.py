"""The dictionary of concepts, and how schemas find and match their variables."""

from collections import Counter

import polars as pl
import pytest

from protodoctor.core.concepts import concept_named, find_concept, load_concepts, plain_name
from protodoctor.core.errors import InputError
from protodoctor.core.files import read_json
from protodoctor.core.schema import Schema, Variable, with_concepts
from protodoctor.sources.catalog import load_protocol

MIMIC = load_protocol("mimic", "corrected").description
CHALLENGE = load_protocol("physionet2012", "corrected").description


def schema_of(*variables):
    return Schema(variables=list(variables), statics=[], apply_limits=True)


def test_no_spelling_means_two_concepts():
    spellings = Counter(
        spelling
        for concept in load_concepts().values()
        for spelling in {plain_name(name) for name in (concept.name, concept.label, *concept.names)}
    )
    assert [spelling for spelling, count in spellings.items() if count > 1] == []


@pytest.mark.parametrize("concept", [c for c in load_concepts().values() if not c.once])
def test_a_concepts_ranges_nest(concept):
    low, high = concept.limits
    for value in (concept.normal, *concept.healthy):
        assert value is None or low <= value <= high
    assert {*concept.kinds, *concept.sum_of} <= load_concepts().keys()


@pytest.mark.parametrize(
    ("concept", "value", "unit", "expected"),
    [
        ("temperature", 98.6, "°F", 37),
        ("temperature", 104, "deg f", 40),
        ("temperature", 37, "ºC", 37),
        ("creatinine", 88.4, "µmol/L", 1),
        ("creatinine", 88.4, "μmol/l", 1),
        ("creatinine", 88.4, "umol / L", 1),
        ("urea_nitrogen", 7.14, "mmol/L", 20),
        ("glucose", 5.55, "mmol/l", 100),
        ("bilirubin", 17.1, "umol/L", 1),
        ("pao2", 13.33, "kPa", 100),
        ("albumin", 35, "g/L", 3.5),
        ("platelets", 150, "×10⁹/L", 150),
        ("white_cells", 7500, "/mm³", 7.5),
        ("weight", 220.46, "lbs", 100),
        ("height", 70, "inches", 177.8),
        ("haematocrit", 0.42, "L/L", 42),
        ("fio2", 40, "percent", 0.4),
        ("fio2", 40, None, 0.4),
        ("fio2", 1, None, 1),
    ],
)
def test_conversions_give_the_textbook_values(concept, value, unit, expected):
    converted = pl.select(concept_named(concept).convert(pl.lit(float(value)), unit)).item()
    assert converted == pytest.approx(expected, rel=1e-3)


def test_an_unknown_unit_or_concept_is_refused_with_the_choices():
    with pytest.raises(InputError, match="µmol/L"):
        concept_named("creatinine").conversion("kPa")
    with pytest.raises(InputError, match="'lactate'"):
        concept_named("laktate")


@pytest.mark.parametrize(
    ("name", "in_mimic", "in_challenge"),
    [
        ("heart_rate", "Heart Rate", "HR"),
        (" hr ", "Heart Rate", "HR"),
        ("Coma scale, total", "Glascow coma scale total", "GCS"),
        ("MAP", "Mean blood pressure", "MAP"),
        ("NIMAP", "Mean blood pressure", "NIMAP"),
        ("mean_pressure", "Mean blood pressure", "NIMAP"),
        ("SpO2", "Oxygen saturation", "SaO2"),
        ("height", "Height", "height"),
        ("Gender", "sex", "sex"),
    ],
)
def test_a_schema_finds_any_name_of_a_concept(name, in_mimic, in_challenge):
    assert (MIMIC.find(name).name, CHALLENGE.find(name).name) == (in_mimic, in_challenge)


def test_a_schema_finds_nothing_that_it_lacks():
    assert (MIMIC.find("lactate"), MIMIC.find("Drain")) == (None, None)
    assert schema_of(Variable.of("mean_pressure_cuff")).find("mean_pressure_line") is None


def test_line_and_cuff_pressures_match_the_one_pressure():
    names = MIMIC.match(CHALLENGE)
    assert names["MAP"] == names["NIMAP"] == "Mean blood pressure"
    assert CHALLENGE.match(MIMIC)["Mean blood pressure"] == "NIMAP"
    assert CHALLENGE.match(CHALLENGE) == {name: name for name in CHALLENGE.names}


def test_a_relative_does_not_stand_in_beside_the_very_concept():
    both = schema_of(Variable.of("oxygen_saturation"), Variable.of("arterial_saturation"))
    assert CHALLENGE.match(both) == {"arterial_saturation": "SaO2"}


def test_own_variables_match_by_name_and_unit():
    def drain(unit):
        return schema_of(Variable(name="Drain", unit=unit, normal=0, limits=(0, 5000)))

    assert drain("mL").match(drain("mL")) == {"Drain": "Drain"}
    assert drain("mL").match(drain("L")) == {}


def test_every_eicu_column_is_a_concept(shared):
    columns = pl.read_parquet_schema(shared / "eicu-demo/hourly.parquet")
    assert [name for name in columns if not find_concept(name)] == ["stay_id", "time"]


def test_a_schema_without_concepts_gets_them():
    bare = [v.model_copy(update={"concept": None, "organ": None}) for v in CHALLENGE.variables]
    assert with_concepts(schema_of(*bare)).variables == CHALLENGE.variables


def test_a_stored_schema_gets_concepts_and_keeps_its_cleaning(shared):
    stored = Schema(**read_json(shared / "format-1/corrected/lr/model.json")["description"])
    described = with_concepts(stored)
    assert [v.concept for v in described.variables] == [v.concept for v in MIMIC.variables]
    assert [v.limits for v in described.variables] == [v.limits for v in stored.variables]
    assert len(described.parts(described.find("GCS"))) == 3
