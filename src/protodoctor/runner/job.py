"""Run one rule's call.

Outputs are written to a hidden folder and renamed when the call has returned, so that a kill,
an error or a full disk leaves nothing that looks complete.
"""

import errno
import gc
import hashlib
import inspect
import json
import logging
import os
import resource
import shutil
import sys
import time
import traceback
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from protodoctor.core.errors import InputError
from protodoctor.core.files import IMPORT_OBJECTS, resolve
from protodoctor.core.progress import job_name, log

ERROR_MARK = "Error: "
ERRORS = Path("restricted/errors")


def run(call: dict[str, Any], files: dict[str, dict[str, Any]]) -> None:
    function = resolve(call["code"])
    key = hashlib.sha256(json.dumps(files["output"]).encode()).hexdigest()[:8]
    staged: dict[Path, Path] = {}

    def stage(output: str | list[str]) -> Any:
        if isinstance(output, list):
            return [stage(path) for path in output]
        final = Path(output)
        staged[final] = final.parent / f".partial-{key}" / final.name
        return staged[final]

    arguments = call["with"] | files["input"] | {k: stage(v) for k, v in files["output"].items()}
    arguments |= {name: resolve(code)(*rest) for name, (code, *rest) in call["load"].items()}
    parameters = inspect.signature(function).parameters
    if "digest" in parameters:
        arguments["digest"] = call["digest"]
    typed = {
        k: TypeAdapter(parameters[k].annotation).validate_python(v) for k, v in arguments.items()
    }
    folders = {path.parent for path in staged.values()}
    try:
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
        function(**typed)
        for final, partial in staged.items():
            partial.replace(final)
    finally:
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)


def _start_log(path: Path, name: str) -> None:
    """Send progress to the log file, which the run's display reads, and warnings to the user."""
    terminal = logging.StreamHandler()
    terminal.addFilter(lambda record: record.levelno == logging.WARNING)
    terminal.setFormatter(logging.Formatter(f"[{name}] %(message)s"))
    log.addHandler(terminal)
    log.addHandler(logging.FileHandler(path, "w", encoding="utf-8"))
    log.setLevel(logging.INFO)


def explain_error(error: Exception, details: Path) -> str:
    """Say what went wrong. A library's own message may quote a row, so it goes to `details`."""
    if isinstance(error, InputError):
        return str(error)
    if getattr(error, "errno", None) == errno.ENOSPC or "No space left" in str(error):
        return "The disk is full. Make room and run the same command again."
    if isinstance(error, MemoryError):
        return "Memory ran out. Run fewer jobs at a time, with a lower --cores."
    details.parent.mkdir(parents=True, exist_ok=True)
    details.write_text("".join(traceback.format_exception(error)), encoding="utf-8")
    return (
        f"Unexpected {type(error).__name__}. The whole error, which may hold patient data, is in "
        f"{details.resolve()}"
    )


def run_logged(call: str, files: str, log_path: str) -> int:
    """Run a job in a process of its own, and return its exit status."""
    # Snakemake sets OMP_NUM_THREADS, which Polars does not read.
    os.environ["POLARS_MAX_THREADS"] = os.environ.get("OMP_NUM_THREADS", "1")
    gc.set_threshold(IMPORT_OBJECTS)
    name = job_name(Path(log_path))
    _start_log(Path(log_path), name)
    started, status = time.monotonic(), 0
    try:
        run(json.loads(call), json.loads(files))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        megabytes = peak >> (20 if sys.platform == "darwin" else 10)
        log.info(f"{time.process_time():.1f} s of processor time")
        log.info(f"done in {time.monotonic() - started:.1f} s, peak memory {megabytes} MB")
    except Exception as error:
        log.error(ERROR_MARK + explain_error(error, ERRORS / f"{name}.txt"))
        status = 1
    logging.shutdown()
    return status
