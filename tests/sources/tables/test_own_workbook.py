"""An export that was saved from a spreadsheet, with cells that are formatted as dates."""

import zipfile

from exports import DATASET, read_folder, values_of, write_export

RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
DATE_AND_TIME, DATE, CLOCK = 1, 2, 3
STYLES = "".join(f'<xf numFmtId="{number}"/>' for number in (0, 22, 14, 20))


def write_workbook(path, rows):
    """A cell is a text, a number, or a number and its style."""

    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        number, style = value if isinstance(value, tuple) else (value, 0)
        return f'<c s="{style}"><v>{number}</v></c>'

    def link(kind, target):
        attributes = f'Id="a" Type="{RELATION}/{kind}" Target="{target}"'
        return f"<Relationships><Relationship {attributes}/></Relationships>"

    sheet = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
    sheets = '<sheets><sheet name="A" r:id="a"/></sheets>'
    parts = {
        "_rels/.rels": link("officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook xmlns:r="{RELATION}">{sheets}</workbook>',
        "xl/_rels/workbook.xml.rels": link("worksheet", "worksheets/1.xml"),
        "xl/styles.xml": f"<styleSheet><cellXfs>{STYLES}</cellXfs></styleSheet>",
        "xl/worksheets/1.xml": f"<worksheet><sheetData>{sheet}</sheetData></worksheet>",
    }
    with zipfile.ZipFile(path, "w") as book:
        for name, content in parts.items():
            book.writestr(name, content)


def test_dates_clocks_and_numbers_of_a_workbook(tmp_path):
    dataset = DATASET.replace(".csv", ".xlsx").replace("Taken", "{column: Day, clock: At}")
    data = write_export(tmp_path / "export", dataset=dataset)
    admitted, discharged = (45335.333333333336, DATE_AND_TIME), (45337.33333333333, DATE_AND_TIME)
    stays = [
        ["ICU stays"],
        ["Encounter", "MRN", "ICU in", "ICU out", "Age", "Sex", "Disposition"],
        [123456789012, "007", admitted, discharged, 71, "F", "Expired"],
    ]
    events = [
        ["Encounter", "Day", "At", "Name", "Result"],
        [123456789012, (45335, DATE), (0.3958333333333333, CLOCK), "pH", 7.352],
        [123456789012, (45336, DATE), (0, CLOCK), "TnT", "&lt;0,01"],
    ]
    write_workbook(data / "encounters.xlsx", stays)
    write_workbook(data / "flowsheet.xlsx", events)
    read = read_folder(data, tmp_path / "work")
    assert read.stays["stay_id", "subject_id", "los_hours"].rows() == [(123456789012, "007", 48)]
    assert values_of(read, "pH") == [(123456789012, 1.5, 7.352)]
    assert values_of(read, "TnT") == [(123456789012, 16, 0.01)]
