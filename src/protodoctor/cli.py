"""The `protodoctor` command. Each subcommand imports only what it needs."""

import argparse
import gc
import logging
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from protodoctor.core.errors import InputError
from protodoctor.core.files import IMPORT_OBJECTS

CASE_FORMATS = (".html", ".png", ".pdf", ".json")
MOST_REASONS = 10


def run(arguments: list[str]) -> None:
    from protodoctor.runner.command import snakemake_command

    try:
        os.execv(sys.executable, snakemake_command(arguments))
    except InputError as error:
        sys.exit(f"Error: {error}")


def predict(options: argparse.Namespace) -> None:
    from protodoctor.prediction.predict import predict

    risks = predict(options.model, options.events)
    sys.stdout.write(risks.select("stay_id", "risk").write_csv())
    withheld = risks.drop_nulls("reason")
    for stay, _, reason in withheld.head(MOST_REASONS).rows():
        print(f"Stay {stay} gets no risk: {reason}", file=sys.stderr)
    if withheld.height > MOST_REASONS:
        more = withheld.height - MOST_REASONS
        print(f"Nor do {more:,} more; protodoctor.api.predict gives each reason.", file=sys.stderr)


def explain(options: argparse.Namespace) -> None:
    out = options.out
    if out and out.suffix.lower() not in CASE_FORMATS:
        raise InputError(f"Cannot write {out}. End its name with one of {', '.join(CASE_FORMATS)}.")
    if out and not out.parent.is_dir():
        raise InputError(f"Cannot write {out}: {out.parent} is not a folder. Create it first.")
    from protodoctor.explain.case import study_case

    case = study_case(options.model, options.events, options.stay)
    text = case.explanation.model_dump_json(indent=1) + "\n"
    if out is None:
        sys.stdout.write(text)
        return
    with TemporaryDirectory(dir=out.parent) as folder:
        partial = Path(folder) / out.name
        partial.touch(0o600)  # it shows training patients too
        if out.suffix.lower() == ".json":
            partial.write_text(text, encoding="utf-8")
        else:
            from protodoctor.report.case import write_case

            write_case(case, partial)
        partial.replace(out)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="protodoctor",
        description="ICU mortality, explained by real patients. "
        "A research tool, not a medical device.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("run", help="run the workflow; takes Snakemake's arguments")
    predicting = commands.add_parser("predict", help="print stay_id,risk for each stay")
    explaining = commands.add_parser("explain", help="explain one stay's risk")
    for command, action in ((predicting, predict), (explaining, explain)):
        command.set_defaults(action=action)
        command.add_argument(
            "model", type=Path, help="a folder such as .../models/protodoctor-plus/seed0"
        )
        command.add_argument(
            "events", type=Path, help="CSV or Parquet: stay_id, hours, variable, value"
        )
    explaining.add_argument("--stay", type=int, help="needed when EVENTS holds several stays")
    explaining.add_argument(
        "--out", type=Path, help=f"{', '.join(CASE_FORMATS)}; else JSON is printed"
    )
    return parser


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        run(sys.argv[2:])
    options = build_parser().parse_args()
    gc.set_threshold(IMPORT_OBJECTS)
    logging.basicConfig(format="%(message)s")
    try:
        options.action(options)
        gc.freeze()  # the exit would search torch's objects for cycles
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename or 'The output'}: {error.strerror}. Mend that and retry.")
