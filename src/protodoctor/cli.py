"""The `protodoctor` command. Each subcommand imports only what it needs."""

import argparse
import gc
import logging
import os
import sys
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from protodoctor.core.errors import InputError
from protodoctor.core.files import IMPORT_OBJECTS

CASE_FORMATS = (".html", ".png", ".pdf", ".json")


def run(arguments: list[str]) -> None:
    from protodoctor.runner.command import snakemake_command

    try:
        os.execv(sys.executable, snakemake_command(arguments))
    except InputError as error:
        sys.exit(f"Error: {error}")


def predict(options: argparse.Namespace) -> None:
    from protodoctor.prediction.opening import opened
    from protodoctor.prediction.predict import predict, refusal_lines

    risks = predict(opened(options.model, options.configfile), options.events)
    sys.stdout.write(risks.drop("reason").write_csv())
    for line in refusal_lines(risks):
        print(line, file=sys.stderr)


def explain(options: argparse.Namespace) -> None:
    out = options.out
    if out and out.suffix.lower() not in CASE_FORMATS:
        raise InputError(f"Cannot write {out}. End its name with one of {', '.join(CASE_FORMATS)}.")
    if out and not out.parent.is_dir():
        raise InputError(f"Cannot write {out}: {out.parent} is not a folder. Create it first.")
    from protodoctor.explain.case import study_case
    from protodoctor.prediction.opening import opened

    model = opened(options.model, options.configfile)
    case = study_case(model, options.events, options.stay, options.hour)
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


def evaluate(options: argparse.Namespace) -> None:
    from protodoctor.api import save_model
    from protodoctor.evaluation.extracted import Extracted
    from protodoctor.evaluation.validation import Validation
    from protodoctor.prediction.opening import opened, require_room
    from protodoctor.report.validation_files import require_free, write_validation

    new = options.recalibrate
    require_free(options.out)
    if new:
        require_room(new)
        if new.resolve() == options.model.resolve():
            raise InputError(f"{new} is the model itself. Name a new folder for --recalibrate.")
        if new.resolve().is_relative_to(options.out.resolve() / "shareable"):
            raise InputError("A model may hold training stays. Name a folder outside shareable/.")
    model = opened(options.model, options.configfile)
    validation = Validation(model, Extracted.of_run(options.run, model.card.protocol))
    recalibration = validation.recalibration if new else None
    findings = write_validation(validation, options.out, recalibration)
    print(*findings, f"The report: {options.out / 'shareable/report.html'}", sep="\n")
    if recalibration:
        save_model(recalibration.model, new)
        print(f"The recalibrated model: {new}")


def inspect(options: argparse.Namespace) -> None:
    from protodoctor.sources.draft.folder import inspect_folder

    sys.stdout.write(inspect_folder(options.folder))


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="protodoctor",
        description="Risks of ICU outcomes, explained by real patients. "
        "A research tool, not a medical device.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('protodoctor')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("run", help="run the workflow; takes Snakemake's arguments")
    inspecting = commands.add_parser(
        "inspect", help="print a draft dataset.yaml for a hospital's own tables"
    )
    inspecting.add_argument("folder", type=Path, help="the folder that holds the tables")
    inspecting.set_defaults(action=inspect)
    predicting = commands.add_parser(
        "predict", help="print stay_id,risk; for an hourly model stay_id,hours,risk,alarm"
    )
    explaining = commands.add_parser("explain", help="explain one stay's risk")
    evaluating = commands.add_parser("evaluate", help="score a model on any extracted data")
    for command, action in ((predicting, predict), (explaining, explain), (evaluating, evaluate)):
        command.set_defaults(action=action)
        command.add_argument("model", type=Path, help="a folder such as .../models/NAME/seed0")
        command.add_argument(
            "--configfile", type=Path, help="the file whose own_models holds the model's code"
        )
    for command in (predicting, explaining):
        command.add_argument(
            "events", type=Path, help="CSV, Parquet or xlsx: stay_id, hours, variable, value"
        )
    explaining.add_argument("--stay", metavar="ID", help="needed when EVENTS holds several stays")
    explaining.add_argument("--hour", type=int, help="for an hourly model; by default the last")
    explaining.add_argument(
        "--out", type=Path, help=f"{', '.join(CASE_FORMATS)}; else JSON is printed"
    )
    evaluating.add_argument("run", type=Path, help="the `out` of a finished `extract`")
    evaluating.add_argument(
        "--out", type=Path, required=True, metavar="FOLDER", help="for the results"
    )
    evaluating.add_argument(
        "--recalibrate",
        type=Path,
        metavar="NEW_MODEL",
        help="write a model fitted to these outcomes",
    )
    return parser


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        run(sys.argv[2:])
    options = build_parser().parse_args()
    # Our own threads keep the cores busy, and NumPy's would only spin between small products.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(IMPORT_OBJECTS)
    logging.basicConfig(format="%(message)s")
    try:
        options.action(options)
        gc.freeze()  # the exit would search torch's objects for cycles
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename or 'The output'}: {error.strerror}. Mend that and retry.")
