"""Charted cells as numbers: `36,6`, `<0.01`, `120/80`, `98.6 F` or `Obeys commands`."""

import re
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from protodoctor.core.concepts import load_concepts
from protodoctor.sources.files.cells import as_numbers
from protodoctor.sources.tables.names import Meaning, is_unit_of
from protodoctor.sources.tables.pieces import encoded

# A result beyond the assay's range counts as that bound.
_BOUND = r"(?i:[<>]=?|[≤≥=]|less than|greater than)?"
_NUMBER = r"[-+−]?[.,]?[0-9](?:[0-9.,]|[ '\u2019][0-9]{3}\b)*(?:[eE][-+]?[0-9]+)?"
_NUMBER_AND_REST = rf"^\s*{_BOUND}\s*(?<number>{_NUMBER})\s*(?<rest>.*?)\s*$"
_DECIMAL = r"^[-+]?(0?[{0}][0-9]+|[0-9]+[{0}]([0-9]{{1,2}}|[0-9]{{4,}}))$"  # it groups no thousands
OUTNUMBERS = 10  # times as many different numbers make a decimal mark the usual one
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_DIASTOLIC = re.compile(r"/\s*([0-9]+(?:[.,][0-9]+)?)\s*(?:\([0-9]+\))?\s*(?:mm ?Hg)?")
_FLAG = re.compile(r"\(?(?:[*!↑↓]+|HH?|LL?|high|low)\)?")  # a laboratory's mark on a result
ROUNDING = 0.01  # 1.7 µmol/L of bilirubin is this near to the lower limit, 0.1 mg/dL
SINGLE_PRECISION = 7  # digits


@dataclass(frozen=True)
class Channel:
    """The values that one name gives to one variable, in one unit."""

    name: str
    meaning: Meaning
    unit_cell: str | None = None

    @cached_property
    def unit(self) -> str | None:
        """The unit that the row states, or else the one that dataset.yaml or the name does."""
        if self.unit_cell and is_unit_of(self.meaning.concept, self.unit_cell):
            return self.unit_cell
        return self.meaning.unit

    @property
    def has_unknown_unit(self) -> bool:
        return bool(self.unit_cell) and not self.unit

    @property
    def has_foreign_unit(self) -> bool:
        """Whether the rows state the unit of another quantity, as a count is to a percentage."""
        concept, unit = self.meaning.concept, self.unit_cell
        if not unit or not concept.unit or is_unit_of(concept, unit):
            return False
        return any(is_unit_of(other, unit) for other in load_concepts().values())

    @cached_property
    def change(self) -> tuple[float, float]:
        """The factor and the offset that lead to the variable's unit."""
        return self.meaning.concept.conversion(self.unit) if self.unit else (1.0, 0.0)

    def converted(self, value: pl.Expr) -> pl.Expr:
        """Return values in the variable's unit. Rounding does not carry one over a limit."""
        if self.change == (1, 0):
            return value if self.unit else self.meaning.concept.convert(value)
        value = self.meaning.concept.convert(value, self.unit)
        limited = value.clip(*self.meaning.variable.limits)
        is_near = (value - limited).abs() <= ROUNDING * limited.abs()
        return pl.when(is_near).then(limited).otherwise(value)

    def read_odd(self, text: str, number: float | None, rest: str | None) -> float | None:
        """Read a cell that is more than a number: `rest` is what follows its `number`."""
        concept, words = self.meaning.concept, self.meaning.words
        if number is None or not rest:
            return words.get(text.strip().casefold())
        pair = _DIASTOLIC.fullmatch(rest)
        if pair and concept.name.startswith(("systolic_pressure", "diastolic_pressure")):
            return number if concept.name[0] == "s" else float(pair[1].replace(",", "."))
        if self.meaning.is_half_of_pair:
            return None
        if is_unit_of(concept, rest):
            factor, offset = concept.conversion(rest)
            return (number * factor + offset - self.change[1]) / self.change[0]
        is_named_score = words.get(rest.strip("-=:.() ").casefold()) == number
        return number if is_named_score or _FLAG.fullmatch(rest) else None


class NumberReader:
    """Reads one file's cells, piece by piece. Earlier pieces help to tell its decimal mark."""

    def __init__(self, file: object) -> None:
        self.file = file
        self._is_workbook = str(file).lower().endswith(WORKBOOKS)
        self._examples = pl.Series(dtype=pl.String)

    def split(self, spellings: pl.Series) -> pl.DataFrame:
        """Return, for distinct texts, the number that each begins with and the rest."""
        digits, rest = spellings.clone(), spellings.clear(len(spellings))
        odd = spellings.cast(pl.Float64, strict=False).is_null().arg_true()
        if len(odd):
            parts = spellings[odd].str.normalize("NFKC").str.extract_groups(_NUMBER_AND_REST)
            digits.scatter(odd, parts.struct["number"])
            rest.scatter(odd, parts.struct["rest"].replace("", None))
        digits = self._with_usual_mark(digits)
        numbers = as_numbers(pl.concat([digits, self._examples]), self.file).head(len(digits))
        if self._examples.is_empty():
            self._examples = digits.filter(digits.str.contains(r"^[0-9]+[.,][0-9]{1,2}$")).head(20)
        return pl.DataFrame({"cell": spellings, "number": numbers, "rest": rest})

    def _with_usual_mark(self, digits: pl.Series) -> pl.Series:
        """Mend the few cells that were typed with the other decimal mark.

        They would cast doubt on every number like 7.352. In a workbook the usual mark is always
        the point, with which its true numbers are handed over.
        """
        if not all(digits.str.contains(mark, literal=True).any() for mark in ",."):
            return digits
        commas, points = (
            digits.str.contains(_DECIMAL.format(mark)).fill_null(False) for mark in ",."
        )
        if self._is_workbook or points.sum() > OUTNUMBERS * commas.sum():
            return digits.str.replace(",", ".", literal=True).zip_with(commas, digits)
        if commas.sum() > OUTNUMBERS * points.sum():
            return digits.str.replace(".", ",", literal=True).zip_with(points, digits)
        return digits

    def read(self, cells: pl.Series, channel: pl.Series, channels: list[Channel]) -> pl.Series:
        """Return each cell's value in its channel's unit. `channel` points into `channels`."""
        if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
            values = as_numbers(cells, self.file)
            if cells.dtype == pl.Float32:  # or else 0.21 would lie below a limit of 0.21
                values = values.round_sig_figs(SINGLE_PRECISION)
            return _without_halves(values, channel, channels)
        return self._read_text(cells, channel, channels)

    def _read_text(
        self, cells: pl.Series, channel: pl.Series, channels: list[Channel]
    ) -> pl.Series:
        spellings, codes = encoded(cells)
        spelled = self.split(spellings)
        plain = spelled["number"].set(spelled["rest"].is_not_null(), None)
        values = _without_halves(plain.gather(codes), channel, channels)
        at = (values.is_null() & codes.is_not_null()).arg_true()
        if at.is_empty():
            return values
        rows = pl.DataFrame({"channel": channel[at], "code": codes[at]})
        odd = rows.unique()
        read = [
            channels[position].read_odd(*parts)
            for position, parts in zip(
                odd["channel"], spelled[odd["code"]].iter_rows(), strict=True
            )
        ]
        odd = odd.with_columns(value=pl.Series(read, dtype=pl.Float64))
        found = rows.join(odd, on=["channel", "code"], how="left", maintain_order="left")
        return values.scatter(at, found["value"])


def _without_halves(values: pl.Series, channel: pl.Series, channels: list[Channel]) -> pl.Series:
    """Where two pressures are expected, nobody knows which a single number is."""
    is_half = pl.Series([own.meaning.is_half_of_pair for own in channels], dtype=pl.Boolean)
    return values.set(is_half.gather(channel), None) if is_half.any() else values
