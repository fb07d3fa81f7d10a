"""Start one job: `python -m protodoctor.runner.launch CALL FILES LOG`.

Importing PyTorch or scikit-learn takes longer than many a job. So where a run has started a
`launcher`, which has imported them once, the job is handed to it. This module imports only
the standard library, to start at once.
"""

import json
import os
import socket
import sys

ADDRESS = "PROTODOCTOR_LAUNCHER"  # the variable that holds the path of the launcher's socket


def main() -> None:
    arguments = sys.argv[1:]
    # The launcher's libraries were loaded for one thread, and it listens only once they are.
    if ADDRESS in os.environ and os.environ.get("OMP_NUM_THREADS") == "1":
        with socket.socket(socket.AF_UNIX) as connection:
            if connection.connect_ex(os.environ[ADDRESS]) == 0:
                connection.sendall(json.dumps(arguments).encode() + b"\n")
                sys.exit(0 if connection.recv(1) == b"0" else 1)
    from protodoctor.runner.job import run_logged

    os._exit(run_logged(*arguments))  # unloading torch takes longer than many a job


if __name__ == "__main__":
    main()
