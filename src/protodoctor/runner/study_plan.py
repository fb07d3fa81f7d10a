"""The jobs of the GAM study."""

from itertools import product

from protodoctor.runner.calls import call
from protodoctor.runner.plan import Plan

TABLES = ["1", "2", "5", "6", "7", "11", "survivors", "imputation", "balancing", "settings"]
FIGURES = ["1", "2", "3", "4", "5", "7", "balancing"]


class StudyPlan:
    def __init__(self, plan: Plan) -> None:
        self.design, self.work = plan.settings.study, f"{plan.work}/study"
        # A source without the ICU's lengths of stay gets no jobs for those tasks.
        has_lengths = "los_hours" in plan.source.facts
        self.tasks = [t for t, least in self.design.tasks.items() if has_lengths or not least]
        self.tables = plan.tables(*(f"tabular-{name}" for name in TABLES))
        self.figures = plan.figures(plan.shareable, *(f"tabular-{name}" for name in FIGURES))

    def files(self, name: str, folds: int | None = None) -> list[str]:
        jobs = product(self.tasks, range(self.design.folds)[:folds])
        return [f"{self.work}/{task}/fold{fold}/{name}.json" for task, fold in jobs]

    @property
    def fits(self) -> list[str]:
        names = list(self.design.models) if self.design.job_per_model else ["all"]
        return [path for name in names for path in self.files(f"fits-{name}")]

    def fitting_call(self, task: str, fold: str, model: str) -> str:
        design = self.design
        return self._call(
            "papers.gam_study.folds:fit_fold",
            list(design.models) if model == "all" else [model],
            task=task,
            fold=fold,
            keep=design.selection.keep,
            published=design.selection.published.get(task, []),
            deciding_stays=design.deciding_stays,
        )

    def appendix_call(self, task: str, fold: str) -> str:
        names = [name for name, model in self.design.models.items() if model.family != "variant"]
        appendix = self.design.appendix.model_dump()
        return self._call(
            "papers.gam_study.appendix:run_appendix", names, task=task, fold=fold, appendix=appendix
        )

    def _call(self, code: str, names: list[str], **arguments: object) -> str:
        models = {name: self.design.models[name] for name in names}
        uses = [model.code.split(":")[0] for model in models.values()]
        return call(code, uses, models={n: m.model_dump() for n, m in models.items()}, **arguments)
