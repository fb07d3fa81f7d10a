"""Columns of words: outcomes, sex, ethnicity, the kind of unit and the part of a split."""

from collections.abc import Mapping, Sequence

import polars as pl

from protodoctor.core.errors import InputError, raise_all, unknown
from protodoctor.sources.files.cells import is_blank
from protodoctor.sources.tables.description import Category, Outcome

YES, NO = (
    ["1", "true", "t", "yes", "y", "ja", "wahr"],
    ["0", "false", "f", "no", "n", "nein", "falsch"],
)
# Each category's own name counts too.
USUAL_WORDS = {
    "sex": {
        "female": ["f", "w", "v", "woman", "weiblich", "femme", "féminin", "vrouw", "mujer"],
        "male": ["m", "man", "männlich", "maennlich", "homme", "masculin", "hombre"],
        "other": ["o", "x", "d", "divers", "diverse", "non-binary", "nonbinary", "intersex"],
        "unknown": ["u", "?", "-", "unk", "unbekannt", "not recorded", "not specified"],
    },
    "ethnicity": {
        "Asian": [],
        "Black": ["african american", "black or african american", "black/african american"],
        "Hispanic": ["latino", "hispanic or latino", "hispanic/latino"],
        "White": ["caucasian"],
        "other or unknown": [],
    },
    "icu_type": {
        "coronary": ["ccu", "cardiac icu", "coronary care unit"],
        "cardiac surgery": ["csru", "csicu", "cticu", "cvicu", "cardiac surgery recovery unit"],
        "medical": ["micu", "medical icu"],
        "surgical": ["sicu", "tsicu", "surgical icu"],
        "unknown": [],
    },
    "split": {
        "train": ["training"],
        "val": ["validation", "valid", "tuning"],
        "test": ["held_out", "holdout"],
    },
}
# The share of cells with words that we do not know, from which a column is refused.
MOST_UNREAD = {"sex": 0.2, "split": 0.0}


def as_words(cells: pl.Series) -> pl.Series:
    """Return text in lower case with single spaces, whole numbers without `.0`, and gaps as null.

    >>> as_words(pl.Series([" Nursing  Home", "1.0", "NA"])).to_list()
    ['nursing home', '1', None]
    """
    text = cells.cast(pl.String).str.normalize("NFKC").str.to_lowercase().str.strip_chars()
    text = text.str.replace_all(r"\s+", " ").str.replace(r"^(-?[0-9]+)[.,]0+$", "$1")
    return text.set(is_blank(text), None)


def read_outcome(cells: pl.Series, name: str, outcome: Outcome, file: object) -> pl.Series:
    """Return 1, 0 or null. Where only one list is given, every other value is of the other kind."""
    words = as_words(cells)
    is_plain = outcome.positive is None and outcome.negative is None
    positive, negative = (YES, NO) if is_plain else (outcome.positive, outcome.negative)
    is_positive, is_negative = _among(words, positive or []), _among(words, negative or [])
    if (is_positive & is_negative).any():
        raise InputError(f"The outcome {name} lists one value as both positive and negative.")
    if positive is None:
        is_positive = words.is_not_null() & ~is_negative
    if negative is None:
        is_negative = words.is_not_null() & ~is_positive
    unread = words.filter(~is_positive & ~is_negative).drop_nulls()
    has_other_codes = unread.str.contains(r"^[2-8]$|[.,][0-9]").any()
    if is_plain and (has_other_codes or 2 * len(unread) > words.count()):
        raise InputError(
            f"Column {outcome.column} of {file} is not 0 or 1, nor yes or no. Say which values "
            f"mean {name}: {{column: {outcome.column}, positive: [...], negative: [...]}}."
        )
    label = pl.when(is_positive).then(1).when(is_negative).then(0).cast(pl.Int8)
    return pl.select(label.alias(name)).to_series()


def read_category(cells: pl.Series, name: str, category: Category, file: object) -> pl.Series:
    """Return each cell's category by name, or null."""
    usual = USUAL_WORDS[name]
    raise_all([*unknown(f"category of {name} in dataset.yaml,", category.values, usual)])
    own_names = {kind: [kind, *words] for kind, words in usual.items()}
    meanings = _by_word(own_names) | _by_word(category.values)
    words = as_words(cells)
    kinds = words.replace_strict(meanings, default=None, return_dtype=pl.String)
    if words.count() - kinds.count() > MOST_UNREAD.get(name, 1) * words.count():
        lists = ", ".join(f"{kind}: [...]" for kind in list(usual)[: 3 if name == "split" else 2])
        raise InputError(
            f"Column {category.column} of {file} has codes or words whose meaning is not plain. "
            f"Give it in dataset.yaml: {name}: {{column: {category.column}, values: {{{lists}}}}}."
        )
    return kinds.alias(name)


def _among(words: pl.Series, listed: Sequence[str]) -> pl.Series:
    """An empty text in a list stands for a blank cell."""
    wanted = as_words(pl.Series(listed, dtype=pl.String))
    return words.is_in(wanted.implode(), nulls_equal=True)


def _by_word(lists: Mapping[str, Sequence[str]]) -> dict[str, str]:
    return {
        word: kind
        for kind, words in lists.items()
        for word in as_words(pl.Series(words, dtype=pl.String)).drop_nulls()
    }
