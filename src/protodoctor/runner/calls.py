"""How a rule calls a function of the package, and what makes Snakemake call it again.

A rule's named inputs and outputs become keyword arguments; its unnamed inputs only order the
jobs. `call` adds the other arguments, and a digest of the configuration and the source code
that they lead to. Snakemake tracks that string, so a job reruns when what it uses is edited,
and not when a file is touched, moved or reinstalled.
"""

import json
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from protodoctor.core.files import resolve
from protodoctor.runner.digests import digest, file_digest, module_digest

JOB = "{sys.executable:q} -m protodoctor.runner.launch {params.call:q} {params.files:q} {log:q}"


class Loaded:
    """An argument that the job loads from config/ itself, which keeps its command short."""

    def __init__(self, code: str, *arguments: str | None) -> None:
        self.recipe = (code, *arguments)


def call(code: str, uses: Sequence[str | Path] = (), **arguments: Any) -> str:
    """Describe a call of `code`. `uses` names the modules and files that it loads as it runs."""
    recipes = {k: v.recipe for k, v in arguments.items() if isinstance(v, Loaded)}
    plain = {k: v for k, v in arguments.items() if k not in recipes}
    parts = [
        file_digest(used) if isinstance(used, Path) else module_digest(used)
        for used in (code.split(":")[0], *uses)
    ]
    parts += [_content_digest(recipe) for recipe in recipes.values()]
    whole = digest("".join(parts).encode())
    text = json.dumps({"code": code, "with": plain, "load": recipes, "digest": whole})
    # Snakemake would take {word} in a user's title for a wildcard, so JSON spells that brace out.
    return re.sub(r"\{(?=[{\s\w])", r"\\u007b", text)


def named_files(wildcards: Any, input: Any, output: Any) -> str:
    """Return a job's named files. Snakemake does not track this parameter, only the files."""
    return json.dumps({"input": dict(input.items()), "output": dict(output.items())})


@cache
def _content_digest(recipe: tuple[Any, ...]) -> str:
    return digest(to_json(resolve(recipe[0])(*recipe[1:])))
