"""Judge a folder of raw tables before the long run, and list all its problems at once."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from protodoctor.core.errors import InputError, raise_all
from protodoctor.core.progress import log
from protodoctor.sources.catalog import Source
from protodoctor.sources.files.locate import find_table, parts
from protodoctor.sources.files.small import read_table
from protodoctor.sources.files.strict import find_columns, naming_damage, open_bytes
from protodoctor.sources.split_lists import read_list

# Events, grids and summaries of every protocol and window, with room to spare.
DISK_PER_STAY = 60_000  # bytes


def choose_table(folder: Path, name: str) -> Path:
    """Return the one file that is table `name`: of a packed and an unpacked copy, the packed."""
    found = find_table(folder, name)
    if not found:
        raise InputError(
            f"{folder} has no table {name}. Put {name}.csv, {name}.csv.gz or {name}.parquet "
            "there, or check the settings data and source."
        )
    if len(found) == 1:
        return found[0]
    if [path.suffix.lower() for path in found] == [".csv", ".gz"] and _same_content(*found):
        return found[1]
    listed = " and ".join(str(path) for path in found)
    raise InputError(f"{listed} could each be table {name}, and they differ. Keep one of them.")


def _same_content(plain: Path, packed: Path) -> bool:
    """Compare lengths and first bytes, which takes no time at any size.

    Gzip ends with the unpacked length, modulo 2**32. `verify` compares the rest.
    """
    with naming_damage(packed), packed.open("rb") as raw, open_bytes(packed) as unpacked:
        with plain.open("rb") as text:
            head = text.read(1 << 24)
        if unpacked.read(1 << 24) != head:
            return False
        raw.seek(-4, 2)
        size = plain.stat().st_size
        return size == len(head) or int.from_bytes(raw.read(), "little") == size % 2**32


def verify(folder: Path, name: str) -> None:
    """Check a table against SHA256SUMS.txt, if that lists it, and against its unpacked copy."""
    found = find_table(folder, name)
    for path in found:
        verify_listed(folder, path)
    if len(found) == 2 and len({_sha256(path, unpack=True) for path in found}) == 2:
        raise InputError(f"{found[0]} is not {found[1]} unpacked. Keep one of them.")


def verify_listed(folder: Path, path: Path) -> None:
    """Check one file against the folder's SHA256SUMS.txt, if that lists it."""
    sums = folder / "SHA256SUMS.txt"
    if not sums.is_file():
        return
    with naming_damage(sums):
        lines = [line.split(maxsplit=1) for line in sums.read_text("utf-8-sig").splitlines()]
    listed = {Path(li[1].strip("* ").lower()): li[0].lower() for li in lines if len(li) == 2}
    for part in parts(path):
        expected = listed.get(Path(str(part.relative_to(folder)).lower()))
        if expected is None:
            log.info(f"{sums.name} does not list {part.name}, so it is not verified")
        elif _sha256(part) != expected:
            raise InputError(
                f"{part} does not have the checksum that {sums.name} gives: it is cut off or "
                "was changed. Download it again, or remove its line if you changed it on purpose."
            )


def _sha256(path: Path, unpack: bool = False) -> str:
    with naming_damage(path), open_bytes(path) if unpack else path.open("rb") as stream:
        digest = hashlib.sha256()
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


@contextmanager
def collecting(problems: list[str]) -> Iterator[None]:
    """Note an InputError and carry on."""
    try:
        yield
    except InputError as error:
        problems.append(str(error))


def check_tables(
    folder: Path, source: Source, lists: list[Path], out: Path
) -> dict[str, pl.DataFrame]:
    """Return the small tables, once they and the event tables' headers are sound."""
    problems: list[str] = []
    frames = {}
    for name, table in source.tables.items():
        if table.optional and not find_table(folder, name):
            continue
        with collecting(problems):
            path = choose_table(folder, name)
            if table.events:
                find_columns(path, table)
                continue
            verify(folder, name)
            frames[name.lower()] = frame = read_table(path, table)
            if table.key:
                check_key(frame[table.key], path)
    for path in lists:
        with collecting(problems):
            read_list(path)
    with collecting(problems):
        check_disk(out, len(frames.get("icustays", ())))
    raise_all(problems)
    return frames


def check_key(key: pl.Series, path: Path) -> None:
    bad = key.is_null() | ~key.is_first_distinct()
    if bad.any():
        raise InputError(
            f"{path} has {bad.sum()} rows whose {key.name} is empty or repeated; the first is "
            f"row {bad.arg_true()[0] + 1} below the header. Give each {key.name} one row."
        )


def check_disk(out: Path, stays: int) -> None:
    needed, free = stays * DISK_PER_STAY, shutil.disk_usage(out).free
    if free < needed:
        raise InputError(
            f"The results need about {needed / 1e6:,.0f} MB, and their disk has "
            f"{free / 1e6:,.0f} MB free. Make room, or set out= to a folder on another disk."
        )
