"""Figure 6, ProtoDoctor's dW, and Figure B2, ProtoryNet's hourly prototypes."""

import textwrap

import numpy as np
from matplotlib.figure import Figure

from protodoctor.explain.decomposition import Weights, array
from protodoctor.explain.describe import course_words
from protodoctor.explain.records import NOTICE
from protodoctor.features.cohort import Cohort, StayId
from protodoctor.features.grid import clinical_values
from protodoctor.models.interface import Model
from protodoctor.models.nn.model import NetworkModel
from protodoctor.models.prototype.courses import CourseNetwork
from protodoctor.models.prototype.protorynet import ProtoryNet
from protodoctor.report.drawing import PATIENT, new_figure, styled


@styled
def draw_interaction(model: Model, descriptions: dict[int, str], origin: str) -> Figure:
    assert isinstance(model, NetworkModel) and isinstance(model.network, CourseNetwork)
    weights = Weights.of(model.network)
    courses = np.argsort(-weights.course)
    offsets = weights.average_patients - weights.baseline
    cohorts = np.array([c for c in np.argsort(offsets) if weights.cases[:, c].any()])
    height = 0.19 * len(courses) + 2
    figure = new_figure(10, height, origin)
    axes = figure.add_axes((0.42, 1.1 / height, 0.48, 1 - 1.45 / height))
    table = weights.interaction[np.ix_(courses, cohorts)]
    reach = max(np.abs(table).max(), 0.1)
    image = axes.pcolormesh(
        table, cmap="RdBu_r", vmin=-reach, vmax=reach, edgecolors="white", linewidth=0.5
    )
    labels = [
        f"{descriptions.get(number, '')}   {number} ({weight:+.2f})"
        for number, weight in zip(weights.course_ids[courses], weights.course[courses], strict=True)
    ]
    axes.set_yticks(np.arange(len(courses)) + 0.5, labels, fontsize=7.5)
    names = [f"{c} ({offsets[c]:+.2f})" for c in cohorts]
    axes.set_xticks(np.arange(len(cohorts)) + 0.5, names, rotation=90, fontsize=7.5)
    axes.invert_yaxis()
    axes.set_xlabel("Cohort (its log odds above the baseline, for an average course)")
    axes.set_title("Course (its own weight)", loc="left", x=-0.02, ha="right")
    axes.set_title("Course-by-cohort adjustment dW", weight="bold")
    bar = figure.add_axes((0.915, 1.1 / height, 0.015, min(1 - 1.45 / height, 2.5 / height)))
    figure.colorbar(image, cax=bar, label="Log odds per unit of similarity")
    return figure


@styled
def draw_trajectories(
    model: Model, cohort: Cohort, stays: dict[str, StayId], origin: str
) -> Figure:
    """Draw which prototype hour each hour of the `stays` is nearest to."""
    assert isinstance(model, NetworkModel)
    network, schema = model.network, cohort.schema
    assert isinstance(network, ProtoryNet)
    patients = [cohort.take(cohort.rows_of([stay])) for stay in stays.values()]
    likeness = np.vstack([array(network.hourly_likeness(model.stays(p))) for p in patients])
    risks = [model.risks(patient)[0] for patient in patients]
    used = [np.unique(own.argmax(axis=1)) for own in likeness]
    sizes = [len(prototypes) + 1 for prototypes in used]
    height = 0.2 * sum(sizes) + 2.2
    figure = new_figure(11.5, height, f"{origin}\nProtoryNet, {model.card.protocol}. {NOTICE}")
    place = {
        "left": 0.42,
        "right": 0.92,
        "top": 1 - 0.35 / height,
        "bottom": 0.85 / height,
        "hspace": 1.4 / (height - 1.9),
    }
    panels = figure.subplots(len(stays), squeeze=False, height_ratios=sizes, gridspec_kw=place)[
        :, 0
    ]
    hours, least = np.arange(1, cohort.hours + 1), likeness.max(axis=2).min()
    for axes, (fate, stay), own, prototypes, risk in zip(
        panels, stays.items(), likeness, used, risks, strict=True
    ):
        level = np.searchsorted(prototypes, own.argmax(axis=1))
        axes.step(hours, level, where="mid", color=PATIENT, linewidth=0.6, zorder=0)
        dots = axes.scatter(
            hours, level, c=own.max(axis=1), cmap="viridis", vmin=least, vmax=1, s=22
        )
        labels = []
        for k in prototypes:
            source, hour = model.stay_ids(network.stays)[k], int(network.hours[k])
            values, measured = clinical_values(
                cohort.grid[cohort.rows_of([source])[0], : hour + 1], schema
            )
            late = np.where(measured.any(axis=0), values[-1], np.nan)
            words = course_words(late, schema, list(range(len(late))))
            labels.append(
                textwrap.shorten(words, 60, placeholder=" …")
                + f"   (cited stay {source}, hour {hour + 1})"
            )
        axes.set_yticks(range(len(prototypes)), labels, fontsize=7.5)
        axes.set_ylim(-0.8, len(prototypes) - 0.2)
        axes.set_title(f"Stay {stay}, who {fate}: risk {risk:.1%}", weight="bold")
    panels[-1].set_xlabel("Hours since admission")
    figure.colorbar(
        dots, cax=figure.add_axes((0.935, 0.3, 0.012, 0.4)), label="Similarity in the model"
    )
    return figure
