"""Small tables as people and spreadsheets save them."""

import gzip
import zipfile
from datetime import datetime

import polars as pl
import pytest

from protodoctor.core.errors import InputError
from protodoctor.sources.files.cells import as_numbers, as_times
from protodoctor.sources.files.loose import read_loose
from protodoctor.sources.ids import opaque_ids

COLUMNS = ["stay_id", "variable", "value"]
HEADER = "stay_id,variable,value\n"
ROWS = "007,Krea µmol,88.5\n7,Temp °C,36.6\n#12345678901234567890,Na,140\n"
TEXT = HEADER + ROWS
EXPECTED = [
    ("007", "Krea µmol", 88.5),
    ("7", "Temp °C", 36.6),
    ("#12345678901234567890", "Na", 140),
]
GERMAN = TEXT.replace(",", ";").replace(".", ",")
FORMS = {
    "plain": TEXT.encode(),
    "semicolons and decimal commas": GERMAN.encode(),
    "tabs": TEXT.replace(",", "\t").encode(),
    "pipes": TEXT.replace(",", "|").encode(),
    "byte-order mark": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "Windows-1252": GERMAN.encode("cp1252"),
    "Excel's Unicode text": TEXT.replace(",", "\t").encode("utf-16"),
    "mixed line ends": (HEADER + ROWS.replace("\n", "\r\n")).encode(),
    "title": f"Export of the ICU, 2024\n\n{GERMAN}".encode(),
    "padded title": f"Export,,\n,,\n{TEXT},,\n".encode(),
    "sep line": f"sep=;\n{GERMAN}".encode(),
    "spaces": f"Stay ID, Variable, VALUE\n{ROWS.replace(',', ', ')}  \n".encode(),
    "quoted decimal commas": TEXT.replace("88.5", '"88,5"').replace("36.6", '"36,6"').encode(),
}


def rows(path):
    table = read_loose(path, COLUMNS, only=True)
    return table.with_columns(as_numbers(table["value"], path)).rows()


def write_workbook(path, table):
    """Write the least that an xlsx file needs."""

    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    sheet = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in table)
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="a" Type="{}" Target="{}"/></Relationships>'.format
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("_rels/.rels", link(f"{kind}/officeDocument", "xl/workbook.xml"))
        book.writestr(
            "xl/workbook.xml",
            f'<workbook xmlns:r="{kind}"><sheets><sheet name="A" r:id="a"/></sheets></workbook>',
        )
        book.writestr("xl/_rels/workbook.xml.rels", link(f"{kind}/worksheet", "worksheets/1.xml"))
        book.writestr(
            "xl/worksheets/1.xml", f"<worksheet><sheetData>{sheet}</sheetData></worksheet>"
        )


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_csv_gives_the_same_rows(tmp_path, form):
    path = tmp_path / "it's [1]*.csv"
    path.write_bytes(FORMS[form])
    assert rows(path) == EXPECTED


def test_gzip_parquet_and_xlsx_give_the_same_rows(tmp_path):
    (tmp_path / "a.CSV.GZ").write_bytes(gzip.compress(GERMAN.encode()))
    pl.DataFrame(EXPECTED, COLUMNS, orient="row").write_parquet(tmp_path / "a.parquet")
    write_workbook(tmp_path / "a.xlsx", [["Export"], COLUMNS, *EXPECTED])
    assert [rows(path) for path in tmp_path.iterdir()] == [EXPECTED] * 3


def test_without_names_the_header_is_the_first_full_row(tmp_path):
    (tmp_path / "a.csv").write_bytes(FORMS["padded title"])
    assert read_loose(tmp_path / "a.csv").columns == COLUMNS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TEXT + "8,HR\n" + ROWS, "more or fewer fields"),
        (TEXT + "8,Temp,36,6\n" * 9, "more or fewer fields"),
        (TEXT.replace("value", "result"), "no column value"),
        (TEXT.replace("\n", ",value\n"), "two columns named value"),
        ("", "is empty"),
        (HEADER + '7,Platelets,"1,250"\n', "over a thousand"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        rows(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,250", "0,5"], [1.25, 0.5]),
        (["1,250", "0.5", "1,250,000.5"], [1250, 0.5, 1250000.5]),
        (["1.250,5", "2.000"], [1250.5, 2000]),
        (["1.250", "NA"], [1.25, None]),
        (["1 250", "−2", "inf", "1,2,3"], [1250, -2, None, None]),
    ],
)
def test_numbers(cells, numbers):
    assert as_numbers(pl.Series(cells), "a.csv").to_list() == numbers


@pytest.mark.parametrize(
    "cell",
    [
        "2024-02-13 14:05",
        "2024-02-13T15:05:00+01:00",
        "2024/02/13 14:05:00",
        "13.02.2024 14:05",
        "13/2/24 14:05:00",
        "2/13/2024 2:05 PM",
        "13-Feb-2024 14:05",
        "February 13, 2024, 2:05 PM",
    ],
)
def test_times(cell):
    times = as_times(pl.Series([cell, "NA"]), "a.csv")
    assert times.to_list() == [datetime(2024, 2, 13, 14, 5), None]


def test_an_ambiguous_or_unreadable_date_is_refused():
    with pytest.raises(InputError, match="day or the month"):
        as_times(pl.Series(["01/02/2024"]), "a.csv")
    assert as_times(pl.Series(["01/02/2024"]), "a.csv", day_first=True)[0].month == 2
    with pytest.raises(InputError, match="row 3"):
        as_times(pl.Series(["13/02/2024", "14/02/2024", "02/15/2024"]), "a.csv")


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (["10006.0", "7"], [10006, 7]),
        ([10006.0, None], [10006, None]),
        (["007", "7"], ["007", "7"]),
        (["ENC-0071", "1.0"], ["ENC-0071", "1.0"]),
        (
            ["1234567890123456789", "1234567890123456788"],
            [1234567890123456789, 1234567890123456788],
        ),
        (["9934567890123456789", "1"], ["9934567890123456789", "1"]),
    ],
)
def test_ids_come_back_as_given(given, kept):
    assert opaque_ids(pl.Series(given)).to_list() == kept


@pytest.mark.parametrize("rounded", ["1.23457E+18", 1.23457e18])
def test_ids_that_have_lost_digits_are_refused(rounded):
    with pytest.raises(InputError, match="as text"):
        opaque_ids(pl.Series([rounded]))
