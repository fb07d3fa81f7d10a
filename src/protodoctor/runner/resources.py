"""What a job asks a scheduler for."""

from collections.abc import Callable
from typing import Any

Line = tuple[float, float]  # a fixed part, and a part for each MB of the job's input files


def needs(mem_mb: Line = (1000, 0), minutes: Line = (10, 0)) -> dict[str, Callable[..., int]]:
    """Return memory and run time that follow the input's size and double on each retry."""

    def resource(line: Line) -> Callable[..., int]:
        def amount(wildcards: Any, input: Any, attempt: int) -> int:
            return int((line[0] + line[1] * input.size_mb) * 2 ** (attempt - 1))

        return amount

    return {"mem_mb": resource(mem_mb), "runtime": resource(minutes)}
