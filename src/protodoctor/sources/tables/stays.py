"""The stays table: ids, static values, and the facts from which tasks make labels."""

from dataclasses import dataclass, field

import polars as pl

from protodoctor.core.concepts import concept_named
from protodoctor.core.errors import InputError
from protodoctor.core.schema import Static
from protodoctor.sources.cleaning import drop_rows
from protodoctor.sources.ids import id_text, opaque_ids
from protodoctor.sources.tables.categories import read_category, read_outcome
from protodoctor.sources.tables.description import Dataset, Quantity, StayTable
from protodoctor.sources.tables.times import Calendar, Moments, check_readable, count_unread
from protodoctor.sources.tables.values import NumberReader

HOURS_A_YEAR = 365.25 * 24
LONGEST_STAY = 2 * HOURS_A_YEAR  # a later end is a slip, or stands for none
AGE_LIMITS = (0, 120)
STANDARD_OUTCOMES = ("mortality", "icu_mortality", "readmission")
TAKEN_NAMES = {
    *StayTable.model_fields,
    *("death_hours", "los_hours", "sepsis_hours", "first_hour", "last_hour", "hours", "label"),
    *("eligible", "where", "present", "labelled", "official", "charting_system"),
}


@dataclass
class Stays:
    table: pl.DataFrame  # as sources/contract.py describes it, sorted by id
    admitted: Moments | None
    tally: dict[str, int]
    cells: pl.DataFrame = field(default_factory=pl.DataFrame)  # the same rows as they were written
    alerts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def usual_length(self) -> float:
        """The median hours of a stay, or 0 if that is unknown."""
        if "los_hours" not in self.table:
            return 0
        return self.table.select(pl.col("los_hours").median()).item() or 0


def outcome_facts(dataset: Dataset) -> dict[str, str]:
    """Return, by the name of each outcome, the name of the fact that it becomes."""
    facts = {}
    for name in dataset.outcomes:
        plain = name.lower().replace("-", "_").replace(" ", "_")
        if (
            plain in TAKEN_NAMES
            or plain.startswith("keep_")
            or not plain.replace("_", "").isalnum()
        ):
            raise InputError(
                f"dataset.yaml cannot name an outcome '{name}'. Choose another name, made of "
                "letters, digits, - and _."
            )
        facts[name] = plain if plain in STANDARD_OUTCOMES else name
    return facts


def facts_of(dataset: Dataset) -> list[str]:
    """Return the facts that `read_stays` gives, without reading any file."""
    stays, facts = dataset.stays, list(outcome_facts(dataset).values())
    has_length = bool(stays.discharged or stays.length)
    has_hospital_deaths = stays.died or (stays.left_hospital and "mortality" in facts)
    if has_hospital_deaths or (has_length and "icu_mortality" in facts):
        facts.append("death_hours")
    if has_length:
        facts += ["los_hours", "icu_mortality"] if has_hospital_deaths else ["los_hours"]
    return list(dict.fromkeys(facts))


def statics_of(stays: StayTable) -> list[Static]:
    """Return the static values apart from height and weight, which may also be events."""
    named = [name for name in ("ethnicity", "icu_type") if getattr(stays, name)]
    return [*map(Static.of, [*named, "sex"]), Static.of("age", limits=AGE_LIMITS)]


def read_stays(cells: pl.DataFrame, dataset: Dataset, calendar: Calendar, file: object) -> Stays:
    described = dataset.stays
    cells, tally = _one_row_a_stay(cells.select(dataset.stay_columns), described, file)
    admitted, hours = _read_times(cells, described, calendar, file)
    columns = {
        "stay_id": cells[described.stay_id],
        "subject_id": cells[described.subject_id or described.stay_id],
        "age": pl.repeat(None, cells.height, dtype=pl.Float64, eager=True),
    }
    if described.age:
        columns["age"] = read_ages(cells[described.age.column], described.age, file)
    if described.born:
        columns["age"] = -hours["born"] / HOURS_A_YEAR
    for name in ("sex", "ethnicity", "icu_type", "split"):
        if category := getattr(described, name):
            columns[name] = read_category(cells[category.column], name, category, file)
    for name in ("site", "care_unit"):
        if place := getattr(described, name):
            columns[name] = id_text(cells[place.column])
    for name, fact in outcome_facts(dataset).items():
        outcome = dataset.outcomes[name]
        columns[fact] = read_outcome(cells[outcome.column], name, outcome, file)
    stays = Stays(_coded(pl.DataFrame(columns), described), admitted, tally, cells)
    _add_lengths_and_deaths(stays, hours, facts_of(dataset), file)
    _review(stays, dataset, file)
    return stays


def read_ages(cells: pl.Series, age: Quantity, file: object) -> pl.Series:
    """Return years. `> 89` and `90+` are 90, and a range such as `60-69` is its middle.

    >>> read_ages(pl.Series(["> 89", "90+", "60-69", "71,5"]), Quantity(column="Age"), "").to_list()
    [90.0, 90.0, 64.5, 71.5]
    """
    cells = cells.cast(pl.String)
    spelled = NumberReader(file).split(cells.drop_nulls().unique())
    number, text = pl.col("number"), pl.col("cell")
    upper = pl.col("rest").str.extract(r"^[-–]\s*([0-9]+)").cast(pl.Float64)
    is_above = text.str.contains(r"^\s*>\s*[0-9]")
    years = pl.when(is_above).then(number + 1).otherwise((number + upper.fill_null(number)) / 2)
    is_other_unit = pl.col("rest").str.contains(r"(?i)^(m|w|d|t)").fill_null(False)
    years = pl.when(~is_other_unit).then(concept_named("age").convert(years, age.unit))
    return cells.replace_strict(spelled["cell"], spelled.select(years).to_series(), default=None)


def _one_row_a_stay(
    cells: pl.DataFrame, described: StayTable, file: object
) -> tuple[pl.DataFrame, dict[str, int]]:
    stay, patient = described.stay_id, described.subject_id or described.stay_id
    cells = cells.with_columns(opaque_ids(cells[name]) for name in {stay, patient})
    reasons = {
        "no stay id": cells[stay].is_null(),
        "no patient id": cells[patient].is_null(),
        "copy of another row": ~cells.select(pl.struct(pl.all()).is_first_distinct()).to_series(),
    }
    flags = pl.DataFrame(reasons).with_row_index()
    left, tally = drop_rows(flags, {reason: pl.col(reason) for reason in reasons})
    cells = cells[left["index"]]
    if cells.is_empty():
        raise InputError(f"{file} has no row with an id in {stay} and {patient}. Export it again.")
    repeated = ~cells[stay].is_first_distinct()
    if repeated.any():
        raise InputError(
            f"{file} has {repeated.sum():,} rows that repeat the {stay} of another row, with other "
            f"values; the first is row {left['index'].filter(repeated)[0] + 1} below the header. "
            "Give each ICU stay one row, and an id of its own."
        )
    # A row of totals may have made the ids text.
    cells = cells.with_columns(opaque_ids(cells[name]) for name in {stay, patient})
    return cells[cells[stay].arg_sort()], tally


def _read_times(
    cells: pl.DataFrame, described: StayTable, calendar: Calendar, file: object
) -> tuple[Moments | None, dict[str, pl.Series]]:
    """Return the times of admission, and each other time as hours since then."""
    keys = ("admitted", "discharged", "length", "died", "left_hospital", "born")
    times = {key: getattr(described, key) for key in keys if getattr(described, key)}
    day_first = calendar.order_of([cells[time.column] for time in times.values()], file)
    moments = {key: calendar.read(cells, time, file, day_first) for key, time in times.items()}
    for key, read in moments.items():
        unread = count_unread(cells[times[key].column], read)
        check_readable(unread, read.ticks.count(), read.name)
    admitted = moments.pop("admitted", None)
    if "length" in moments and moments["length"].on_calendar:
        raise InputError(f"The {moments['length'].name} holds dates. Name it as discharged.")
    hours = {
        key: read.hours_since(None if key == "length" else admitted)
        for key, read in moments.items()
    }
    for key in {"died", "left_hospital"} & moments.keys():
        if moments[key].whole_days:  # it counts from noon, but not before the unit was left
            left = hours.get("discharged", hours.get("length", 0.0))
            noon = pl.lit(hours[key] + 12)
            hours[key] = pl.select(noon.clip(lower_bound=left).fill_null(noon)).to_series()
    return admitted, hours


def _coded(table: pl.DataFrame, described: StayTable) -> pl.DataFrame:
    """Give categories their codes, and the split its name in the contract."""
    if "sex" not in table:
        table = table.with_columns(sex=pl.lit(None, pl.String))
    if "icu_type" in table and "care_unit" not in table:
        table = table.with_columns(care_unit="icu_type")
    coded = [static for static in statics_of(described) if static.categories]
    table = table.with_columns(
        pl.col(s.name).replace_strict(s.categories, default=0) for s in coded
    )
    return table.rename({"split": "official"}, strict=False)


def _add_lengths_and_deaths(
    stays: Stays, hours: dict[str, pl.Series], facts: list[str], file: object
) -> None:
    table, length = stays.table, hours.get("discharged", hours.get("length"))
    if length is not None:
        is_impossible = ~length.is_between(0, LONGEST_STAY).fill_null(True)
        if 2 * is_impossible.sum() > length.count():
            raise InputError(
                f"Most stays of {file} end before they begin, or over two years later. Check "
                "admitted, discharged, length and day_first in dataset.yaml."
            )
        if is_impossible.any():
            stays.alerts.append(
                "Some stays end before they begin, or two years later. Their length is unknown."
            )
        table = table.with_columns(los_hours=length.set(is_impossible, None))
    deaths = [pl.lit(hours["died"])] if "died" in hours else []
    if "icu_mortality" in table and "los_hours" in table:
        deaths.append(pl.when(icu_mortality=1).then("los_hours"))
    if "left_hospital" in hours and "mortality" in table:
        deaths.append(pl.when(mortality=1).then(hours["left_hospital"]))
    if deaths:
        table = table.with_columns(death_hours=pl.coalesce(deaths))
    if "icu_mortality" in facts and "icu_mortality" not in table:
        # A length of stay may be rounded to the minute.
        in_unit = pl.col("death_hours") <= pl.col("los_hours") + 1 / 60
        is_untimed = pl.col("death_hours").is_null()
        survived = is_untimed & (pl.col("mortality") == 0) if "mortality" in table else is_untimed
        table = table.with_columns(icu_mortality=pl.when(survived).then(0).otherwise(in_unit))
        table = table.cast({"icu_mortality": pl.Int8})
    stays.table = table


def _review(stays: Stays, dataset: Dataset, file: object) -> None:
    """Refuse a split that is not by patient, and say what a reader should know of the stays."""
    table = stays.table
    if "official" in table:
        parts = table.group_by("subject_id").agg(pl.col("official").n_unique())["official"]
        if (parts > 1).any():
            raise InputError(
                f"{(parts > 1).sum():,} patients of {file} have stays in several parts of the "
                "split. Put each patient in one part, or leave split out of dataset.yaml."
            )
    if not dataset.stays.subject_id:
        stays.alerts.append(
            "The stays have no subject_id, so each stay counts as another patient. One who "
            "comes back may be both trained and tested on."
        )
    ages = table["age"].drop_nulls()
    if 2 * (~ages.is_between(*AGE_LIMITS)).sum() > len(ages):
        stays.table = table.with_columns(age=pl.lit(None, pl.Float64))
        stays.alerts.append("The ages are not years, and are left out. Give their unit.")
    elif (ages < 18).any():
        stays.notes.append("Children are included, but limits and normal values are for adults.")
    if "death_hours" in table and "mortality" in table:
        untimed = table.filter(pl.col("death_hours").is_null(), mortality=1)
        if untimed.height:
            stays.notes.append(
                "Some deaths in hospital have no time, so they count as long after the ICU stay. "
                "The keys died and left_hospital in dataset.yaml give that time."
            )
