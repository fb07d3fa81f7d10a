"""Chart invented stays the way CareVue and MetaVision do, quirks included."""

from itertools import product
from typing import Any

import numpy as np
import polars as pl

from protodoctor.core.schema import Variable
from protodoctor.sources.simulator.patients import after

# From the variable's unit to the one that an item is charted in.
_CHARTED_IN = {223761: (1.8, 32.0), 223835: (100.0, 0.0), 920: (1 / 2.54, 0), 226531: (2.2046, 0)}
_LAB_SHARE = 0.085  # of unmapped rows, as in MIMIC-III
_KINDS, _LEVELS = 60, 40  # of unmapped items, and of each one's values
# An unmapped row's text is a finding and a remark, and its number has one of these units.
_FINDINGS = (
    *("Normal Sinus", "ST (Sinus Tachycardia) ", "Clear, diminished", "None", "Intact"),
    *("Dressing changed", "Moves with help", "Left forearm", "Weak but palpable"),
)
_REMARKS = ("", "", " at rest", " since the last round", " on both sides", " (see note)", " > 10 s")
_UNITS = ["cmH2O", "mmHg", "mL", "L/min", "%", "mEq/L", "sec"]


def event_tables(
    stays: pl.DataFrame,
    world: dict[str, Any],
    variables: list[Variable],
    filler: float,
    rng: np.random.Generator,
) -> dict[str, pl.DataFrame]:
    """Return the stays' rows of CHARTEVENTS and LABEVENTS, with `filler` unmapped rows an hour."""
    stays = stays.filter("charted")
    signals = {
        v.code: _signal(stays, v, world, rng) for v in variables if v.code in world["signals"]
    }
    coma = [signals[code] for code in ("GCSE", "GCSM", "GCSV")]
    total = coma[0].with_columns(item=198, number=sum(part["number"] for part in coma))
    total = total.filter(pl.lit(stays["system"].gather(total["row"]) == "carevue"))
    pieces = [
        *signals.values(),
        total.with_columns(text=pl.col("number").cast(int).cast(str)),
        *(_quirk(stays, quirk, rng) for quirk in world["quirks"]),
        _filler(stays, filler, rng),
    ]
    rows = _as_entered(pl.concat(pieces, how="diagonal_relaxed"), rng)
    owner = stays.select("subject_id", "hadm_id", "stay_id", "intime", "system")[rows["row"]]
    rows = rows.hstack(owner).with_columns(
        charttime=after(pl.col("intime"), pl.col("hours")).dt.truncate("1m")
    )
    values: dict[str, Any] = {
        "value": "text",
        "valuenum": "number",
        "valueuom": pl.col("unit").replace("", None),
    }
    is_metavision = pl.col("system") == "metavision"
    chart = rows.filter(~pl.col("lab")).select(
        "subject_id",
        "hadm_id",
        icustay_id=pl.when(~pl.col("unlinked")).then("stay_id"),
        itemid="item",
        charttime="charttime",
        storetime=pl.col("charttime") + pl.duration(minutes=pl.col("entry") % 31),
        cgid=14000 + pl.col("entry") % 7000,
        **values,
        warning=pl.when(is_metavision).then(0),
        error=pl.coalesce("error", pl.when(is_metavision).then(0)),
        resultstatus=pl.lit(None, pl.String),
        stopped=pl.when(~is_metavision).then(pl.lit("NotStopd")),
    )
    labs = rows.filter("lab").select(
        "subject_id",
        hadm_id=pl.when(~pl.col("unlinked")).then("hadm_id"),
        itemid="item",
        charttime="charttime",
        **values,
        flag=pl.lit(None, pl.String),
    )
    return {"CHARTEVENTS": chart, "LABEVENTS": labs}


def _as_entered(rows: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Put each stay's rows in order of time, and give each run of a few its own `entry` number.

    Real tables mix their items, and vary in who stored a row and when. That makes them slower to
    unpack and to parse than tidy ones.
    """
    by_stay = np.argsort(rows["row"].to_numpy(), kind="stable")
    unlinked = rng.random(rows.height) < 0.001
    order = np.lexsort([rows[name].to_numpy()[by_stay] for name in ("hours", "row")])
    clerk = rng.spawn(1)[0]
    runs = np.cumsum(clerk.random(rows.height) < 0.15)
    entry = clerk.integers(0, 100_000, rows.height + 1)[runs]
    return rows[by_stay[order]].with_columns(unlinked=unlinked[order], entry=entry)


def added_rows(
    stays: pl.DataFrame,
    variable: Variable,
    item: int,
    world: dict[str, Any],
    rng: np.random.Generator,
) -> pl.DataFrame:
    """Return the event rows of a variable that a user has added to the default ones."""
    stays, signal = stays.filter("charted"), world["added"]
    row, hours = _schedule(stays, signal["every"])
    factors = {course: own.get(variable.concept, 1) for course, own in signal["factors"].items()}
    factor = np.array([factors.get(course, 1) for course in stays["course"]])
    level = np.log(factor) * stays["severity"].to_numpy()
    low, high = variable.limits
    spread = signal["spread"] * np.log(high / max(low, high / 1000))
    level += spread * rng.standard_normal(stays.height)
    value = variable.normal * np.exp(level[row] + spread / 2 * rng.standard_normal(len(row)))
    return stays[row].select(
        "subject_id",
        "hadm_id",
        icustay_id="stay_id",
        itemid=item,
        charttime=after(pl.col("intime"), pl.lit(pl.Series(hours))).dt.truncate("1m"),
        value=pl.Series(value.clip(low, high)).round(2).cast(pl.String),
        valueuom=pl.lit(variable.unit),
    )


def _schedule(stays: pl.DataFrame, every: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the stay and hour of each round. Signals of one interval are charted together."""
    rounds = np.ceil(stays["hours"].to_numpy() / every).astype(int)
    row = np.repeat(np.arange(stays.height), rounds)
    nth = np.arange(len(row)) - np.repeat(np.cumsum(rounds) - rounds, rounds)
    return row, nth * every + 0.1 + (stays["stay_id"].to_numpy() % 8 / 10)[row]


def _signal(
    stays: pl.DataFrame, variable: Variable, world: dict[str, Any], rng: np.random.Generator
) -> pl.DataFrame:
    signal = world["signals"][variable.code]
    row, hours = _schedule(stays, signal["every"])
    measured = (rng.random(stays.height) >= signal.get("never", 0))[row]
    row, hours = row[measured], hours[measured]
    shifts = {
        name: float(c["shifts"].get(variable.code, 0)) for name, c in world["courses"].items()
    }
    shift = stays["course"].replace_strict(shifts, return_dtype=pl.Float64) * stays["severity"]
    level = signal["mean"] + signal["between"] * stays[f"level_{variable.code}"].to_numpy()
    value = level[row] + shift.to_numpy()[row] * np.minimum(0.3 + hours * 0.7 / 24, 1)
    value = np.clip(value + signal["within"] * rng.standard_normal(len(row)), *variable.limits)
    frame = pl.DataFrame({"row": row, "hours": hours, "number": value}).with_row_index("order")
    decimals, pieces = signal.get("decimals", 0), []
    for system in ("carevue", "metavision"):
        item, unit = signal.get("lab") or signal[system]
        factor, offset = _CHARTED_IN.get(item, (1, 0))
        number = (pl.col("number") * factor + offset).round(decimals)
        text = (number if decimals else number.cast(int)).cast(str)
        if variable.words:
            text = number.replace_strict(_spellings(variable, system), return_dtype=pl.String)
        own = frame.filter(pl.lit(stays["system"].gather(row) == system))
        pieces.append(own.with_columns(number=number, text=text, item=item, unit=pl.lit(unit)))
    return pl.concat(pieces).sort("order").drop("order").with_columns(lab="lab" in signal)


def _spellings(variable: Variable, system: str) -> dict[float, str]:
    """CareVue starts a coma text with its score; MetaVision writes "Seconds" in full."""
    own = {
        score: word
        for word, score in variable.words.items()
        if (word[0].isdigit() or word.endswith("secs")) == (system == "carevue")
    }
    return {float(score): word for score, word in own.items()}


def _quirk(stays: pl.DataFrame, quirk: dict[str, Any], rng: np.random.Generator) -> pl.DataFrame:
    row = np.flatnonzero(rng.random(stays.height) < quirk["share"])
    frame = pl.DataFrame({"row": row, "hours": rng.uniform(-3, 48, len(row))})
    return frame.join(pl.DataFrame({"text": quirk["text"]}), how="cross").with_columns(
        item=quirk["item"], lab=quirk.get("lab", False), error=pl.lit(quirk.get("error"), pl.Int64)
    )


def _filler(stays: pl.DataFrame, per_hour: float, rng: np.random.Generator) -> pl.DataFrame:
    """Rows of items that no protocol maps: nine in ten of the real tables."""
    row, hours = _schedule(stays, 1 / per_hour)
    lab = rng.random(len(row)) < _LAB_SHARE
    kind, level = (rng.integers(0, count, len(row)) for count in (_KINDS, _LEVELS))
    item = np.where(lab, 51100, 224000) + kind
    frame = pl.DataFrame({"row": row, "hours": np.floor(hours), "item": item, "lab": lab})
    return frame.hstack(_filler_values()[kind * _LEVELS + level])


def _filler_values() -> pl.DataFrame:
    """Return the text, number and unit of each kind of unmapped row at each of its levels."""
    values = []
    for kind, level in product(range(_KINDS), range(_LEVELS)):
        if kind % 2:
            text = _FINDINGS[level % len(_FINDINGS)] + _REMARKS[kind % len(_REMARKS)]
            values.append({"text": text, "number": None, "unit": None})
        else:
            number = (kind + 7 * level) / 10 ** (kind % 3)
            unit = _UNITS[kind % len(_UNITS)]
            values.append({"text": f"{number:g}", "number": number, "unit": unit})
    return pl.DataFrame(values)
