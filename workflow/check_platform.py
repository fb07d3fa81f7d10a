"""Stop `make` before it installs anything, on a machine where the locked libraries cannot work.

It runs before the environment exists, so it uses only the standard library.
"""

import ctypes.util
import platform
import shutil
import sys
from pathlib import Path

USE_ANOTHER = "Pass another, as in `make PYTHON=python3.11`, or use environment.yml."


def problem(version, system, machine, has_compiler, has_openmp):
    """Return why the install would fail, or None."""
    if not (3, 11) <= version <= (3, 14):
        return "protodoctor needs Python 3.11 to 3.14. " + USE_ANOTHER
    if system not in ("Linux", "Darwin"):
        return "protodoctor needs Linux or macOS. On Windows, use WSL."
    if system == "Darwin" and machine != "arm64":
        return "PyTorch has no build for Intel Macs. Use Linux, or a Mac with Apple silicon."
    if system == "Darwin" and not has_openmp:
        return "XGBoost needs OpenMP on macOS. Run `brew install libomp`, then make again."
    if version == (3, 14) and not has_compiler:
        return "On Python 3.14 some libraries must be compiled, and cc is missing. " + USE_ANOTHER
    return None


if __name__ == "__main__":
    openmp = ctypes.util.find_library("omp") or Path("/opt/homebrew/opt/libomp").exists()
    found = sys.version_info[:2], platform.system(), platform.machine()
    sys.exit(problem(*found, shutil.which("cc"), openmp))
