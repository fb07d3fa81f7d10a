"""What every table, figure and page knows about its run, and says of where it comes from."""

from typing import Self

from protodoctor.cohorts.tasks import Identity, Task, load_tasks
from protodoctor.core.origin import Origin
from protodoctor.report.disclosure import Disclosure

PAPERS_SOURCE, PAPERS_TASK = "mimic3", "mortality"


class ReportContext(Origin):
    """A run's data, question and settings, and whether the output is for sharing."""

    task: Task
    where: str | None = None
    added_variables: list[str] = []
    changed: list[str] = []  # the settings by which the user departs from the preset
    is_restricted: bool = False

    @classmethod
    def of(cls, identity: Identity) -> Self:
        """Return the context of a cohort or a model."""
        return cls(**identity.origin.model_dump(), task=identity.task, where=identity.where)

    @property
    def restricted(self) -> Self:
        """The same run for a file under restricted/, which may hold exact counts and patients."""
        return self.model_copy(update={"is_restricted": True})

    @property
    def disclosure(self) -> Disclosure:
        return Disclosure(rounds=self.credentialed and not self.is_restricted)

    @property
    def asks_papers_question(self) -> bool:
        """Whether the run predicts what the papers did, of the same stays and variables."""
        papers = load_tasks()[PAPERS_TASK]
        return self.task == papers and not self.where and not self.added_variables

    @property
    def shows_published(self) -> bool:
        """Whether the papers' numbers may stand beside this run's."""
        return self.source == PAPERS_SOURCE and self.asks_papers_question

    @property
    def warning(self) -> str:
        """Why these results must not be quoted, if they must not."""
        if self.source == "simulated":
            return "SIMULATED DATA: these results say nothing about real patients."
        if self.release and self.release.endswith("demo"):
            return "DEMO DATA: 100 patients are too few for any score to mean something."
        if self.preset == "quick":
            return "QUICK PRESET: the models are undertrained."
        return ""

    @property
    def data_name(self) -> str:
        return self.release or self.title

    @property
    def question(self) -> str:
        """Such as "In-hospital mortality, where age >= 65"."""
        title = self.task.words.title
        return f"{title}, where {self.where}" if self.where else title

    @property
    def origin(self) -> str:
        facts = {"Source": self.data_name, "Task": self.question}
        if self.added_variables:
            facts["Added variables"] = ", ".join(self.added_variables)
        facts |= {"Preset": self.preset, "Split": self.split}
        if self.changed:
            facts["Preset"] += f", with changed {', '.join(self.changed)}"
        return " ".join(f"{name}: {value}." for name, value in facts.items() if value)

    @property
    def line(self) -> str:
        """The footnote of a table or a figure."""
        return f"{self.warning} {self.origin}".strip()
