"""The sieve takes out no row but the sound ones of unwanted items."""

import csv
import io

import numpy as np
import pytest

from protodoctor.sources.files.sieve import Sieve

WANTED = [5, 211]
ITEMS = ["5", "211", "6", "2110", "99999999999999999999999", "", "211.0", "x"]
TEXTS = ["80", "a,b", 'said "no"', "two\n1,6,x,y\nlines", "", "µ"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_against_pythons_csv_reader(line_end):
    rng = np.random.default_rng(0)
    texts, items = rng.choice(TEXTS, (60_000, 3)).tolist(), rng.choice(ITEMS, 60_000).tolist()
    rows = [[a, item, b, c] for (a, b, c), item in zip(texts, items, strict=True)]
    rows[::100] = [[*row, "ragged"] for row in rows[::100]]
    written = io.StringIO()
    csv.writer(written, lineterminator=line_end).writerows(rows)
    sieve = Sieve(io.BytesIO(written.getvalue().encode()), 4, 1, WANTED)
    left = list(csv.reader(io.StringIO(sieve.read().decode(), newline="")))

    def must_stay(row):
        return len(row) != 4 or not row[1].isdecimal() or int(row[1]) in WANTED

    needed = list(filter(must_stay, rows))
    assert list(filter(must_stay, left)) == needed
    assert sieve.newly_removed() == len(rows) - len(left) > 0.99 * (len(rows) - len(needed))
