"""Find a source's tables in a folder, under the names that users really give them."""

from fnmatch import fnmatchcase
from pathlib import Path

ENDINGS = (".csv", ".csv.gz", ".parquet", "")
# MIMIC-IV's modules, and the folder that the AWS conversion to Parquet writes.
SUBFOLDERS = ("hosp", "icu", "core", "parquet")


def find_table(folder: Path, name: str) -> list[Path]:
    """Return every file, or folder of Parquet parts, that could be table `name`."""
    places = [folder, *(p for p in _children(folder) if p.name.lower() in SUBFOLDERS)]
    names = [name.lower() + ending for ending in ENDINGS]
    found = [p for place in places for p in _children(place) if p.name.lower() in names]
    return [path for path in found if (parts(path) if path.is_dir() else path.suffix)]


def parts(path: Path) -> list[Path]:
    """Return the files that make up a table: itself, or the parts in its folder."""
    if not path.is_dir():
        return [path]
    # Writers leave markers such as _SUCCESS and .crc files beside the parts.
    return sorted(p for p in path.rglob("*") if p.is_file() and p.name[0] not in "._")


def find_files(folder: Path, patterns: list[str]) -> list[Path]:
    """Return what in `folder` matches a pattern, in any letter case, and the absolute paths."""
    named = [path for path in map(Path, patterns) if path.is_absolute() and path.exists()]
    return named + [
        path
        for path in _children(folder)
        if any(fnmatchcase(path.name.lower(), pattern.lower()) for pattern in patterns)
    ]


def _children(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if folder.is_dir() else []
