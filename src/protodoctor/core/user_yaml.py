"""A YAML file that a user wrote. Every value stays the text that was typed.

YAML's own guesses change what people mean: `No` becomes false, `007` becomes 7 and `12:30`
becomes 750. The records that these files fill turn text into numbers where numbers belong.
"""

import json
from pathlib import Path
from typing import Any

import charset_normalizer
import yaml

from protodoctor.core.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
KEPT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")


class _TextLoader(yaml.SafeLoader):
    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag in KEPT_TAGS]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                problem = f"the key {key.value} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_user_text(path: Path) -> str:
    """Return a small file's text, in whichever of Windows' encodings it was saved."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}. Check its name.") from None
    text = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=1).best()
    if text is None:
        raise InputError(f"{path} is not a text file. Save it as plain text, in UTF-8.")
    return str(text).replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a web page


def read_user_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(read_user_text(path), _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"Line {line} of {path} is not valid YAML: {error.problem}. Indent with spaces, give "
            "each key once, and put a value that holds a colon or a # in straight quotes."
        ) from None
    except yaml.YAMLError:
        raise InputError(f"{path} holds control characters. Save it as plain text.") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} holds no settings. Write one `key: value` on each line.")
    return content


def with_numbers(value: Any) -> Any:
    """Turn the texts that are numbers, truth values or null into those, at any depth.

    >>> with_numbers({"rate": "1e-3", "depths": ["3", "null"], "loss": "log", "scale": "True"})
    {'rate': 0.001, 'depths': [3, None], 'loss': 'log', 'scale': True}
    """
    if isinstance(value, dict):
        return {key: with_numbers(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [with_numbers(inner) for inner in value]
    try:
        return json.loads(value.lower()) if isinstance(value, str) else value
    except ValueError:
        return value
