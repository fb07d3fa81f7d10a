"""Where the workflow's own files lie, and small JSON files."""

import json
from importlib import import_module
from pathlib import Path
from typing import Any

import yaml

PACKAGE = Path(__file__).parents[1]
# A wheel carries the Snakefile, rules and config; an editable install uses the checkout's.
PIPELINE = PACKAGE / "pipeline" if (PACKAGE / "pipeline").is_dir() else PACKAGE.parents[1]
CONFIG = PIPELINE / "config"
# A command collects garbage only after this many objects, since imports make many and free few.
IMPORT_OBJECTS = 500_000


def read_config_text(file: str) -> str:
    return (CONFIG / file).read_text(encoding="utf-8")


def read_config(name: str) -> Any:
    """Return the content of config/<name>.yaml."""
    return yaml.load(
        read_config_text(f"{name}.yaml"), getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    )


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def resolve(code: str) -> Any:
    """Return what `module:name` names inside this package, importing it only now."""
    module, name = code.split(":")
    return getattr(import_module(f"protodoctor.{module}"), name)


def make_private(folder: Path) -> None:
    """Make a folder that only its owner can open, and that git leaves alone."""
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    (folder / ".gitignore").write_text("*\n", encoding="utf-8")
