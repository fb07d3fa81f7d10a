"""Judge one model on extracted data, which may be another hospital's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from protodoctor.core.origin import Origin
from protodoctor.evaluation import recalibration
from protodoctor.evaluation.bootstrap import INTERVAL, interval
from protodoctor.evaluation.extracted import Extracted
from protodoctor.evaluation.hourly import WHOLE_STAY, hourly_scores
from protodoctor.evaluation.matching import as_model_reads, compare_variables, matched_events
from protodoctor.evaluation.measures import Resampled, tidy
from protodoctor.evaluation.recalibration import RECALIBRATED, Recalibration
from protodoctor.evaluation.risks import Risks, outcome_counts
from protodoctor.evaluation.subgroups import subgroup_scores
from protodoctor.evaluation.unseen import STAYS, shared_patients, unseen_stays
from protodoctor.features.cohort import Cohort
from protodoctor.metrics.ranking import auroc
from protodoctor.models.interface import Model
from protodoctor.models.organ_effects import ORGAN_MEANS, organ_effects
from protodoctor.models.support import Support
from protodoctor.prediction.held_out import prediction_rows
from protodoctor.prediction.screening import Screen
from protodoctor.prediction.whole_stays import STAYS_A_BLOCK

DRAWS = 1000


@dataclass
class Matched:
    """Some stays as their source has them, and as a model reads them."""

    model: Model
    theirs: Cohort

    @cached_property
    def screen(self) -> Screen:
        return Screen(self.model.card)

    @cached_property
    def events(self) -> pl.DataFrame:
        return matched_events(self.theirs, self.screen.schema)

    @cached_property
    def cohort(self) -> Cohort:
        return as_model_reads(self.theirs, self.screen.cleaned(self.events), self.model.card)

    @cached_property
    def predictions(self) -> pl.DataFrame:
        return prediction_rows(self.model, self.cohort, earlier_stages=False)

    @cached_property
    def support(self) -> Support:
        return Support.of(self.cohort)

    @cached_property
    def refused(self) -> pl.DataFrame:
        """The samples to which `predict` would give no risk, each with its reason."""
        frames = []
        for block in self.theirs.stays.select("stay_id").iter_slices(STAYS_A_BLOCK):
            inside = pl.col("stay_id").is_in(block["stay_id"].implode())
            samples = self.theirs.samples.filter(inside)
            frames.append(self.screen.judge(self.events.filter(inside), samples).refused)
        return pl.concat(frames)


class Validation:
    """Each table is worked out when it is first asked for. All intervals are of 95%."""

    def __init__(
        self, model: Model, data: Extracted, part: str = "test", draws: int = DRAWS
    ) -> None:
        self.model, self.card, self.draws, self.part = model, model.card, draws, part
        self.unseen = unseen_stays(model.card, data)
        self.identity, self.notes = self.unseen.cohort.identity, list(data.notes)
        self.scored = Matched(model, self.unseen.part(part))
        self.predictions = self.scored.predictions
        self.counts = outcome_counts(self.predictions)

    @property
    def is_own_data(self) -> bool:
        return self.unseen.parts is not None

    @property
    def origin(self) -> Origin:
        return self.identity.origin

    @property
    def has_both_outcomes(self) -> bool:
        return 0 < self.counts["positive"] < self.counts["stays"]

    @property
    def alerts(self) -> list[str]:
        """What may make the scores look better than they are."""
        fitted_to = self.card.fitted.get(RECALIBRATED, {}).get("stays")
        if self.is_own_data:
            return (
                [] if self.part == "test" else ["Training saw these stays, so the scores flatter."]
            )
        if fitted_to == self.unseen.cohort.facts["fingerprints"].get(STAYS, ""):
            return ["The model was recalibrated on these very stays, so its calibration flatters."]
        shared = shared_patients(self.card.origin, self.origin)
        return [shared] if shared else []

    @cached_property
    def risks(self) -> Risks:
        return Risks.of(self.predictions)

    @cached_property
    def resampled(self) -> Resampled:
        return Resampled(self.predictions, self.draws)

    @cached_property
    def metrics(self) -> pl.DataFrame:
        """Rows of metric, value, low and high. There are none where all stays end alike."""
        if not self.has_both_outcomes:
            return tidy({})
        scores = tidy(self.resampled.scores(self.predictions["risk"].to_numpy()))
        if self.by_hour is None:
            return scores
        alarms = self.by_hour.filter(span=WHOLE_STAY).select(scores.columns)
        return pl.concat([scores, alarms]).unique("metric", keep="first", maintain_order=True)

    @cached_property
    def by_hour(self) -> pl.DataFrame | None:
        if not self.card.task.hourly:
            return None
        draws = len(self.resampled.weights) - 1
        return hourly_scores(self.predictions, self.scored.theirs.stays, self.card.task, draws)

    @cached_property
    def net_benefits(self) -> pl.DataFrame:
        return self.resampled.net_benefits(self.predictions["risk"].to_numpy())

    @cached_property
    def subgroups(self) -> pl.DataFrame:
        theirs = self.scored.theirs
        return subgroup_scores(self.risks, theirs.stays, theirs.schema, self.draws)

    @cached_property
    def variables(self) -> pl.DataFrame:
        scored = self.scored
        return compare_variables(
            self.card, scored.theirs.schema, scored.support, scored.screen.schema
        )

    @cached_property
    def organs(self) -> pl.DataFrame:
        """How far each organ's mean contribution lies from training's, the farthest first."""
        rows, slope = [], self.card.calibration.slope
        means, labels = self.card.fitted.get(ORGAN_MEANS, {}), self.resampled.labels
        for organ, effects in organ_effects(self.model, self.scored.cohort).items():
            here, training = slope * self.resampled.mean(effects), slope * means.get(organ, np.nan)
            alone = auroc(labels, effects) if effects.any() and self.has_both_outcomes else None
            rows.append((organ, training, here[0], *interval(here - training), alone))
        columns = {"organ": pl.String, "training": pl.Float64, "here": pl.Float64} | INTERVAL
        table = pl.DataFrame(rows, columns | {"auroc": pl.Float64}, orient="row")
        return table.sort(pl.col("value").abs(), descending=True)

    @cached_property
    def file_faults(self) -> list[str]:
        """Why `predict` would refuse these stays as one file, if it would."""
        _ = self.scored.refused  # the screen gathers its evidence while it judges
        return self.scored.screen.evidence.faults("The data")

    @cached_property
    def turned_away(self) -> int:
        """The number of stays to which `predict` would give no risk, or not at every hour."""
        return (
            self.counts["stays"] if self.file_faults else self.scored.refused["stay_id"].n_unique()
        )

    @cached_property
    def recalibration(self) -> Recalibration:
        """The model's own test stays choose nothing, so its validation stays recalibrate it."""
        fitting = Matched(self.model, self.unseen.part("val")) if self.is_own_data else self.scored
        recalibration.require_enough(fitting.predictions)
        change = recalibration.fit_change(fitting.predictions)
        risks = self.predictions["risk"].to_numpy()
        if self.is_own_data:
            method = "fitted to the validation stays"
            new_risks = recalibration.changed(risks, change)
        else:
            method = f"by {recalibration.FOLDS}-fold cross-validation by patient"
            new_risks = recalibration.cross_validated(self.predictions)
        before, after = self.resampled.scores(risks), self.resampled.scores(new_risks)
        gain = {name: after[name] - before[name] for name in before if name in after}
        stages = {"before": before, "after": after, "change": gain}
        scores = pl.concat(
            tidy(own).with_columns(when=pl.lit(when)) for when, own in stages.items()
        )
        stays = self.unseen.cohort.facts["fingerprints"].get(STAYS, "")
        model = recalibration.recalibrated(self.model, change, self.origin, stays, fitting.support)
        return Recalibration(model, change, scores, method)
