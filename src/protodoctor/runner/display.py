"""What a person sees while a run goes on. Snakemake's own account stays in its log file."""

import logging
import math
import sys
import threading
import time
from pathlib import Path

from tqdm import tqdm

from protodoctor.core.progress import job_name

MOST_JOB_LINES = 200  # where there is no terminal to redraw
SHORTEST_SILENCE = 20  # seconds between two reports of the running jobs, without a terminal
BAR = "{percentage:3.0f}% {bar:20} {n}/{total} jobs, {elapsed}{desc}"


class Display(logging.Filter):
    """A filter for Snakemake's terminal output, which shows the progress in its place.

    `costs` has a guess, in any unit, of what each job that has to run will take.
    """

    def __init__(self, logs: dict[int, Path], costs: dict[int, float]) -> None:
        super().__init__()
        self.logs, self.costs = logs, costs
        self.running: set[int] = set()
        self.done: set[int] = set()
        self.failed: list[Path] = []
        self.started = time.monotonic()
        self.on_terminal = sys.stderr.isatty()
        self.bar = tqdm(total=len(logs), bar_format=BAR, disable=not self.on_terminal)
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def filter(self, record: logging.LogRecord) -> bool:
        """Take note of a message of Snakemake's, and return whether it is still to be printed."""
        event = getattr(getattr(record, "event", None), "value", None)
        details = vars(record)
        if event == "job_started":
            self.running |= self.logs.keys() & details["jobs"]
        elif event == "job_finished" and details["job_id"] in self.logs:
            self._finish(details["job_id"])
        elif event == "job_error" and details["jobid"] in self.logs:
            self._fail(details["jobid"])
        quotes_command = event == "job_error" or "protodoctor.runner.launch" in record.getMessage()
        return record.levelno >= logging.WARNING and not quotes_command

    def close(self) -> None:
        self._closed.set()
        self.bar.close()

    def _finish(self, job: int) -> None:
        self.running = self.running - {job}
        self.done = self.done | {job}
        self.bar.update()
        every = math.ceil(len(self.logs) / MOST_JOB_LINES)
        if not self.on_terminal and len(self.done) % every == 0:
            progress = f"{len(self.done)}/{len(self.logs)} jobs{self._time_left()}"
            self._say(f"{progress}: {self._latest(job)}")

    def _fail(self, job: int) -> None:
        self.running = self.running - {job}
        if self.logs[job] not in self.failed:  # Snakemake reports a failure twice
            self.failed.append(self.logs[job])
            self._say(f"Failed: {job_name(self.logs[job])}")

    def _watch(self) -> None:
        """Show what the running jobs last logged: on a terminal always, else ever less often."""
        while not self._closed.wait(1 if self.on_terminal else self._silence()):
            lines = [self._latest(job) for job in sorted(self.running)]
            if not self.on_terminal:
                self._say(f"Running: {'; '.join(lines[:3]) or 'nothing yet'}")
            else:
                turn = int(time.monotonic() / 3) % max(1, len(lines))
                self.bar.set_description_str(" ".join([self._time_left(), *lines[turn : turn + 1]]))

    def _silence(self) -> float:
        return max(SHORTEST_SILENCE, (time.monotonic() - self.started) / 15)

    def _time_left(self) -> str:
        share = sum(self.costs[job] for job in self.done) / sum(self.costs.values())
        if not 0.05 < share < 1:
            return ""
        minutes = math.ceil((time.monotonic() - self.started) * (1 - share) / share / 60)
        return f", about {minutes} min left" if minutes < 120 else f", about {minutes // 60} h left"

    def _latest(self, job: int) -> str:
        log = self.logs[job]
        try:
            lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
        except FileNotFoundError:
            lines = []
        return f"[{job_name(log)}] {lines[-1] if lines else 'started'}"

    def _say(self, line: str) -> None:
        tqdm.write(line, file=sys.stderr)
