"""`source=tables`: find dataset.yaml and the files that it names, and read them."""

import glob
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from protodoctor.core.errors import InputError, nearest, raise_all
from protodoctor.core.user_yaml import read_user_yaml
from protodoctor.sources.catalog import Source
from protodoctor.sources.contract import Records, Request
from protodoctor.sources.files.checks import collecting
from protodoctor.sources.files.loose import stream_untidy
from protodoctor.sources.tables.description import NAMES, Dataset, find_description, validated
from protodoctor.sources.tables.pieces import Table
from protodoctor.sources.tables.records import described_source, read_records, require_added


def describe(source: Source, data: Path, dataset: Path | None) -> Source:
    """Return the source with its title, facts and files, having read dataset.yaml alone."""
    path, described = _load(data, dataset)
    names = [described.stays.file, *(table.file for table in described.events)]
    files = [path, *(file for name in names for file in _files(data, name, path))]
    source = described_source(source, described)
    source.files = list(dict.fromkeys(str(file.absolute()) for file in files))
    return source


def read(request: Request) -> Records:
    path, dataset = _load(request.data, request.dataset)

    def table(file: str, columns: list[str], only: bool) -> Table:
        def pieces() -> Iterator[pl.DataFrame]:
            for part in _files(request.data, file, path):
                yield from stream_untidy(part, columns, only)

        with collecting(problems):  # every header is checked before any table is read through
            next(pieces())
        return Table(Path(file).name, pieces)

    problems: list[str] = []
    stays = table(dataset.stays.file, dataset.stay_columns, only=True)
    events = [table(own.file, own.columns, only=bool(own.variable)) for own in dataset.events]
    raise_all(problems)
    records = read_records(dataset, stays, events, request.hours)
    require_added(records, request.add_variables)
    return records


def _load(data: Path, dataset: Path | None) -> tuple[Path, Dataset]:
    path = find_description(data, dataset)
    if not path:
        raise InputError(
            f"{data} has no dataset.yaml, which says what its tables hold. `protodoctor inspect "
            "FOLDER` prints a draft. Save that there, or name it with the setting dataset."
        )
    return path, validated(Dataset, read_user_yaml(path), path)


def _files(data: Path, name: str, description: Path) -> list[Path]:
    """Return the file that a name stands for, or all that match a pattern such as labs_*.csv."""
    if not name:
        raise InputError(f"{description}: the stays and each entry under events need a `file`.")
    name = name.replace("\\", "/")
    found = [data / name] if (data / name).exists() else []
    found = found or [data / match for match in sorted(glob.glob(name, root_dir=data))]  # noqa: PTH207
    if not found:
        others = [path.name for path in data.iterdir() if path.name not in NAMES]
        hint = f" Did you mean {nearest(name, others)}?" if others else ""
        raise InputError(f"{description} names {name}, but {data} has no such file.{hint}")
    if any(set("{}") & set(str(path)) for path in [*found, description]):
        raise InputError(f"Snakemake reads the braces in {name} as a wildcard. Rename the file.")
    return found
