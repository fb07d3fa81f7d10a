"""How the stays that a model is judged on differ from those that it was trained on."""

from collections.abc import Iterator

import polars as pl

from protodoctor.evaluation.matching import LACKING
from protodoctor.evaluation.validation import Validation
from protodoctor.report.blocks import Section, Table
from protodoctor.report.context import ReportContext
from protodoctor.report.disclosure import SMALLEST_COUNT, WITHHELD, Disclosure
from protodoctor.report.wording import DIFFERENCE, capitalised

ARROW = "\N{NO-BREAK SPACE}→\N{NO-BREAK SPACE}"
MOST_REASONS = 8
NOTABLE_SHIFT = 0.1  # log odds


def shift_section(validation: Validation, context: ReportContext, shows_scores: bool) -> Section:
    blocks, findings = [_variable_table(validation, context)], [*_lacking(validation)]
    if validation.organs.height and shows_scores:
        blocks.append(_organ_table(validation.organs))
        findings += _shifted_organs(validation.organs)
    if validation.scored.refused.height:
        blocks.append(_reason_table(validation.scored.refused, context.disclosure))
    findings.append(_turned_away(validation, context))
    notes = validation.file_faults if not context.disclosure.rounds else []
    return Section(title="How the data differ", blocks=blocks, notes=notes, findings=findings)


def _lacking(validation: Validation) -> Iterator[str]:
    lacking = validation.variables.filter(differences=LACKING)["label"]
    if len(lacking):
        yield f"Of what the model reads, these data lack: {'; '.join(lacking)}."


def _variable_table(validation: Validation, context: ReportContext) -> Table:
    is_private = validation.card.origin.credentialed and not context.is_restricted
    sides = {"training": Disclosure(rounds=is_private), "here": context.disclosure}
    rows = []
    for row in validation.variables.sort(
        pl.col("differences") == "", maintain_order=True
    ).to_dicts():
        shares, counts, medians = [], [], []
        for side, disclosure in sides.items():
            stays, measured = row[f"stays_{side}"], row[f"measured_{side}"]
            shares.append(WITHHELD if stays is None else _share(measured, stays, disclosure))
            is_shown = row[f"median_{side}"] is not None and disclosure.rounded(measured)
            counts.append(f"{row[f'values_{side}']:g}" if is_shown else WITHHELD)
            medians.append(f"{row[f'median_{side}']:.4g}" if is_shown else WITHHELD)
        name = f"{row['label']} ({row['unit']})" if row["unit"] else row["label"]
        pairs = [ARROW.join(pair) for pair in (shares, counts, medians)]
        rows.append([name, row["read_from"] or WITHHELD, *pairs, row["differences"]])
    notes = [
        "Each pair is the training stays → these stays. The values a stay and the median are "
        "those of the middle stay that has any. A variable that the data lack counts as unmeasured."
    ]
    if validation.card.support is None:
        notes.append("This model's folder does not describe its training stays.")
    columns = ["Variable", "Read from", "Stays that have it", "Values a stay", "Median", "Differs"]
    return Table(
        title="The model's variables, in training and here",
        topic="Variables",
        columns=columns,
        rows=rows,
        notes=notes,
    )


def _share(part: int, whole: int, disclosure: Disclosure) -> str:
    share = disclosure.share(part, whole)
    if share == WITHHELD and whole >= 4 * SMALLEST_COUNT:
        return "~0%" if 2 * part < whole else "~100%"
    return share


def _organ_table(organs: pl.DataFrame) -> Table:
    rows = [
        [
            capitalised(row["organ"]),
            f"{row['training']:+.3f}",
            f"{row['here']:+.3f}",
            DIFFERENCE.format(**row),
            "not measured" if row["auroc"] is None else f"{row['auroc']:.3f}",
        ]
        for row in organs.iter_rows(named=True)
    ]
    return Table(
        title="Which organs shifted",
        topic="Organs",
        columns=["Organ", "In training", "Here", "Shift", "AUROC of the organ alone, here"],
        rows=rows,
        notes=[
            "Each organ's mean contribution to the log odds. A shift comes from other patients or "
            "from other charting. Its 95% interval resamples the patients here."
        ],
    )


def _shifted_organs(organs: pl.DataFrame) -> Iterator[str]:
    is_clear = (pl.col("low") > 0) | (pl.col("high") < 0)
    shifted = organs.filter(is_clear, pl.col("value").abs() >= NOTABLE_SHIFT)
    listed = [f"{organ} {shift:+.2f}" for organ, shift in shifted.select("organ", "value").rows()]
    if listed:
        yield f"These organs shifted against training, in log odds: {', '.join(listed)}."
    else:
        yield f"No organ's contribution shifted clearly by {NOTABLE_SHIFT} log odds or more."


def _turned_away(validation: Validation, context: ReportContext) -> str:
    if validation.file_faults:
        absent = " or ".join(validation.scored.screen.evidence.absent_organs)
        cause = f"none has a measurement of the {absent} group" if absent else "a unit seems wrong"
        return f"Every stay is scored, but predict would turn them all away, since {cause}."
    stays = context.disclosure.count_and_share(validation.turned_away, validation.counts["stays"])
    when = " at one hour or more" if context.task.hourly else ""
    return f"Every stay is scored. Of them, predict would turn away {stays}{when}."


def _reason_table(refused: pl.DataFrame, disclosure: Disclosure) -> Table:
    """A reason may name a stay's own hours, so a shared page has only those that many share."""
    first = refused.unique("stay_id", keep="first", maintain_order=True)
    counts = first["reason"].value_counts().sort("count", "reason", descending=[True, False])
    fewest = SMALLEST_COUNT if disclosure.rounds else 1
    named = counts.filter(pl.col("count") >= fewest).head(MOST_REASONS)
    rows = [[capitalised(reason), disclosure.count(count)] for reason, count in named.rows()]
    if others := first.height - int(named["count"].sum()):
        rows.append(["Other reasons", disclosure.count(others)])
    return Table(
        title="Why predict would turn stays away",
        topic="Turned away",
        columns=["Reason", "Stays"],
        rows=rows,
        notes=["restricted/turned_away.csv lists each stay.", *disclosure.notes],
    )
