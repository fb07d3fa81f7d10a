"""The atlas names courses as explanations do, and the audit tells near citations from chance."""

import numpy as np
import pytest
from invented_unit import fit, organ_model, unit

from protodoctor.explain.atlas import Atlas
from protodoctor.explain.audit import SAME_ORGAN, audit
from protodoctor.explain.case import Case
from protodoctor.explain.citations import EQUAL_RISK
from protodoctor.report import atlas as atlas_blocks
from protodoctor.report.context import ReportContext


@pytest.fixture(scope="module")
def atlas():
    return Atlas(organ_model(), unit(), 10)


def test_a_course_has_one_name_and_one_count_everywhere(atlas):
    listed = {course.id: course for course in atlas.courses}
    for cited in Case(atlas.model, unit().part("test").take(np.array([0]))).explanation.courses:
        course = listed[cited.id]
        assert cited.description == f"the cited stay: {atlas.itself(course)}"
        assert (cited.organ, cited.training_stays) == (course.organ, len(course.rows))
        assert cited.training_deaths == atlas.training.labels[course.rows].sum()


def test_an_organs_courses_are_told_apart_by_their_values(atlas):
    chosen = atlas.chosen("kidneys")
    assert min(course.patients for course in chosen) >= 10
    assert len({atlas.typical(course) for course in chosen}) == len(chosen) >= 3
    urea = np.nanmedian(atlas.training.trends[chosen[0].rows, 2, 10])
    assert atlas.typical(chosen[0]).startswith(f"high urea ({urea:.0f} mg/dL")
    assert atlas.words(chosen[-1]) == "no marked abnormality"


def test_the_shared_atlas_names_no_stay_and_rounds_its_counts(atlas, monkeypatch):
    monkeypatch.setattr(atlas_blocks, "curve_pictures", lambda *_, **__: [])
    context = ReportContext.of(atlas.model.card).model_copy(update={"credentialed": True})
    for table in atlas_blocks.shared_atlas("organs", atlas, context):
        assert "ENC-" not in table.model_dump_json()
        assert all(cell.split(" ")[0].endswith("0") for row in table.rows for cell in row[3:])
    assert "ENC-" in atlas_blocks.private_atlas("organs", atlas, context.restricted)[0].rows[0][1]


def test_cited_stays_are_far_nearer_than_stays_of_equal_risk():
    measures = audit([organ_model(0), organ_model(1)], unit().part("train"), unit().part("test"))
    assert measures["Closer, median organ"] < 0.04
    assert measures["Closer, circulation" + EQUAL_RISK] == pytest.approx(0.5, abs=0.12)
    assert measures["True findings"] > max(0.9, measures["True findings" + EQUAL_RISK])
    assert measures[SAME_ORGAN] > 0.85


def test_a_tiny_cohort_has_an_audit_and_shares_no_course():
    tiny = unit(30, seed=2)
    model = fit(tiny, networks=1, passes=1)
    assert audit([model], tiny.part("train"), tiny.part("test"))["Prototypes"] > 0
    blocks = atlas_blocks.shared_atlas(
        "organs", Atlas(model, tiny, 10), ReportContext.of(model.card)
    )
    assert [block.rows for block in blocks] == [[], []]
