"""The versions of what users store, and how each older one is read.

An upgrade happens in memory. The stored files are never changed.
"""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from protodoctor.core.errors import InputError
from protodoctor.core.files import read_config
from protodoctor.core.schema import Schema, with_concepts

COHORT_FORMAT = 2
MODEL_FORMAT = 3
Content = dict[str, Any]

# Format 1 named a module and a function. Format 2 names an entry of the model registry.
_ALGORITHMS = {
    "networks.aicare:AICare": "aicare",
    "networks.concare:ConCare": "concare",
    "networks.lstm:ChannelwiseLSTM": "channelwise-lstm",
    "networks.lstm:PlainLSTM": "lstm",
    "networks.pahnet:PahNet": "pahnet",
    "networks.plus:ProtoDoctorPlus": "protodoctor-plus",
    "networks.protodoctor:ProtoDoctor": "protodoctor",
    "networks.protorynet:ProtoryNet": "protorynet",
    "tabular.boosting:fit_xgboost": "xgboost",
    "tabular.ebm:fit_ebm": "ebm",
    "tabular.logistic:fit_logistic": "lr",
}


def upgrade_cohort(facts: Content, path: Path) -> Content:
    """Return the content of a cohort.json with every key that today's format has."""
    if _version(facts, COHORT_FORMAT, path) == COHORT_FORMAT:
        return facts
    split = facts["split"]
    # Format 1 did not record its source, so it is treated as one that needs credentials.
    origin = {"source": "unknown", "title": "An extracted cohort", "credit": ""}
    origin["split"] = f"hash, seed {split['seed']}" if split["method"] == "hash" else "official"
    return facts | {
        "origin": origin | {"credentialed": True},
        "protocol": "corrected" if facts["schema"]["apply_limits"] else "benchmark",
        "task": _mortality(),
        "where": None,
        "flow": _upgrade_counts(facts["flow"]),
        "parts": _upgrade_counts(facts["parts"]),
        "alerts": [],
        "schema": _upgrade_schema(facts["schema"]),
    }


def upgrade_labels(stays: pl.DataFrame, hours: int) -> pl.DataFrame:
    """Return the labels of a format 1 cohort, which kept them among its stays."""
    return stays.select("stay_id", hours=pl.lit(hours, pl.Int64), label="mortality")


def upgrade_card(card: Content, path: Path) -> Content:
    """Return the content of a model.json with every key that today's format has."""
    if _version(card, MODEL_FORMAT, path) > 1:
        return card
    card, recipe = dict(card), dict(card["recipe"])
    recipe["algorithm"] = _ALGORITHMS.get(recipe.pop("code"), recipe["name"])
    origin = {key: value for key, value in card.pop("stamp").items() if key != "changed"}
    return card | {
        "recipe": recipe,
        "origin": origin,
        "task": _mortality(),
        "description": _upgrade_schema(card["description"]),
    }


def upgrade_cited(weights: Content) -> list[Content]:
    """Return the stays that a format 1 network cites. Its weights hold their very ids."""
    ids = {int(stay) for name in weights if name.endswith("stays") for stay in weights[name]}
    return [{"number": stay, "stay_id": stay} for stay in sorted(ids)]


def upgrade_forest(weights: Content) -> Content:
    """Return the nodes of a format 2 random forest, which was stored as scikit-learn's own."""
    import skops.io

    stored = weights["estimator"].tobytes()
    forest = skops.io.loads(stored, trusted=["sklearn.tree._tree.Tree"])
    trees = [estimator.tree_ for estimator in forest.estimators_]
    children = np.concatenate([np.c_[tree.children_left, tree.children_right] for tree in trees])
    return weights | {
        "column": np.concatenate([tree.feature.clip(min=-1) for tree in trees]).astype(np.int32),
        "cut": np.concatenate([tree.threshold for tree in trees]),
        "children": children.astype(np.int32),
        "node_mean": np.concatenate([tree.value[:, 0, 1] for tree in trees]),
        "sizes": np.array([tree.node_count for tree in trees]),
    }


def _version(content: Content, newest: int, path: Path) -> int:
    version = int(content["format_version"])
    if version > newest:
        raise InputError(
            f"{path} has format {version}, and this release reads formats up to {newest}. "
            "Upgrade protodoctor."
        )
    return version


def _mortality() -> Content:
    """Return the only task that format 1 knew."""
    return {"name": "mortality", **read_config("tasks")["mortality"]}


def _upgrade_counts(counts: dict[str, Content]) -> dict[str, Content]:
    return {
        name: {"stays": row["stays"], "patients": row["patients"], "positive": row["deaths"]}
        for name, row in counts.items()
    }


def _upgrade_schema(schema: Content) -> Content:
    return with_concepts(Schema(**schema)).model_dump()
