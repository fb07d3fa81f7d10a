"""Progress lines that stay readable when several jobs share a terminal."""

import logging
import time
from pathlib import Path

log = logging.getLogger("protodoctor")


def job_name(log_file: Path) -> str:
    """Return the name by which a run speaks of the job that writes this log."""
    return log_file.relative_to("logs").with_suffix("").as_posix()


class Ticker:
    """Logs a line at most every few seconds, however often it is called."""

    def __init__(self, seconds: float = 5.0) -> None:
        self.seconds = seconds
        self.last = time.monotonic()

    def __call__(self, line: str) -> None:
        if time.monotonic() - self.last >= self.seconds:
            self.last = time.monotonic()
            log.info(line)
