"""Progress lines that stay readable when several jobs share a terminal."""

import logging
import time

log = logging.getLogger("protodoctor")


class Ticker:
    """Logs a line at most every few seconds, however often it is called."""

    def __init__(self, seconds: float = 5.0) -> None:
        self.seconds = seconds
        self.last = time.monotonic()

    def __call__(self, line: str) -> None:
        if time.monotonic() - self.last >= self.seconds:
            self.last = time.monotonic()
            log.info(line)
