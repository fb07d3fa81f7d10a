"""The benchmark's lists of test and validation patients."""

import re
from pathlib import Path

from protodoctor.core.errors import InputError

SPLIT_LISTS = ("testset.csv", "valset.csv")
OR_HASH = "or pass split=hash for a split that differs from the papers'"


def read_list(path: Path) -> dict[int, int]:
    """Read lines of `subject_id,flag`."""
    flags: dict[int, int] = {}
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(lines, start=1):
        fields = [
            field.strip(' \t"').removesuffix(".0")
            for field in re.split("[,;\t]", line.rstrip(",; \t"))
        ]
        if not any(fields):
            continue
        sound = len(fields) == 2 and fields[0].isdecimal() and fields[1] in ("0", "1")
        if not sound or flags.setdefault(int(fields[0]), int(fields[1])) != int(fields[1]):
            raise InputError(
                f"Line {number} of {path} is not a new patient id, a comma and 0 or 1. "
                f"Use the benchmark's own list, which has no header, {OR_HASH}."
            )
    return flags
