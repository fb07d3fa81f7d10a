"""Find a source's tables in a folder, under the names that users really give them."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

ENDINGS = (".csv", ".csv.gz", ".parquet", "")
SPREADSHEET_ENDINGS = (".xlsx", ".tsv")  # these count only where there is no other file
# MIMIC-IV's modules, and the folder that the AWS conversion to Parquet writes.
SUBFOLDERS = ("hosp", "icu", "core", "parquet")


def find_table(folder: Path, name: str) -> list[Path]:
    """Return every file, or folder of parts, that could be table `name`."""
    # Unpacking a release puts everything one folder deeper.
    for roots in ([folder], _children(folder)):
        modules = [p for root in roots for p in _children(root) if p.name.lower() in SUBFOLDERS]
        paths = [path for place in [*roots, *modules] for path in _children(place)]
        for endings in (ENDINGS, SPREADSHEET_ENDINGS):
            names = [name.lower() + ending for ending in endings]
            named = [path for path in paths if path.name.lower() in names]
            found = [_unwrapped(p) for p in named if (parts(p) if p.is_dir() else p.suffix)]
            if found:
                return found
    return []


def is_csv(path: Path) -> bool:
    return path.name.lower().endswith((".csv", ".csv.gz"))


def _unwrapped(path: Path) -> Path:
    """Windows unpacks patients.csv.gz to patients.csv/patients.csv, which is just that file."""
    inside = parts(path)
    return inside[0] if len(inside) == 1 and is_csv(inside[0]) else path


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
    return sorted(folder.iterdir()) if folder.is_dir() and os.access(folder, os.R_OK) else []
