"""Two test patients, as each model explains them: Figures 4, 5 and B2, and our models' cases."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from protodoctor.explain.case import Case
from protodoctor.features.cohort import Cohort
from protodoctor.features.hourly import open_cohort
from protodoctor.features.quarters import quarter_levels
from protodoctor.models.interface import Model
from protodoctor.models.peers import MOST_SAMPLES, draw
from protodoctor.models.registry import Registry
from protodoctor.models.storage import load_model
from protodoctor.papers.protodoctor.case_figure import draw_paper_case
from protodoctor.papers.protodoctor.explanations import NO_MODEL, PAPERS_MODEL, by_model
from protodoctor.report.blocks import Picture, Section, Table
from protodoctor.report.case_figure import draw_case
from protodoctor.report.case_tables import contributions
from protodoctor.report.context import ReportContext
from protodoctor.report.drawing import draw_absence, named, publish

# By outcome: the paper's figure, and the quantile of that outcome's risks at which its stay lies.
EXAMPLES = {1: ("4", 0.75), 0: ("5", 0.25)}


class Opened(NamedTuple):
    model: Model
    cohort: Cohort

    @classmethod
    def of(cls, folder: Path, models: Registry) -> "Opened":
        return cls(load_model(folder, models), open_cohort(folder.parents[2]))

    def sample(self, like: Cohort) -> Cohort:
        """Return this cohort's samples of the same stay, up to the same hour."""
        stay, hour = like.samples.select("stay_id", "hours").row(0)
        samples = self.cohort.samples
        return self.cohort.take(
            np.flatnonzero((samples["stay_id"] == stay) & (samples["hours"] <= hour))
        )


def write_cases(
    context: ReportContext,
    models: Registry,
    facts: Path,
    folders: list[Path],
    protorynet: list[Path],
    figures: list[Path],
    section: Path,
) -> None:
    """Explain one test stay of each outcome. Either list of model folders may be empty."""
    origin, words = context.with_release(facts).restricted.line, context.task.words
    opened = {name: Opened.of(seeds[0], models) for name, seeds in by_model(folders).items()}
    hourly_prototypes = [Opened.of(folder, models) for folder in protorynet]
    first = sorted(opened, key=lambda name: name != PAPERS_MODEL)[:1]
    others = [*opened.values(), *hourly_prototypes]
    examples = _choose_examples(opened[first[0]], others) if first else {}
    fates = {1: words.positive, 0: words.negative}
    blocks: list[Table | Picture] = []
    for label, (number, quantile) in EXAMPLES.items():
        paths = named(figures, f"protodoctor-{number}")
        if PAPERS_MODEL not in opened or label not in examples:
            publish(draw_absence(NO_MODEL.format(PAPERS_MODEL), origin), "", paths)
        rule = (
            f"The test patient at the {quantile:.0%} point of risk among those who {fates[label]}."
        )
        for name, own in opened.items() if label in examples else ():
            case = Case(own.model, own.sample(examples[label]))
            title = f"A test patient who {fates[label]}, as {models[name].label} explains the risk"
            if name == PAPERS_MODEL:
                source = f"Figure {number} of the ProtoDoctor paper"
                picture = publish(
                    draw_paper_case(case, origin), title, paths, [rule], in_paper=source
                )
            else:
                picture = publish(draw_case(case, origin), title, notes=[rule])
            blocks += [picture, contributions(case)]
    paths = named(figures, "protodoctor-B2")
    if hourly_prototypes and examples:
        from protodoctor.papers.protodoctor.figures import draw_trajectories  # it imports PyTorch

        stays = {fates[label]: own.stays["stay_id"][0] for label, own in examples.items()}
        note = "The encoder reads both ways, so each hour's match also reflects later hours."
        title, source = (
            "The same patients as ProtoryNet's hourly prototypes",
            "Figure B2 of the ProtoDoctor paper",
        )
        figure = draw_trajectories(*hourly_prototypes[0], stays, origin)
        blocks.append(publish(figure, title, paths, [note], in_paper=source))
    else:
        publish(
            draw_absence(NO_MODEL.format("protorynet, or every model that explains"), origin),
            "",
            paths,
        )
    Section(title="Two cases", blocks=blocks).write(section)


def _choose_examples(chooser: Opened, others: list[Opened]) -> dict[int, Cohort]:
    """Choose among the test samples that have measurements, and whose stays `others` know too."""
    test = draw(chooser.cohort.part("test"), MOST_SAMPLES)
    is_fit = np.asarray(quarter_levels(test)[1].any(axis=1))
    for other in others:
        is_fit &= test.samples["stay_id"].is_in(other.cohort.stays["stay_id"].implode()).to_numpy()
    ranked, chosen = np.argsort(chooser.model.risks(test), kind="stable"), {}
    for label, (_, quantile) in EXAMPLES.items():
        own = ranked[is_fit[ranked] & (test.labels[ranked] == label)]
        if len(own):
            chosen[label] = test.take(own[[int(quantile * len(own))]])
    return chosen
