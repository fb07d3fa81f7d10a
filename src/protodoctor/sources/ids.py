"""Ids of stays and patients are opaque: they come back as they went in."""

import polars as pl

from protodoctor.core.errors import InputError

_WHOLE_NUMBER = r"^-?[0-9]+(\.0+)?$"
_ROUNDED_BY_A_SPREADSHEET = r"^[0-9][.,][0-9]+[eE]\+?[0-9]{2}$"
_LARGEST_EXACT_FLOAT = 2**53


def opaque_ids(ids: pl.Series) -> pl.Series:
    """Return Int64 if that loses nothing of any id, and else text.

    >>> opaque_ids(pl.Series(["10006.0", " 7"])).to_list()
    [10006, 7]
    >>> opaque_ids(pl.Series(["007", "7"])).to_list()
    ['007', '7']
    """
    if ids.dtype.is_signed_integer() and ids.dtype != pl.Int128:
        return ids.cast(pl.Int64)
    text = id_text(ids)
    numbers = text.cast(pl.Int64, strict=False)
    return numbers if numbers.cast(pl.String).eq_missing(text).all() else text


def id_text(ids: pl.Series) -> pl.Series:
    """Return ids as text, the form in which those of two files can be compared.

    Spaces around an id go, and so does the ".0" that a column of whole numbers gets from a
    spreadsheet or from pandas. An empty id is null.
    """
    if ids.dtype.is_float():
        ids = ids.fill_nan(None)
        if (ids.abs() >= _LARGEST_EXACT_FLOAT).any():
            raise _lost_digits(ids.name)
        if (ids == ids.floor()).all():
            ids = ids.cast(pl.Int64)
    if ids.dtype.is_integer():
        return ids.cast(pl.String)
    text = ids.cast(pl.String).str.strip_chars().replace("", None)
    spellings = text.unique()
    if spellings.str.contains(_ROUNDED_BY_A_SPREADSHEET).any():
        raise _lost_digits(ids.name)
    is_decimal = spellings.str.contains(".", literal=True).any()
    if is_decimal and spellings.str.contains(_WHOLE_NUMBER).all():
        return text.str.replace(r"\.0+$", "")
    return text


def _lost_digits(column: str) -> InputError:
    return InputError(
        f"The ids in column {column} were saved as rounded numbers, such as 1.23457E+18, so "
        "different ids may have become one. Export that column as text."
    )
