"""Where a cohort or a model comes from. Training stores this, so it holds no wording."""

from pathlib import Path
from typing import Self

from protodoctor.core.files import read_json
from protodoctor.core.schema import Record


class Origin(Record):
    source: str
    title: str
    credit: str
    credentialed: bool
    split: str
    release: str | None = None
    preset: str = ""  # a cohort has none

    def with_release(self, facts: Path) -> Self:
        """Add the release that the source's reader recognised."""
        return self.model_copy(update={"release": read_json(facts)["release"]})
