"""A MEDS folder: its dataset.yaml, its shards and its splits."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import meds
import polars as pl
import pyarrow as pa
import pyarrow.parquet
from pydantic import Field

from protodoctor.core.errors import InputError
from protodoctor.core.files import read_json
from protodoctor.core.schema import Record
from protodoctor.core.user_yaml import read_user_yaml
from protodoctor.sources.files.locate import parts
from protodoctor.sources.files.strict import naming_damage
from protodoctor.sources.tables.description import Texts, Variables, find_description, validated

ROWS_AT_A_TIME = 500_000
PARTS = {meds.train_split: "train", meds.tuning_split: "val", meds.held_out_split: "test"}
LABEL_FOLDERS = ("tasks", "labels")


class StayCodes(Record):
    """The codes that describe a stay, by default MIMIC-IV's. Each covers all that go on with //."""

    admitted: Texts = ["ICU_ADMISSION"]
    discharged: Texts = ["ICU_DISCHARGE"]
    entered_hospital: Texts = ["HOSPITAL_ADMISSION"]
    left_hospital: Texts = ["HOSPITAL_DISCHARGE"]
    died_in_hospital: Texts = ["HOSPITAL_DISCHARGE//DIED"]
    female: Texts = ["GENDER//F", "GENDER//Female"]
    male: Texts = ["GENDER//M", "GENDER//Male"]


class ExtraColumns(Record):
    """Columns beyond the standard's. Each is used where the data have it."""

    stay_id: str = "icustay_id"
    admission_id: str = "hadm_id"
    ethnicity: str = "race"
    unit: str = "unit"


class MedsDataset(Record):
    title: str | None = Field(default=None, min_length=1, max_length=200)
    stays: StayCodes = StayCodes()
    columns: ExtraColumns = ExtraColumns()
    mimic_codes: bool | None = None
    labels: dict[str, str] = {}  # by the name of a task, its file or folder
    variables: Variables = {}


class MedsFolder:
    def __init__(self, root: Path, dataset: Path | None = None) -> None:
        self.root, self.description = root, find_description(root, dataset)
        self.shards = parquet_files(root / meds.data_subdirectory)
        if not self.shards:
            raise InputError(
                f"{root} has no Parquet files under data/. Name the MEDS folder that holds data/ "
                "and metadata/."
            )
        self.splits_file = root / meds.subject_splits_filepath
        self.metadata_file = root / meds.dataset_metadata_filepath

    @cached_property
    def dataset(self) -> MedsDataset:
        content = read_user_yaml(self.description) if self.description else {}
        return validated(MedsDataset, content, self.description)

    @property
    def name(self) -> str:
        """The name that the data set gives itself, if any."""
        if not self.metadata_file.is_file():
            return ""
        try:
            return str(read_json(self.metadata_file).get("dataset_name") or "")
        except (ValueError, AttributeError):
            raise InputError(
                f"{self.metadata_file} is no JSON object. Mend or remove it."
            ) from None

    @property
    def has_mimic_codes(self) -> bool:
        if self.dataset.mimic_codes is not None:
            return self.dataset.mimic_codes
        return "mimic" in self.name.lower() or not self.dataset.variables

    @property
    def label_files(self) -> dict[str, Path]:
        """By task, the binary labels that lie in tasks/ or labels/ or that dataset.yaml names."""
        places = [path for name in LABEL_FOLDERS for path in sorted((self.root / name).glob("*"))]
        found = {path.name.removesuffix(".parquet"): path for path in places if _has_labels(path)}
        for name, file in self.dataset.labels.items():
            found[name] = self.root / file
            if not _has_labels(found[name]):
                raise InputError(
                    f"{found[name]} is no Parquet file, or folder of them, with a column "
                    "boolean_value. Check labels in dataset.yaml. Only binary labels are tasks."
                )
        return found

    def rows(self, shard: Path, values: bool = True) -> Iterator[pl.DataFrame]:
        """Yield a shard's rows, with the standard's columns and those of `ExtraColumns`."""
        standard = [c for c in meds.DataSchema.columns() if values or not c.endswith("_value")]
        extras = self.dataset.columns.model_dump(
            exclude={"ethnicity", "stay_id"} if values else {"unit"}
        )
        for rows in read_standard(shard, meds.DataSchema, standard, list(extras.values())):
            others = {
                name: rows[column].cast(pl.String) if column in rows else pl.lit(None, pl.String)
                for name, column in extras.items()
            }
            yield rows.select(*standard, **others)

    def official_parts(self) -> pl.DataFrame:
        """Return `subject_id` and `official`, which is null for a split of another name."""
        schema = meds.SubjectSplitSchema
        splits = pl.concat(read_standard(self.splits_file, schema, schema.columns())).unique()
        if splits["subject_id"].is_duplicated().any():
            raise InputError(f"{self.splits_file} puts a subject in two splits. Keep one of them.")
        return splits.select(
            "subject_id", official=pl.col("split").replace_strict(PARTS, default=None)
        )


def is_meds(root: Path) -> bool:
    shards = parquet_files(root / meds.data_subdirectory)
    return bool(shards) and set(meds.DataSchema.required_columns()) <= set(_columns(shards[0]))


def parquet_files(path: Path) -> list[Path]:
    return [part for part in parts(path) if part.suffix == ".parquet" and part.is_file()]


def read_standard(
    path: Path, schema: Any, columns: Sequence[str], extras: Sequence[str] = ()
) -> Iterator[pl.DataFrame]:
    """Yield a file's `columns`, with the types of one of MEDS's schemas, and its `extras`.

    Other columns are not looked at, since files of older versions break rules about them.
    """
    with naming_damage(path):
        file = pyarrow.parquet.ParquetFile(path)
        present = file.schema_arrow.names
        if lacking := [name for name in schema.required_columns() if name not in present]:
            raise InputError(f"{path} has no column {', '.join(lacking)}, which MEDS requires.")
        wanted = [name for name in dict.fromkeys([*columns, *extras]) if name in present]
        types = pl.DataFrame(schema.schema().empty_table()).select(columns).schema
        absent = [pl.lit(None).alias(name) for name in columns if name not in present]
        batches = file.iter_batches(ROWS_AT_A_TIME, columns=wanted)
        empty = pa.RecordBatch.from_pylist([], file.schema_arrow).select(wanted)
        for batch in batches if file.metadata.num_rows else [empty]:
            yield _typed(pl.DataFrame(batch).with_columns(absent), types, path)


def _typed(rows: pl.DataFrame, types: pl.Schema, path: Path) -> pl.DataFrame:
    for name, kind in types.items():
        column = rows[name].cast(kind, strict=False)
        is_no_time = kind == pl.Datetime and rows[name].dtype.is_numeric()
        if is_no_time or column.null_count() > rows[name].null_count():
            raise InputError(f"Column {name} of {path} is not of type {kind}, as MEDS requires.")
        rows = rows.with_columns(column)
    return rows


def _has_labels(path: Path) -> bool:
    files = parquet_files(path)
    return bool(files) and meds.LabelSchema.boolean_value_name in _columns(files[0])


def _columns(path: Path) -> list[str]:
    with naming_damage(path):
        return pyarrow.parquet.read_schema(path).names
