"""The commands as a user types them."""

import subprocess
import sys
from pathlib import Path

PROTODOCTOR = str(Path(sys.executable).with_name("protodoctor"))


def protodoctor(*arguments, cwd=None, fails=False):
    command = [PROTODOCTOR, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert (done.returncode != 0) == fails, done.stderr[-3000:]
    assert "Traceback" not in done.stderr
    return done


def run_arguments(target, out, *options, **settings):
    pairs = [f"{key}={value}" for key, value in ({"out": out} | settings).items()]
    return ["run", target, *options, "--cores", "8", "--config", *pairs]


def run(target, out, *options, fails=False, **settings):
    """Run the workflow, and return all that it printed."""
    done = protodoctor(
        *run_arguments(target, out, *options, **settings), cwd=out.parent, fails=fails
    )
    return done.stdout + done.stderr
