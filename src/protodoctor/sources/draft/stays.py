"""Guess which table lists the stays, what its columns hold, and which are outcomes."""

import re

import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.sources.draft.lines import guess, listed, text, with_unit
from protodoctor.sources.draft.samples import Sample, words_of
from protodoctor.sources.draft.variables import likely_unit
from protodoctor.sources.tables.categories import NO, YES, as_words, read_category
from protodoctor.sources.tables.census import ENOUGH_PATIENTS
from protodoctor.sources.tables.description import Category, VariableEntry
from protodoctor.sources.tables.names import meanings_of

USUAL_STAY = 48  # hours
STAY = r"stay|encounter|\benc\b|visit|case|fall|episode|admission ?(id|n)|\bcsn\b|record ?id"
PATIENT = r"\bmrn\b|subject|person|patient|pid\b|\bpat\b"
DEATH = r"death|died|dead|mort|expire|decease|verstorben|\btod|dod\b"
SURVIVAL = r"surviv|alive|überleb"
ENDS = r"\bout\b|outtime|disch|\bend|exit|entlass|\bende\b|sortie"
LENGTH = r"\blos\b|iculos|length|duration|dauer"
DEAD = r"expired|died|dead|death|deceased|verstorben|gestorben|tod|exitus|décédée?|overleden"
ALIVE = r"alive|survived|home|rehab|discharged|transferred|ward|lebend|entlassen|verlegt"
BY_NAME = "from the column's name"
QUANTITIES = {
    "age": r"\b(age|alter|âge|edad|leeftijd)\b|(admission|anchor)age",
    "height": "height|größe|groesse|taille",
    "weight": "weight|gewicht|poids",
}
CATEGORIES = {
    "sex": r"\bsex|gender|geschlecht|geslacht",
    "ethnicity": r"ethnic|\brace\b",
    "care_unit": r"unit ?type|care ?unit|^unit$|^ward$|^station$",
    "icu_type": r"unit ?type|icu ?type",
    "site": r"\bsite\b|hospital ?(id|name)?$|cent(er|re)\b|facility|standort",
}


def find_stay_table(samples: list[Sample]) -> tuple[Sample, str] | None:
    """Return the table that looks most like a row a stay, and its column of ids."""
    roles = [*QUANTITIES.values(), *CATEGORIES.values(), DEATH, ENDS, LENGTH, PATIENT]
    found = []
    for sample in samples:
        candidates = [
            *sample.named(STAY),
            *sample.named(r"id\b|\bn[or]\b", "^row"),
            *sample.named(PATIENT),
        ]
        for column in candidates or sample.rows.columns[:1]:
            ids = sample.ids(column).drop_nulls()
            if (
                ids.n_unique() > 0.9 * sample.rows.height
                or ids.n_unique() == sample.rows.n_unique()
            ):
                likeness = sum(bool(sample.named(role)) for role in roles)
                likeness += 3 * bool(re.search("stay|encounter", sample.file.lower()))
                found.append((likeness, sample, column))
                break
    return max(found, key=lambda entry: entry[0])[1:] if found else None


def patient_column(stays: Sample, stay_id: str) -> str | None:
    """Of several ids, the patient's has the fewest values."""
    counts = {column: stays.ids(column).n_unique() for column in stays.named(PATIENT, "name")}
    ids = [column for column, count in counts.items() if 4 * count > stays.rows.height]
    others = [column for column in ids if column != stay_id and not stays.holds_dates(column)]
    return min(others or ids, key=counts.__getitem__, default=None)


def stay_lines(stays: Sample, stay_id: str) -> list[str]:
    patient = patient_column(stays, stay_id)
    lines = [
        guess(f"file: {text(stays.file)}", "it has a row a stay"),
        guess(f"stay_id: {text(stay_id)}", "each row has another value"),
        guess(f"subject_id: {text(patient)}", BY_NAME)
        if patient
        else "# subject_id:  # FILL IN: the patient's id, which keeps a split by patient",
        *_time_lines(stays),
    ]
    for key, pattern in QUANTITIES.items():
        lines += [_quantity_line(stays, key, name) for name in stays.named(pattern, ENDS)[:1]]
    for key, pattern in CATEGORIES.items():
        lines += [_category_line(stays, key, name) for name in stays.named(pattern, DEATH)[:1]]
    return ["stays:", *(f"  {line}" for line in lines)]


def _time_lines(stays: Sample) -> list[str]:
    dated = [column for column in stays.named("") if stays.holds_dates(column)]
    patterns = {"born": r"birth|\bdob\b|geb", "died": DEATH, "discharged": ENDS, "admitted": ""}
    keys: dict[str, str] = {}
    for column in dated:
        key = next(key for key, pattern in patterns.items() if re.search(pattern, words_of(column)))
        is_hospitals = key == "discharged" and "hosp" in words_of(column)
        keys.setdefault("left_hospital" if is_hospitals else key, column)
    if stays.named(QUANTITIES["age"]) or "admitted" not in keys:
        keys.pop("born", None)
    lines = [guess(f"{key}: {text(column)}", "it holds dates") for key, column in keys.items()]
    offsets = [c for c in stays.named(f"{LENGTH}|({ENDS}).*offset") if len(stays.numbers(c))]
    for column in offsets:
        key = "left_hospital" if "hosp" in words_of(column) else "length"
        if key not in keys and (key, "discharged" in keys) != ("length", True):
            keys[key] = column
            unit, reason = stays.time_unit(column, USUAL_STAY)
            if key == "length" or "offset" in words_of(column):
                lines.append(guess(f"{key}: {with_unit(column, unit)}", reason))
    if not keys.keys() & {"discharged", "length"}:
        lines.append("# discharged:  # FILL IN, or every stay counts as lasting the whole window")
    return lines


def _quantity_line(stays: Sample, key: str, column: str) -> str:
    if key == "age":
        return guess(f"age: {text(column)}", "in years")
    [meaning] = meanings_of(column, VariableEntry(concept=key))
    cells = stays.rows[column]
    unit, reason = likely_unit(meaning, cells, pl.int_range(len(cells), eager=True))
    return guess(f"{key}: {with_unit(column, unit) if unit else text(column)}", reason)


def _category_line(stays: Sample, key: str, column: str) -> str:
    if key == "sex":
        try:
            read_category(stays.rows[column], key, Category(column=column), stays.file)
        except InputError:
            blanks = f"{{column: {text(column)}, values: {{female: [], male: []}}}}"
            return f"# sex: {blanks}  # FILL IN: among {listed(_common(stays.rows[column]))}"
    return guess(f"{key}: {text(column)}", BY_NAME)


def outcome_lines(stays: Sample) -> list[str]:
    """Only a death is guessed, and marked. Other columns of 0 and 1 are offered as comments."""
    lines: dict[str, str] = {}
    others = []
    few = [column for column in stays.rows.columns if 1 < stays.rows[column].n_unique() <= 30]
    for column in sorted(few, key=lambda column: stays.rows[column].n_unique()):
        words, name = as_words(stays.rows[column]).drop_nulls(), words_of(column)
        is_flag = words.n_unique() == 2 and words.is_in(YES + NO).all()
        spellings = _common(stays.rows[column])
        dead = [word for word in spellings if re.search(rf"\b({DEAD})\b", word.lower())]
        if is_flag and re.search(SURVIVAL, name):
            dead = sorted(set(words) & set(NO))
            spellings = sorted(set(words))
        if is_flag and not dead and re.search(DEATH, name):
            entry = text(column)
        elif dead:
            alive = [word for word in spellings if word not in dead and not _is_unknown(word)]
            lists = f"positive: {listed(dead)}" + (f", negative: {listed(alive)}" if alive else "")
            entry = f"{{column: {text(column)}, {lists}}}"
        else:
            if is_flag and not re.search(CATEGORIES["sex"], name):
                others.append(f"  # {text(name.replace(' ', '_'))}: {text(column)}")
            continue
        key = "icu_mortality" if re.search("icu|unit", name) else "mortality"
        place = "the ICU" if key == "icu_mortality" else "hospital"
        reason = f"check that this is death in {place}; a value that is not listed is unknown"
        lines.setdefault(key, guess(f"  {key}: {entry}", reason))
    if "mortality" not in lines:
        others.insert(0, "  # mortality: {column: , positive: [], negative: []}  # FILL IN")
    return ["outcomes:", *sorted(lines.values(), reverse=True), *others]


def _common(cells: pl.Series) -> list[str]:
    """Return the values that ten stays share, or that are everyday words for an outcome."""
    counts = cells.cast(pl.String).drop_nulls().value_counts(name="\0").sort(cells.name)
    return [
        word
        for word, count in counts.iter_rows()
        if count >= ENOUGH_PATIENTS or re.fullmatch(f"{DEAD}|{ALIVE}", word.lower())
    ]


def _is_unknown(word: str) -> bool:
    return as_words(pl.Series([word])).fill_null("?").str.contains(r"^(\?|unk|unbek)").item()
