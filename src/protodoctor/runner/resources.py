"""What a job asks a scheduler for. docs/cost.md has the peaks that the rules' figures follow."""

from collections.abc import Callable
from typing import Any

Line = tuple[float, float]  # a fixed part, and a part for each MB of the job's input files
Need = Line | Callable[[Any], Line]  # it may depend on the job's wildcards


def needs(mem_mb: Need = (800, 0), minutes: Need = (10, 0)) -> dict[str, Callable[..., int]]:
    """Return memory and run time that follow the input's size and double on each retry."""

    def resource(need: Need) -> Callable[..., int]:
        def amount(wildcards: Any, input: Any, attempt: int) -> int:
            fixed, growing = need(wildcards) if callable(need) else need
            return int((fixed + growing * input.size_mb) * 2 ** (attempt - 1))

        return amount

    return {"mem_mb": resource(mem_mb), "runtime": resource(minutes)}
