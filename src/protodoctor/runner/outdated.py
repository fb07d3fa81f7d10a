"""Keep old and new results apart: what a run outdates is moved aside, never mixed in or lost."""

import time
from collections.abc import Iterable
from pathlib import Path

RESTRICTED, SHAREABLE = Path("restricted"), Path("shareable")
WORK = RESTRICTED / "work"
OUTDATED = RESTRICTED / "outdated"
LAST_KEY = WORK / "last-run.txt"
# What is reported of a whole run, beside shareable/. Cohorts and models name their own origin.
REPORTED = ("*.html", "*.csv", "predictions.parquet", "figures/*", "work/metrics-*.parquet")


def set_aside_outdated(key: str, planned: set[Path], remade: set[Path]) -> Path | None:
    """Move what is about to be `remade`, and if the run differs from the last, all older reports.

    `key` stands for the settings and the code, and `planned` are all the outputs that this
    run's targets need. Return the folder into which anything went.
    """
    reads_data_again = any(
        path.name == "events.parquet" and WORK in path.parents for path in remade
    )
    differs = reads_data_again or not LAST_KEY.exists() or LAST_KEY.read_text("ascii") != key
    # A new cohort outdates every model in its folder, including those that this run leaves out.
    results = [path for path in remade if _is_result(path)]
    paths = [path.parent for path in results if path.name == "cohort.json"] + results
    if differs:
        reports = [path for pattern in REPORTED for path in RESTRICTED.glob(pattern)]
        paths += [p for p in [*SHAREABLE.rglob("*"), *reports] if p.is_file() and p not in planned]
    folder = _move(paths)
    WORK.mkdir(parents=True, exist_ok=True)
    LAST_KEY.write_text(key, "ascii")
    return folder


def _is_result(path: Path) -> bool:
    return not {WORK, RESTRICTED / "raw"} & set(path.parents)


def _move(paths: Iterable[Path]) -> Path | None:
    folder = OUTDATED / time.strftime("%Y-%m-%d-%H%M%S")
    while folder.exists():
        folder = folder.with_name(f"{folder.name}+")
    for path in paths:
        if path.exists():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            path.rename(folder / path)
    return folder if folder.exists() else None
