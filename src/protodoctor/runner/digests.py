"""Digests of source code: a module together with everything that it imports, directly or not."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from protodoctor.core.files import PACKAGE


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@cache
def module_digest(module: str) -> str:
    """Return the digest of a module of this package, such as "features.grid"."""
    return _joint_digest(files_behind(_module_file(module), PACKAGE.parent))


def file_digest(path: Path) -> str:
    """Return the digest of a user's file, with the files that it imports from its folder."""
    return _joint_digest(files_behind(path, path.parent))


def modules_behind(module: str) -> set[str]:
    """Return the names of a module of this package and of all that it imports."""
    files = files_behind(_module_file(module), PACKAGE.parent)
    return {".".join(path.relative_to(PACKAGE).with_suffix("").parts) for path in files}


def files_behind(start: Path, root: Path) -> set[Path]:
    """Return a file, and each file under `root` that it leads to."""
    seen, waiting = set(), [start]
    while waiting:
        path = waiting.pop()
        if path not in seen:
            seen.add(path)
            waiting += _files_named(path, root) if path.suffix == ".py" else []
    return seen


def _module_file(module: str) -> Path:
    path = PACKAGE.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def _joint_digest(files: set[Path]) -> str:
    return digest(b"".join(path.read_bytes() for path in sorted(files)))


@cache
def _files_named(path: Path, root: Path) -> list[Path]:
    """Return the files that a module imports, and the queries and templates that lie beside it."""
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError:  # the job that imports it will say so
        return []
    places = [place for node in ast.walk(tree) for place in _places(node, path, root)]
    return [place for place in places if place.is_file() and place != PACKAGE / "__init__.py"]


def _places(node: ast.AST, path: Path, root: Path) -> Iterator[Path]:
    """Yield each file that one statement or call may refer to."""
    match node:
        case ast.Import(names=names):
            modules = [root.joinpath(*alias.name.split(".")) for alias in names]
        case ast.ImportFrom(module=module, names=names, level=level):
            start = path.parents[level - 1] if level else root
            package = start.joinpath(*(module or "").split("."))
            modules = [package, *(package / alias.name for alias in names)]
        case ast.Call(func=ast.Attribute(attr="with_name"), args=[ast.Constant(value=str(name))]):
            yield path.with_name(name)
            return
        case _:
            return
    for module_path in modules:
        yield module_path.with_name(f"{module_path.name}.py")
        yield module_path / "__init__.py"
