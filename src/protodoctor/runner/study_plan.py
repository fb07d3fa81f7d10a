"""The tasks and jobs of the GAM study."""

import re
import sys
from itertools import product
from typing import Any

from protodoctor.cohorts.labels import FACTS, conditions
from protodoctor.cohorts.tasks import Task, load_tasks
from protodoctor.core.errors import InputError, raise_all, unknown
from protodoctor.papers.gam_study.settings import PAPERS_TASKS, Contender, StudyModel
from protodoctor.runner.calls import call
from protodoctor.runner.job import ERROR_MARK
from protodoctor.runner.plan import Plan
from protodoctor.runner.task_choice import choose_task, known_tasks

TABLES = ["1", "2", "5", "6", "7", "11", "survivors", "imputation", "balancing", "settings"]
FIGURES = ["1", "2", "3", "4", "5", "7", "balancing"]


class StudyPlan:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.design, self.work = plan, plan.settings.study, f"{plan.work}/study"
        self.is_possible = not plan.task.hourly
        self.tables = plan.tables(*(f"tabular-{name}" for name in [*TABLES, "shapes"]))
        self.figures = plan.figures(plan.shareable, *(f"tabular-{name}" for name in FIGURES))
        self.models = {name: self._contender(name, m) for name, m in self.design.models.items()}
        self.titles: dict[str, str] = {}
        self.tasks: dict[str, Task] = {}  # those that the source can label, the run's own first
        self.unlabelled: dict[str, str] = {}  # the reason, for each of the others
        if self.is_possible:
            for name, value in self.design.tasks.items():
                self._add_task(name, value)
        # A task's name may hold any character, and a folder's may not.
        self.folders = {
            name if re.fullmatch("[a-z0-9-]+", name) else f"task_{number}": name
            for number, name in enumerate(self.tasks)
        }

    def _contender(self, name: str, model: StudyModel) -> Contender:
        able = {
            n: e for n, e in self.plan.models.items() if e.kind in ("estimator", "scikit-learn")
        }
        raise_all([*unknown("model for the GAM study", [model.like or name], able)])
        entry, fields = able[model.like or name], model.model_dump()
        if entry.outside:  # a user's classifier starts from its own settings
            fields["preset"] = entry.settings | model.preset
            fields["preset"].pop("reads")
        return Contender(**fields, entry=entry)

    def _add_task(self, name: str, value: str | float | None) -> None:
        settings, source = self.plan.settings, self.plan.source
        task = _named_task(name, value, known_tasks(source, settings.tasks), self.design.hours)
        is_papers = value is None and name not in settings.tasks
        self.titles[name] = PAPERS_TASKS[name] if is_papers else task.words.title
        needed = conditions(task, None)["label"].names
        lacking = [FACTS[fact] for fact in FACTS if fact in needed and fact not in source.facts]
        if lacking:
            self.unlabelled[name] = f"the source has no {' and no '.join(lacking)}"
        elif isinstance(value, float):
            self.tasks[name] = task
        else:
            self.tasks[name] = choose_task(settings.model_copy(update={"task": task.name}), source)

    def require_window(self, wildcards: Any) -> list[str]:
        """Refuse an hourly task. The study's first rule calls this for its input."""
        if not self.is_possible:
            sys.exit(
                f"{ERROR_MARK}The GAM study gives one risk a stay, and the task "
                f"{self.plan.task.name} asks for one every hour. Run `neural`, or choose a task "
                "with one label a stay."
            )
        return []

    @property
    def variables(self) -> list[str] | None:
        """The variables that study.yaml lists for the source and those added, or None for all."""
        settings = self.plan.settings
        listed = self.design.variables.get(self.plan.source.variables or settings.source)
        return listed + settings.add_variables if listed else None

    def files(self, name: str) -> list[str]:
        jobs = product(self.folders, range(self.design.folds))
        return [f"{self.work}/{folder}/fold{fold}/{name}.json" for folder, fold in jobs]

    @property
    def fits(self) -> list[str]:
        names = list(self.design.models) if self.design.job_per_model else ["all"]
        return [path for name in names for path in self.files(f"fits-{name}")]

    @property
    def appendices(self) -> list[str]:
        folds = range(min(self.design.folds, self.design.appendix.folds))
        return [f"{self.work}/appendix-fold{fold}.json" for fold in folds]

    def fitting_call(self, folder: str, fold: str, model: str) -> str:
        design, task = self.design, self.folders[folder]
        return self._call(
            "papers.gam_study.folds:fit_fold",
            list(design.models) if model == "all" else [model],
            task=task,
            fold=fold,
            keep=design.selection.keep,
            published=design.selection.published.get(task, []),
            deciding_stays=design.deciding_stays,
        )

    def appendix_call(self, fold: str) -> str:
        names = [name for name, model in self.design.models.items() if model.family != "variant"]
        appendix = self.design.appendix.model_dump()
        return self._call(
            "papers.gam_study.appendix:run_appendix", names, fold=fold, appendix=appendix
        )

    def _call(self, code: str, names: list[str], **arguments: object) -> str:
        models = {name: self.models[name] for name in names}
        uses = [source for model in models.values() for source in model.entry.sources]
        return call(code, uses, models={n: m.model_dump() for n, m in models.items()}, **arguments)


def _named_task(name: str, value: str | float | None, known: dict[str, Task], hours: int) -> Task:
    """Return the task that one entry of study.tasks stands for."""
    if value is None and name == "mortality":
        value = name
    if value is None or (name in load_tasks() and value != name):
        example = name if name in known else "readmission"
        raise InputError(
            f"study.tasks does not say what {name} is, or gives that name another meaning. Give a "
            f"task's name, as in {{{example}: {example}}}, or hours of stay, as in {{los5: 120}}."
        )
    if isinstance(value, float):
        if not hours < value < float("inf"):
            raise InputError(f"study.tasks: give {name} more hours than the window's {hours}.")
        words = {"title": f"Stay over {value / 24:.3g} days"}
        label = f"round(los_hours, 2) >= {value}"  # as the paper's code has it
        return Task.model_validate({"name": name, "label": label, "words": words})
    once_a_stay = [other for other, task in known.items() if not task.hourly]
    raise_all([*unknown("task for the GAM study", [value], once_a_stay)])
    return known[value]
