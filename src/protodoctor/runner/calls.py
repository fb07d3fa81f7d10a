"""How a rule calls a function of the package, and what makes Snakemake call it again.

A rule's named inputs and outputs become keyword arguments; its unnamed inputs only order the
jobs. `call` adds the other arguments, and a digest of the configuration and the source code
that they lead to. Snakemake tracks that string, so a job reruns when what it uses is edited,
and not when a file is touched, moved or reinstalled.
"""

import hashlib
import json
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from pydantic_core import to_json

from protodoctor.core.files import PACKAGE, resolve

JOB = "{sys.executable:q} -m protodoctor.runner.job {params.call:q} {params.files:q} {log:q}"
_IMPORT = re.compile(r"^\s*from protodoctor\.?([\w.]*) import ([\w, ]*)", re.MULTILINE)
_COMPANION = re.compile(r'with_name\("([^"]+)"\)')  # a query or template beside its module


class Loaded:
    """An argument that the job loads from config/ itself, which keeps its command short."""

    def __init__(self, code: str, *arguments: str) -> None:
        self.recipe = (code, *arguments)


def call(code: str, uses: Sequence[str] = (), **arguments: Any) -> str:
    """Describe a call of `code`. `uses` names the modules that it imports only at run time."""
    recipes = {k: v.recipe for k, v in arguments.items() if isinstance(v, Loaded)}
    plain = {k: v for k, v in arguments.items() if k not in recipes}
    parts = [_code_digest(module) for module in (code.split(":")[0], *uses)]
    parts += [_content_digest(recipe) for recipe in recipes.values()]
    digest = _digest("".join(parts).encode())
    return json.dumps({"code": code, "with": plain, "load": recipes, "digest": digest})


def named_files(wildcards: Any, input: Any, output: Any) -> str:
    """Return a job's named files. Snakemake does not track this parameter, only the files."""
    return json.dumps({"input": dict(input.items()), "output": dict(output.items())})


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@cache
def _content_digest(recipe: tuple[str, ...]) -> str:
    return _digest(to_json(resolve(recipe[0])(*recipe[1:])))


@cache
def _code_digest(module: str) -> str:
    return _digest(b"".join(_read(name)[0] for name in sorted(modules_behind(module))))


def modules_behind(module: str) -> set[str]:
    """Return a module and every module of the package that it imports, directly or not."""
    seen, waiting = set(), [module]
    while waiting:
        if (name := waiting.pop()) not in seen:
            seen.add(name)
            waiting += _read(name)[1]
    return seen


@cache
def _read(module: str) -> tuple[bytes, list[str]]:
    """Return a module's content, with its companion files, and the modules that it imports."""
    path = PACKAGE.joinpath(*module.split(".")).with_suffix(".py")
    text = path.read_text(encoding="utf-8")
    imported = []
    for origin, names in _IMPORT.findall(text):
        if PACKAGE.joinpath(*origin.split(".")).is_dir():
            imported += [f"{origin}.{name.strip()}".lstrip(".") for name in names.split(",")]
        else:
            imported.append(origin)
    companions = b"".join(path.with_name(name).read_bytes() for name in _COMPANION.findall(text))
    return text.encode() + companions, imported
