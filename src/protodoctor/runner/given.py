"""The settings as the user typed them.

Snakemake reads every value as a number if it can, so that out=2024_01_05 reaches the workflow
as 20240105, and it strips the last quote from where=sex = 'male'. Names and conditions are
therefore read again, as text.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from snakemake.common import parse_key_value_arg

from protodoctor.core.user_yaml import read_user_yaml

TEXTS = ("out", "data", "dataset", "split_lists", "task", "where")


def as_typed(config: dict[str, Any], files: Sequence[Path], pairs: Sequence[str]) -> dict[str, Any]:
    """Mend Snakemake's `config`, from its --configfile `files` and its --config `pairs`."""
    typed: dict[str, Any] = {}
    for path in files:
        typed |= read_user_yaml(path)
    for pair in pairs:
        key, value = parse_key_value_arg(pair, "Give key=value.", strip_quotes=False)
        quoted = re.fullmatch(r"(['\"])((?!\1).)*\1", value)
        typed[key] = value[1:-1] if quoted else value
    return config | {key: typed[key] for key in TEXTS if key in typed}
