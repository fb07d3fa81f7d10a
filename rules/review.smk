# What a reviewer asks for, then the files that join everything.


rule write_scorecard:
    """Both papers' numbers beside ours."""
    input:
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
            decisions=Loaded("core.files:read_config_text", "../docs/decisions.md"),
        ),
        files=named_files,
    shell:
        JOB


rule write_review:
    """The cohort, the leaderboard, curves, subgroups and the TRIPOD+AI draft."""
    input:
        facts=FACTS,
        cohort=plan.described_cohort,
        runs=plan.predictions,
        metrics=rules.score_models.output.metrics,
        intervals=rules.score_models.output.intervals,
    output:
        tables=plan.tables("characteristics", "leaderboard", "subgroups", "protocols", "tripod"),
        figures=plan.figures(SHAREABLE, "flow", "curves"),
        cohort_section=f"{SECTIONS}/cohort.json",
        comparison_section=f"{SECTIONS}/comparison.json",
        tripod_section=f"{SECTIONS}/tripod.json",
    log:
        f"{LOGS}/write_review.log",
    group:
        "report"
    resources:
        **needs(mem_mb=(1000, 20), minutes=(10, 1)),
    params:
        call=call(
            "report.review:write_review",
            context=plan.context,
            models=plan.registry,
            checklist=Loaded("core.files:read_config", "tripod"),
            draws=settings.bootstrap,
        ),
        files=named_files,
    shell:
        JOB


rule write_leakage:
    """Check the splits, prototypes and scales against the files of this run."""
    input:
        plan.cohorts("hourly.npy"),
        facts=FACTS,
        folders=plan.model_folders(),
        study=rules.extract_sample.output.table,
    output:
        tables=plan.tables("leakage"),
        section=f"{SECTIONS}/leakage.json",
    log:
        f"{LOGS}/write_leakage.log",
    group:
        "report"
    resources:
        **needs(mem_mb=(1000, 2), minutes=(10, 0.01)),
    params:
        call=call("report.leakage:write_leakage", context=plan.context),
        files=named_files,
    shell:
        JOB


rule write_metrics:
    """Join the rows of the studies that the targets ask for."""
    input:
        parts=lambda w: [path for target, path in METRICS.items() if session.wants(target)],
    output:
        metrics=f"{SHAREABLE}/metrics.csv",
    log:
        f"{LOGS}/write_metrics.log",
    localrule: True
    params:
        call=call(
            "evaluation.scores:write_metrics",
            run_key=session.key,
            every_part=list(METRICS.values()),
        ),
        files=named_files,
    shell:
        JOB


rule write_reports:
    """Join the sections. `open_sections` is the list of what may be shared."""
    input:
        facts=FACTS,
        open_sections=[
            rules.write_scorecard.output.section,
            rules.write_review.output.cohort_section,
            rules.write_scores.output.section,
            rules.write_review.output.comparison_section,
            *EXPLANATION_SECTIONS,
            rules.write_study.output.section,
            rules.write_leakage.output.section,
            rules.write_review.output.tripod_section,
            rules.write_data_report.output.section,
        ],
        private_sections=CASE_SECTIONS,
    output:
        shareable=f"{SHAREABLE}/report.html",
        restricted=f"{RESTRICTED}/report.html",
    log:
        f"{LOGS}/write_reports.log",
    group:
        "report"
    resources:
        **needs(),
    params:
        call=call("report.pages:write_reports", context=plan.context),
        files=named_files,
    shell:
        JOB
