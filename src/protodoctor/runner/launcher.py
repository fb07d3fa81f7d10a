"""A process that imports the large libraries once, and then forks for each job of a local run.

It listens on a socket in a folder that only its owner can open, and it ends with the run.
"""

import gc
import json
import os
import shutil
import socketserver
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from protodoctor.runner.launch import ADDRESS

FEWEST_JOBS = 20  # with fewer, each job is as quick importing only what it needs
LIBRARIES = (
    *("polars", "numba", "torch", "torch._dynamo", "safetensors.torch", "xgboost"),
    *("sklearn.ensemble", "sklearn.linear_model", "sklearn.cluster", "interpret.glassbox"),
    *("matplotlib.figure", "scipy.stats", "jinja2", "protodoctor.runner.job"),
)
ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS")


def start_launcher(jobs: int) -> subprocess.Popen[bytes] | None:
    """Start it if that pays. It runs until its standard input is closed."""
    # Other systems' libraries do not survive a fork. An empty address turns the launcher off.
    if jobs < FEWEST_JOBS or sys.platform != "linux" or os.environ.get(ADDRESS) == "":
        return None
    os.environ[ADDRESS] = str(Path(tempfile.mkdtemp(prefix="protodoctor-")) / "jobs")
    environment = os.environ | dict.fromkeys(ONE_THREAD, "1")
    return subprocess.Popen(
        [sys.executable, "-m", __name__], stdin=subprocess.PIPE, env=environment
    )


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    max_children = 1024
    request_queue_size = 1024


class _Job(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        """Run a job in the forked process, for as long as the process that asked for it lives."""
        from protodoctor.runner.job import run_logged

        arguments = json.loads(self.rfile.readline())
        _after(lambda: self.connection.recv(1), lambda: os._exit(1))
        self.wfile.write(str(run_logged(*arguments)).encode())


def _after(wait: Callable[[], object], then: Callable[[], object]) -> None:
    def watch() -> None:
        wait()
        then()

    threading.Thread(target=watch, daemon=True).start()


def main() -> None:
    address = Path(os.environ[ADDRESS])

    def end() -> None:
        shutil.rmtree(address.parent, ignore_errors=True)
        os._exit(0)

    _after(lambda: os.read(0, 1), end)
    try:
        gc.disable()
        for library in LIBRARIES:
            import_module(library)
        gc.freeze()  # a collection in a job would otherwise copy every page of these objects
        gc.enable()
        _Server(str(address), _Job).serve_forever()
    finally:
        end()  # after any failure here the jobs start on their own, and report it if they share it


if __name__ == "__main__":
    main()
