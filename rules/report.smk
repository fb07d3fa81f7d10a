# Each rule writes its tables and figures, and a section for the reports.

from protodoctor.core.files import CONFIG, PACKAGE
from protodoctor.report.context import ReportContext

ASKS_PAPERS_QUESTION = ReportContext(**plan.context).asks_papers_question
PAGE_FILES = [PACKAGE / "report/page.html", PACKAGE / "report/page.css", CONFIG / "terms.yaml"]


def with_study(path):
    """Return a list that holds the path if this run includes the GAM study."""
    is_wanted = session.wants("tabular") and session.targets != {"extract"}
    return [path] if is_wanted and not plan.task.hourly else []


rule write_data_report:
    """Account for every row and stay."""
    input:
        plan.cohorts("events.parquet"),
        facts=FACTS,
        cleaned=expand("{work}/{protocol}/counts.json", work=WORK, protocol=settings.protocols),
        cohorts=plan.cohorts("cohort.json"),
        study=lambda w: with_study(rules.extract_sample.output.description),
    output:
        tables=plan.tables("cohort"),
        section=f"{SECTIONS}/data.json",
        page=f"{SHAREABLE}/data.html",
        exact_page=f"{RESTRICTED}/data.html",
    log:
        f"{LOGS}/write_data_report.log",
    localrule: True
    params:
        call=call(
            "report.data:write_data_report",
            uses=PAGE_FILES,
            context=plan.context,
            protocols=settings.protocols,
            published=Loaded("core.files:read_config", "published/cohort"),
        ),
        files=named_files,
    shell:
        JOB


rule write_review:
    """The leaderboards, curves and subgroups, the cohort, and the TRIPOD+AI draft."""
    input:
        rules.check_leakage.output,
        facts=FACTS,
        described=plan.described_cohort,
        cohorts=plan.cohorts("cohort.json"),
        metrics=rules.score_models.output.metrics,
        intervals=rules.score_models.output.intervals,
        curves=rules.score_models.output.curves,
        subgroups=rules.score_models.output.subgroups,
        protocols=rules.score_models.output.protocols,
    output:
        tables=plan.tables("leaderboard", "leaderboard-others", "subgroups", "protocols")
        + plan.tables("characteristics", "tripod"),
        figures=plan.figures(SHAREABLE, "flow", "curves"),
        results_section=f"{SECTIONS}/results.json",
        cohort_section=f"{SECTIONS}/cohort.json",
        others_section=f"{SECTIONS}/other-cohorts.json",
        tripod_draft=f"{SECTIONS}/tripod.json",
    log:
        f"{LOGS}/write_review.log",
    group:
        "report"
    resources:
        **needs(),
    params:
        call=call(
            "report.review:write_review",
            context=plan.context,
            models=plan.registry,
            checklist=Loaded("core.files:read_config", "tripod"),
        ),
        files=named_files,
    shell:
        JOB


rule write_scores:
    """Tables 4, 5 and 6 of the ProtoDoctor paper."""
    input:
        rules.check_leakage.output,
        facts=FACTS,
        metrics=rules.score_models.output.metrics,
        intervals=rules.score_models.output.intervals,
    output:
        tables=plan.tables("protodoctor-4", "protodoctor-5", "protodoctor-6"),
        section=f"{SECTIONS}/scores.json",
    log:
        f"{LOGS}/write_scores.log",
    group:
        "report"
    resources:
        **needs(),
    params:
        call=call(
            "papers.protodoctor.tables:write_scores",
            context=plan.context,
            models=plan.registry,
            published=Loaded("core.files:read_config_text", "published/protodoctor.csv"),
        ),
        files=named_files,
    shell:
        JOB


rule write_scorecard:
    """Both papers' numbers beside ours."""
    input:
        rules.check_leakage.output,
        facts=FACTS,
        intervals=rules.score_models.output.intervals,
        summary=rules.score_study.output.summary,
    output:
        tables=plan.tables("scorecard"),
        section=f"{SECTIONS}/scorecard.json",
    log:
        f"{LOGS}/write_scorecard.log",
    group:
        "report"
    resources:
        **needs(),
    params:
        call=call(
            "papers.scorecard:write_scorecard",
            context=plan.context,
            published_networks=Loaded("core.files:read_config_text", "published/protodoctor.csv"),
            published_study=Loaded("core.files:read_config_text", "published/tabular.csv"),
            decisions=Loaded("core.files:read_config", "decisions"),
        ),
        files=named_files,
    shell:
        JOB
