"""Find every count and share in shareable/ that is not rounded."""

import csv
import json
import re
import shlex
from html.parser import HTMLParser
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.text import Text

from protodoctor.core.files import read_json
from protodoctor.runner import job

NUMBER = r"(?<![\w.<+-])(\d[\d,]*)(?![\w.]?\d|%)"
# A count in a sentence stands before what it counts, or after a colon, or is "3 of 28".
# A number of "different stays" counts a model's own prototypes.
IN_TEXT = re.compile(
    rf"{NUMBER} (?:(?!different)\w+ )?(?:stays|patients|rows|values|left out)\b"
    rf"|: {NUMBER}(?=[).;]|$)|{NUMBER} of (?=[\d,]+$)|\d of {NUMBER}$",
    re.M,
)
WITH_SHARE = re.compile(r"([\d,]+) \(([\d.]+)%\)")
# Columns of numbers that count no patients, and columns of percentages that are no shares.
NO_COUNTS = re.compile(
    r"Item|Value|Runs|Folds|Hours|Course|Cohort|Prototype|.*ublished.*"
    r"|Agrees|Close|Higher|Lower|Not run"
)
MODEL_SIZES = ("Prototypes", "Different stays")  # rows that count a model's own parts
NO_SHARES = re.compile(r".*([Rr]isk|Threshold|[Cc]loser|Ratio).*")


class Page(HTMLParser):
    """A page's tables, and all its other text."""

    def __init__(self, text):
        super().__init__()
        self.tables, self.sentences, self.tag = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tag = tag
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        elif tag in ("td", "th"):
            self.tables[-1][-1].append("")

    def handle_endtag(self, tag):
        self.tag = ""

    def handle_data(self, text):
        if self.tag in ("td", "th"):
            self.tables[-1][-1][-1] += text.replace("\N{NO-BREAK SPACE}", " ")
        elif self.tag not in ("style", "summary"):
            self.sentences.append(text)


def whole(text):
    return int(text.replace(",", ""))


def counts_in_text(text):
    return [whole("".join(groups)) for groups in IN_TEXT.findall(text)]


def is_share_of_rounded(percent, parts, wholes):
    return any(f"{100 * part / of:.1f}" == percent for part in parts for of in wholes)


def exact_in_table(table):
    """Yield the cells that hold an exact count, or a share that no rounded counts give."""
    head, *rows = table
    for row in (row for row in rows if row[0] not in MODEL_SIZES):
        counts = [whole(cell) for cell in row if re.fullmatch(r"\d[\d,]*0", cell)]
        for column, cell in zip(head, row, strict=True):
            if NO_COUNTS.fullmatch(column):
                continue
            both = WITH_SHARE.fullmatch(cell)
            found = counts_in_text(cell)
            if both or re.fullmatch(r"[\d,]+", cell):
                found = [whole(cell.split()[0])]
            is_rounded = all(count % 10 == 0 and count for count in found)
            if both:
                is_rounded &= is_share_of_rounded(both[2], found, range(10, 20_000, 10))
            elif re.fullmatch(r"[\d.]+%", cell) and not NO_SHARES.fullmatch(column):
                is_rounded = is_share_of_rounded(cell[:-1], range(10, 20_000, 10), counts)
            if not is_rounded:
                yield f"{column}: {cell}"


def exact_in_text(text):
    return [text] if any(count % 10 or not count for count in counts_in_text(text)) else []


def exact_in_page(path):
    page = Page(path.read_text(encoding="utf-8"))
    found = [cell for table in page.tables for cell in exact_in_table(table)]
    return found + [text for sentence in page.sentences for text in exact_in_text(sentence)]


def exact_in_folder(folder):
    """Return what is exact in each page and each CSV table. The other formats hold the same."""
    found = {path.name: exact_in_page(path) for path in folder.glob("*.html")}
    for path in folder.glob("tables/*.csv"):
        with path.open(encoding="utf-8") as file:
            found[path.name] = list(exact_in_table(csv.reader(file)))
    return {name: cells for name, cells in found.items() if cells}


def report_as_credentialed(out, monkeypatch):
    """Repeat the jobs that wrote a finished run's reports, as if its data were credentialed.

    Snakemake has recorded their commands. Return the text of the figures in the shareable files,
    which are not rendered.
    """
    paths = (out / ".snakemake/metadata").rglob("*")
    records = [read_json(path) for path in paths if path.is_file()]
    records.sort(key=lambda record: record["starttime"])
    texts = []

    def note_text(figure, target, **options):
        if isinstance(target, Path):
            target.touch()
            if "shareable" in target.parts:
                texts.extend(text.get_text() for text in figure.findobj(Text))

    monkeypatch.setattr(Figure, "savefig", note_text)
    monkeypatch.chdir(out)
    for command in dict.fromkeys(record["shellcmd"] for record in records if record["shellcmd"]):
        call, files = map(json.loads, shlex.split(command)[-3:-1])
        if "context" in call["with"] and "shareable/" in json.dumps(files["output"]):
            call["with"]["context"]["credentialed"] = True
            job.run(call, files)
    return texts
