"""Pages shown inside a notebook."""

import html
from typing import TYPE_CHECKING, Self

from protodoctor.explain.records import Explanation

if TYPE_CHECKING:
    from protodoctor.explain.case import Case


def inline(page: str) -> str:
    """Put a page in a frame, so that its style does not reach the notebook around it."""
    style = "width: 100%; height: 80vh; min-height: 600px; border: 0; background: white"
    return f'<iframe sandbox srcdoc="{html.escape(page)}" style="{style}"></iframe>'


class ShownExplanation(Explanation):
    """An explanation that a notebook shows as its page."""

    @classmethod
    def of(cls, case: "Case") -> Self:
        shown = cls(**dict(case.explanation))
        shown.__dict__["_case"] = case  # no field, so it is neither compared nor written out
        return shown

    def _repr_html_(self) -> str:
        from protodoctor.report.case import case_html  # it imports Matplotlib

        return inline(case_html(self.__dict__["_case"]))
