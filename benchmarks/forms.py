"""Time `extract` on each form of the tables, at one size and at ten times that.

python benchmarks/forms.py MIMIC3_DEMO COPIES FOLDER
"""

import shutil
import sys
from pathlib import Path

import polars as pl
from extraction import extract, tables
from isal import igzip


def convert(packed):
    """Return the folder of each form."""
    forms = {form: packed.with_name(f"{packed.name}-{form}") for form in ("csv", "parquet")}
    for folder in forms.values():
        folder.mkdir(exist_ok=True)
    for path in packed.glob("*.csv.gz"):
        plain = forms["csv"] / path.stem
        with igzip.open(path) as source, plain.open("wb") as target:
            shutil.copyfileobj(source, target)
        rows = pl.scan_csv(plain, infer_schema=False)
        ids = pl.col("^(row|subject|hadm|icustay)_id|itemid$").cast(pl.Int64)
        rows.with_columns(ids).sink_parquet(forms["parquet"] / f"{plain.stem}.parquet")
    return {"csv.gz": packed} | forms


def main(demo, copies, folder):
    print("| Form | Rows | extract | Peak memory |\n" + "|---" * 4 + "|")
    for size in (copies, 10 * copies):
        for form, data in convert(tables("mimic3", demo, size, folder)).items():
            rows, seconds, peak = extract("mimic3", data)
            print(f"| {form} | {rows:,} | {seconds:.1f} s | {peak:.2f} GiB |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]).resolve())
