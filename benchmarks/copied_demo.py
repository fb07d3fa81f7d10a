"""Write a MIMIC demo many times over with shifted ids: real rows, at any size."""

import gzip

import polars as pl
from isal import igzip

from protodoctor.sources.catalog import load_source
from protodoctor.sources.files.checks import choose_table

IDS = ("subject_id", "hadm_id", "icustay_id", "stay_id")
SHIFT = 100_000_000  # more than any id


def copy_demo(source, demo, copies, folder):
    folder.mkdir(parents=True)
    for name, table in load_source(source).tables.items():
        if table.optional:
            continue
        with gzip.open(choose_table(demo, name)) as file:
            rows = pl.read_csv(file, infer_schema=False).rename(str.lower)
        ids = pl.col(name for name in rows.columns if name in IDS).cast(pl.Int64)
        with igzip.open(folder / f"{name}.csv.gz", "wb") as packed:
            for copy in range(copies):
                shifted = rows.with_columns(ids + copy * SHIFT)
                packed.write(shifted.write_csv(include_header=copy == 0).encode())
