"""Where the workflow's own files lie, and small JSON files."""

import json
from importlib import import_module
from pathlib import Path
from typing import Any

import yaml

PACKAGE = Path(__file__).parent
# A wheel carries the Snakefile, rules and config; an editable install uses the checkout's.
PIPELINE = PACKAGE / "pipeline" if (PACKAGE / "pipeline").is_dir() else PACKAGE.parents[1]
CONFIG = PIPELINE / "config"


def read_config(name: str) -> Any:
    """Return the content of config/<name>.yaml."""
    text = (CONFIG / f"{name}.yaml").read_text(encoding="utf-8")
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def resolve(code: str) -> Any:
    """Return what `module:name` names inside this package, importing it only now."""
    module, name = code.split(":")
    return getattr(import_module(f"protodoctor.{module}"), name)
