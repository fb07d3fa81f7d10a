"""Give a model the stays of another source, matched by concept, and say how the two differ."""

from typing import Any

import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.core.schema import Schema, Static, Variable
from protodoctor.features.cohort import Cohort
from protodoctor.features.events import static_values
from protodoctor.features.hourly import HourlyCohort
from protodoctor.models.card import Card
from protodoctor.models.support import Spread, Support
from protodoctor.sources.cleaning import INSTANT

OFTEN = 3  # times as many or as few values a stay
SHARE_APART = 0.25
FEWEST_STAYS = 10  # from which a median is compared
LACKING = "lacking"
COLUMNS: dict[str, Any] = dict.fromkeys(
    ["variable", "label", "unit", "read_from", "differences"], pl.String
)
for _side in ("training", "here"):
    COLUMNS |= {f"stays_{_side}": pl.Int64, f"measured_{_side}": pl.Int64}
    COLUMNS |= {f"values_{_side}": pl.Float64, f"median_{_side}": pl.Float64}


def matched_events(cohort: Cohort, schema: Schema) -> pl.DataFrame:
    """Return a cohort's events under the names and in the form of another schema, uncleaned."""
    theirs, names = cohort.schema, schema.match(cohort.schema)
    if not any(isinstance(schema.find(name), Variable) for name in names.values()):
        raise InputError(
            "The data have none of the variables that the model reads. Map their names to "
            f"concepts under `variables`; the model reads {', '.join(schema.names)}."
        )
    frames = []
    for (name,), rows in cohort.events.group_by("variable", maintain_order=True):
        if name in names:
            source, target = theirs.find(name), schema.find(names[name])
            assert source and target
            if isinstance(target, Static) and isinstance(source, Variable):
                rows = _on_admission(rows, cohort.identity.task.hourly)
            variable = pl.lit(target.name, pl.Enum(schema.names))
            frames.append(rows.with_columns(variable=variable, value=_value(source, target)))
    return pl.concat(frames).drop_nulls("value").sort(INSTANT)


def _on_admission(rows: pl.DataFrame, is_hourly: bool) -> pl.DataFrame:
    """Take a series' first value as a static one, if the first prediction could know it."""
    first = rows.unique("stay_id", keep="first", maintain_order=True)
    return (first.filter(pl.col("hours") <= 1) if is_hourly else first).with_columns(hours=0.0)


def _value(source: Variable | Static, target: Variable | Static) -> pl.Expr:
    """A variable with levels holds positions among them, and any other holds scores."""
    value = pl.col("value")
    theirs, ours = (getattr(entry, "levels", {}) for entry in (source, target))
    if list(theirs) == list(ours):
        return value
    if theirs:
        value = value.replace_strict({float(k): float(s) for k, s in enumerate(theirs.values())})
    if ours:
        scores = list(ours.values())
        positions = {float(score): float(scores.index(score)) for score in scores}
        value = value.round().replace_strict(positions, default=None)
    return value


def as_model_reads(cohort: Cohort, cleaned: pl.DataFrame, card: Card) -> Cohort:
    """Return every sample of a cohort, with the `cleaned` events in place of its own."""
    schema = card.description
    statics = static_values(cleaned, cohort.stays["stay_id"], schema)
    stays = statics.with_columns(cohort.stays["subject_id"])
    if card.hours:
        matched = Cohort(schema, card.hours, stays)
        matched.samples, matched.identity = cohort.samples, card
    else:
        matched = HourlyCohort(schema, stays, cohort.samples, card)
    matched.events = cleaned
    return matched


def compare_variables(card: Card, theirs: Schema, here: Support, readable: Schema) -> pl.DataFrame:
    """Return a row for each of a model's inputs: how it was measured in training, and here."""
    names, training, rows = readable.match(theirs), card.support, []
    for name in card.description.names:
        ours = card.description.find(name)
        sources = [entry for own in names if names[own] == name and (entry := theirs.find(own))]
        assert ours
        row: dict[str, Any] = {
            "variable": name,
            "label": ours.label,
            "unit": ours.unit,
            "read_from": ", ".join(source.name for source in sources),
            "differences": "; ".join(_differences(ours, sources, training, here)),
        }
        for side, support in {"training": training, "here": here}.items():
            spread = support.spreads.get(name) if support else None
            if support:
                row |= {
                    f"stays_{side}": support.stays,
                    f"measured_{side}": spread.stays if spread else 0,
                }
            if spread and _is_number(ours):
                row |= {f"values_{side}": spread.values, f"median_{side}": spread.median}
        rows.append(row)
    return pl.DataFrame(rows, COLUMNS)


def _is_number(entry: Variable | Static) -> bool:
    return not (entry.levels if isinstance(entry, Variable) else entry.categories)


def _differences(
    ours: Variable | Static,
    sources: list[Variable | Static],
    training: Support | None,
    here: Support,
) -> list[str]:
    now = here.spreads.get(ours.name)
    if now is None:
        return [LACKING]
    found = [f"{s.label.lower()} stands in" for s in sources if s.concept != ours.concept]
    then: Spread | None = training.spreads.get(ours.name) if training else None
    if training is None:
        return found
    if then is None:
        return [*found, "never measured in training"]
    gap = now.stays / here.stays - then.stays / training.stays
    if abs(gap) > SHARE_APART:
        found.append(f"measured in far {'more' if gap > 0 else 'fewer'} stays")
    if min(now.stays, then.stays) < FEWEST_STAYS:
        return found
    if not 1 / OFTEN <= now.values / then.values <= OFTEN:
        found.append(f"measured far {'more' if now.values > then.values else 'less'} often")
    if _is_number(ours) and not then.middle[0] <= now.median <= then.middle[1]:
        found.append(f"{'higher' if now.median > then.median else 'lower'} values")
    return found
