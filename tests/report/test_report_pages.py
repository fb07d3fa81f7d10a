"""The reports of invented runs: what they say, against planted truths and scikit-learn."""

import re

import polars as pl
import pytest
from browser import printed_sheets, read_pages
from counts import Page, exact_in_page, whole
from invented_run import SIGNALS, InventedRun
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score

from protodoctor.cohorts.tasks import Task, load_tasks
from protodoctor.core.errors import InputError
from protodoctor.evaluation.leakage import check
from protodoctor.features.cohort import StoredCohort
from protodoctor.features.scaling import fit_scaling
from protodoctor.models.card import Cited
from protodoctor.models.registry import built_in_models
from protodoctor.models.storage import read_card
from protodoctor.report.context import ReportContext

MIMIC = ReportContext(
    source="mimic3",
    title="MIMIC-III",
    release="MIMIC-III 1.4",
    credit="Invented",
    credentialed=True,
    preset="paper",
    split="official",
    task=load_tasks()["mortality"],
)
HOSTILE = r"=<marquee>$\frac{_}$ {a} 50% & |x|"
LONG_STAY = Task.model_validate(
    {"name": "own", "label": "los_hours > 200", "words": {"outcome": HOSTILE, "events": HOSTILE}}
)
LABELS = {name: entry.label for name, entry in built_in_models().items()}


@pytest.fixture(scope="module")
def papers(tmp_path_factory):
    """Passes for the full MIMIC-III with the papers' settings."""
    return InventedRun(tmp_path_factory.mktemp("papers"), MIMIC).report()


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """Another task on a narrower cohort, with names that a careless page would run."""
    context = MIMIC.model_copy(update={"task": LONG_STAY, "where": "age >= 30", "title": HOSTILE})
    context.release = None
    return InventedRun(tmp_path_factory.mktemp("own"), context, 1503, HOSTILE, HOSTILE).report()


@pytest.fixture(scope="module")
def screens(papers, own, tmp_path_factory):
    shared, restricted = papers.both("report.html")
    views = {
        "laptop": (shared, 1366, 768),
        "phone": (shared, 390, 844),
        "restricted": (restricted, 390, 844),
        "data": (papers.both("data.html")[0], 390, 844),
        "own": (own.both("report.html")[0], 390, 844),
    }
    return dict(zip(views, read_pages(tmp_path_factory.mktemp("b"), *views.values()), strict=True))


def predictions(run, **wanted):
    return pl.read_parquet(run.out / "restricted/predictions.parquet").filter(**wanted)


def mean_over_seeds(score, rows):
    runs = rows.partition_by("seed")
    return sum(score(run["label"], run["risk"]) for run in runs) / len(runs)


def test_the_leaderboard_ranks_every_model_of_the_described_cohort(papers):
    _, *rows = papers.table("leaderboard")
    runs = {m: predictions(papers, protocol="corrected", model=m) for m in SIGNALS["corrected"]}
    aurocs = {model: mean_over_seeds(roc_auc_score, own) for model, own in runs.items()}
    ranked = sorted(aurocs, key=aurocs.get, reverse=True)
    assert (ranked[0], ranked[-1]) == ("protodoctor-no-ethnicity", "lr")
    assert [row[0] for row in rows] == [LABELS[model] for model in ranked]
    for row, model in zip(rows, ranked, strict=True):
        assert row[1].startswith(f"{aurocs[model]:.3f} (")
        assert row[3].startswith(f"{mean_over_seeds(average_precision_score, runs[model]):.3f} (")
        assert row[7] == f"{mean_over_seeds(brier_score_loss, runs[model]):.3f}"
        if model != ranked[0]:
            assert row[2].startswith(f"{aurocs[model] - aurocs[ranked[0]]:+.3f} (")
    assert papers.table("leaderboard-others")[1][:2] == ["benchmark, 48 h", "XGBoost"]


def test_the_tripod_draft_speaks_of_the_leaderboards_cohort(papers):
    draft = {item: text for item, _, text in papers.table("tripod")}
    leader, score = papers.table("leaderboard")[1][:2]
    test = next(row for row in papers.table("cohort") if row[:2] == ["corrected, 48 h", "Test"])
    for item in ("2", "23a"):
        assert f"{leader}, at {score}" in draft[item]
        assert "corrected, 48 h" in draft[item]
    assert f"test {test[2]} stays (Deaths: {test[4]})" in draft["21"]
    assert papers.table("characteristics")[1][4] == test[2]
    assert (
        abs(whole(test[2]) - predictions(papers, protocol="corrected")["stay_id"].n_unique()) <= 5
    )


def test_the_papers_table_and_the_scorecard_agree_with_the_predictions(papers):
    auroc = mean_over_seeds(roc_auc_score, predictions(papers, protocol="benchmark", model="lr"))
    ours = {tuple(row[:2]): row for row in papers.table("protodoctor-4")}
    assert re.fullmatch(rf"{auroc:.4f} ± [\d.]+\*+", ours["Logistic regression", "benchmark"][3])
    assert ours["ProtoDoctor", "benchmark"][5] == "0.8668 ± 0.0013"
    assert ours["ProtoDoctor", "corrected"][5] == ""
    _, *rows = papers.table("scorecard")
    assert len(rows) == 26 + 2 * 105
    verdicts = {(row[1], row[3]): row[4:] for row in rows if row[5] != "not run"}
    board = {row[1]: row[2] for row in papers.table("leaderboard-others")}
    assert verdicts["protodoctor, 48 h", "0.867"] == [board["ProtoDoctor"], "agrees"]
    assert verdicts["xgboost, mortality", "0.880"][1] == "higher"


def test_a_sites_score_is_that_of_its_stays_and_a_tiny_site_is_not_named(papers):
    stays = StoredCohort(papers.cohorts[-1].parent).stays.filter(site="South")
    rows = predictions(papers, protocol="corrected", model="xgboost").join(stays, on="stay_id")
    head, *table = papers.table("subgroups")
    south = dict(zip(head, next(row for row in table if row[:2] == ["Site", "South"]), strict=True))
    assert south["XGBoost"].startswith(f"{mean_over_seeds(roc_auc_score, rows):.3f} (")
    assert south["XGBoost"].endswith(f"; {rows['risk'].mean():.1%}")
    assert "Tiny" not in papers.both("report.html")[0].read_text()


def test_the_first_screen_gives_the_answer(papers, screens):
    leader, score = papers.table("leaderboard")[1][:2]
    stays = papers.table("characteristics")[1][4]
    for screen in ("laptop", "phone"):
        seen = " ".join(screens[screen]["firstScreen"])
        assert f"{leader} ranks first of 4 models, with an AUROC of {score[:5]}" in seen
        assert "which is better than guessing" in seen
        assert "which is more than chance" in seen
        assert f"about {stays} stays" in seen
        assert all(words in seen for words in ("MIMIC-III 1.4", "death in hospital", "No pulse."))
    assert score in screens["laptop"]["firstScreen"]
    assert "ranks first" in (papers.work / "headline.txt").read_text()


def test_the_page_shows_what_the_files_hold(papers, screens):
    shown = screens["laptop"]["tables"]
    assert {"leaderboard", "tripod", "scorecard", "subgroups"} <= shown.keys()
    for name in shown.keys() - {"protodoctor-5", "protodoctor-6"}:
        assert shown[name] == papers.table(name)


def test_pages_fit_a_phone_and_keep_their_contents_in_view(screens):
    for name, page in screens.items():
        assert page["width"] == (1366 if name == "laptop" else 390)
        assert -1 < page["contentsTop"] < 40
        assert (page["deadLinks"], page["brokenImages"]) == ([], 0)
        assert len(set(page["numbers"])) == len(page["numbers"]) > 4
        assert len(set(page["terms"])) == len(page["terms"])
        assert {"benchmark", "corrected"} <= set(page["terms"])
    assert {"Calibration", "Decision curve", "Subgroups"} <= set(screens["phone"]["contents"])
    assert "RESTRICTED" in screens["restricted"]["text"]
    assert "RESTRICTED" not in screens["phone"]["text"]


def test_each_printed_sheet_of_a_restricted_page_says_so(papers, tmp_path):
    sheets = printed_sheets(tmp_path, papers.both("report.html")[1])
    assert len(sheets) > 5
    assert all("RESTRICTED" in sheet for sheet in sheets)
    assert any("Sample size" in sheet for sheet in sheets)  # folded tables are printed


def test_only_the_restricted_pages_hold_exact_counts(papers):
    for name in ("report.html", "data.html"):
        shared, restricted = papers.both(name)
        assert exact_in_page(shared) == []
        assert "Stays: 1,503" in exact_in_page(restricted)
        assert ["Mr Doe" in page.read_text() for page in (shared, restricted)] == [False, True]
        assert all(text in shared.read_text() for text in ("Mood", "A note of the source."))
    published = [row[-1] for row in papers.table("cohort")[1:] if row[-1]]
    assert published == ["1,503 (equal)", "1,234 (differs)"]


def test_the_data_reports_sums_reach_the_events_file(papers):
    tables = Page(papers.both("data.html")[1].read_text()).tables
    _, *steps = next(table for table in tables if table[0][0] == "Step")
    total = whole(steps[0][-1])
    for step, *_, count in steps[1:]:
        if step.startswith(("Less", "Plus")):
            total += whole(count) if step.startswith("Plus") else -whole(count)
        else:
            assert whole(count) == total, step
    assert total == pl.read_parquet(papers.cohorts[-1].with_name("events.parquet")).height
    flow = [row for row in tables[0] if row[0] == "benchmark, 48 h"]
    dropped = sum(whole(row[5]) for row in flow if row[5])
    assert 1503 - dropped == sum(whole(row[2]) for row in flow[-3:])


def test_another_task_has_its_own_words_and_no_published_numbers(own, screens):
    text = screens["own"]["text"]
    assert not re.search(r"(?i)death|\bdied|mortality", text)
    assert "0.8668" not in text
    assert "(equal)" not in text
    assert own.table("scorecard")[1][0].startswith("No comparison")
    assert "Meets the condition age >= 30" in text
    for path in own.out.glob("shareable/tables/*"):
        assert re.search(r"where age (>|\\>|\\textgreater\{\})= 30", path.read_text()), path


def test_users_text_stays_text_in_every_format(own, screens):
    assert "marquee" not in screens["own"]["tags"]
    assert ["Site", HOSTILE] in [row[:2] for row in screens["own"]["tables"]["subgroups"]]
    assert ["Site", f"'{HOSTILE}"] in [row[:2] for row in own.table("subgroups")]
    assert pl.read_csv(own.both("metrics.csv")[0])["outcome"][0].startswith("'=")
    tables = own.out / "shareable/tables"
    markdown = r"| =\<marquee\>\$\\frac{\_}\$ {a} 50% \& \|x\| |"
    assert markdown in (tables / "subgroups.md").read_text()
    latex = r"\$\textbackslash{}frac\{\_\}\$ \{a\} 50\% \& \textbar{}x"
    assert latex in (tables / "subgroups.tex").read_text()


def test_scores_on_few_test_stays_stay_restricted(tmp_path):
    run = InventedRun(tmp_path, MIMIC.model_copy(update={"release": None}), count=150).report()
    test = predictions(run, protocol="corrected", model="lr", seed=0)
    assert 0 < test["label"].sum() < 10
    shared, restricted = (pl.read_csv(path) for path in run.both("metrics.csv"))
    assert shared.select("auroc", "auprc", "brier", "validation_auroc").count().row(0) == (0,) * 4
    assert not {"stays", "positive"} & set(shared.columns)
    auroc = restricted.filter(protocol="corrected", model="lr", run=0)["auroc"].item()
    assert auroc == pytest.approx(roc_auc_score(test["label"], test["risk"]))
    shared, restricted = (Page(path.read_text()) for path in run.both("report.html"))
    score = r"\b[01]\.\d{3}\b"
    assert not re.findall(score, str(shared.sentences + shared.tables).replace("0.001", ""))
    assert re.findall(score, str(restricted.tables))
    assert "Figure 1.1" not in shared.sentences
    for path in run.out.glob("shareable/tables/*"):
        assert not re.findall(score, path.read_text()), path


def test_the_leakage_table_lists_what_was_checked(papers):
    rows = {check: result for cohort, check, result in papers.table("leakage") if "corr" in cohort}
    assert rows.pop("No patient is in two parts of the split") == "holds"
    assert rows.pop("No event lies outside the window") == "holds"
    (masks,) = rows.values()
    assert abs(float(masks) - 0.5) < 0.12  # when a value is measured says nothing here


@pytest.mark.parametrize(
    ("file", "change", "claim"),
    [
        ("stays", pl.lit(1).alias("subject_id"), "No patient is in two parts"),
        ("events", pl.col("hours") + 1, "No event lies outside the window"),
    ],
)
def test_a_leak_stops_the_run(tmp_path, file, change, claim):
    run = InventedRun(tmp_path, MIMIC, count=200)
    path = run.cohorts[-1].with_name(f"{file}.parquet")
    pl.read_parquet(path).with_columns(change).write_parquet(path)
    with pytest.raises(InputError, match=f"{claim}.* fails for the cohort corrected, 48 h"):
        run.check_leakage()
    assert not (run.work / "leakage.parquet").exists()


@pytest.mark.parametrize("part", ["train", "test"])
def test_prototypes_and_scales_must_come_from_training_stays(papers, part):
    cohort, card = StoredCohort(papers.cohorts[-1].parent), read_card(papers.folders[-1])
    used = cohort.part(part)
    card.cited = [Cited(number=1, stay_id=used.stays["stay_id"][0])]
    card.scaling = fit_scaling(used.grid, used.statics, cohort.schema)
    is_clean = part == "train"
    assert [holds for _, holds in check(cohort, [card])] == [True, True, is_clean, is_clean]
