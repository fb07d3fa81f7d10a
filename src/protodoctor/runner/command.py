"""The Snakemake command behind `protodoctor run`."""

import sys
from pathlib import Path

from protodoctor.core.files import PIPELINE
from protodoctor.core.user_yaml import read_user_text, read_user_yaml
from protodoctor.runner.digests import digest

COPIES = Path(".snakemake/configfiles")


def snakemake_command(arguments: list[str]) -> list[str]:
    """Snakemake reads only UTF-8, so it is given a checked copy of each config file."""
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(PIPELINE / "Snakefile")]
    option = ""
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if argument.startswith("-"):
            option = name
        if option not in ("--configfile", "--configfiles") or argument == option:
            command.append(argument)
        elif equals and name == option:
            command.append(f"{option}={_copy_in_utf8(Path(value))}")
            option = ""
        else:
            command.append(_copy_in_utf8(Path(argument)))
    return command


def _copy_in_utf8(path: Path) -> str:
    read_user_yaml(path)  # so that an error names the user's file and not the copy
    content = read_user_text(path).encode()
    copy = COPIES / digest(content) / path.name
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(content)
    return str(copy)
