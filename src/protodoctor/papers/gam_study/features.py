"""The names of the study's features, and how the paper's names carry over to another source."""

import re
from collections.abc import Iterable

from protodoctor.core.errors import raise_all, unknown
from protodoctor.core.schema import Schema, Variable
from protodoctor.features.summaries import PERIODS, STATISTICS

STATISTIC_WORDS = {"min": "lowest", "max": "highest", "mean": "mean", "std": "standard deviation"}
STATISTIC_WORDS |= {"skew": "skew", "len": "number of measurements"}
# A variable's code may hold any character, so a name is read from its end.
_NAME = re.compile(rf"(.+)([+-]\d+%)({'|'.join(STATISTICS)})", re.DOTALL)


def split_name(feature: str) -> tuple[str, str, str]:
    """Return a feature's variable, period and statistic. A static value has only the first.

    >>> split_name("GCST-10%mean"), split_name("Na+ 10%+50%max"), split_name("age")
    (('GCST', '-10%', 'mean'), ('Na+ 10%', '+50%', 'max'), ('age', '', ''))
    """
    match = _NAME.fullmatch(feature)
    return (match[1], match[2], match[3]) if match else (feature, "", "")


def features_of(codes: Iterable[str]) -> list[str]:
    return [code + period + name for code in codes for period in PERIODS for name in STATISTICS]


def find_codes(schema: Schema, names: list[str]) -> list[str]:
    """Return the code of each variable that is named by its code, its name or its concept."""
    known = {variable.code: variable for variable in schema.variables}
    found = {name: known.get(name) or schema.find(name) for name in names}
    lacking = [name for name, entry in found.items() if entry is None]
    raise_all([*unknown("variable of the GAM study", lacking, known)])
    return list(dict.fromkeys(v.code for v in found.values() if isinstance(v, Variable)))


def counterparts(papers: Schema, schema: Schema) -> dict[str, str]:
    """Map each of the paper's codes to that of a source's like variable, or else to ""."""
    codes, names = {v.name: v.code for v in schema.variables}, schema.match(papers)
    # A source's map may give a variable the paper's code, to choose among its relatives.
    chosen = {v.code for v in schema.variables if v.concept and v.code != v.name}
    return {
        v.code: v.code if v.code in chosen else codes.get(names.get(v.name, ""), "")
        for v in papers.variables
    }


def describe(feature: str, schema: Schema) -> tuple[str, str]:
    """Return a feature's name in words, and its unit."""
    code, period, statistic = split_name(feature)
    if not period:
        return schema.static(feature).label, schema.static(feature).unit
    variable = next(variable for variable in schema.variables if variable.code == code)
    words = f"{variable.label}: {STATISTIC_WORDS[statistic]}"
    if period != "+100%":
        words += f" in the {'first' if period.startswith('+') else 'last'} {period[1:]} of its span"
    return words, "" if statistic in ("skew", "len") else variable.unit
