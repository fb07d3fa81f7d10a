# Each rule writes its tables and figures, and a section for the reports.


rule write_data_report:
    """Account for every row and stay."""
    input:
        facts=FACTS,
        cleaned=expand("{work}/{protocol}/counts.json", work=WORK, protocol=settings.protocols),
        cohorts=plan.cohorts("cohort.json"),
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
            context=plan.context,
            published=Loaded("core.files:read_config", "published/cohort"),
        ),
        files=named_files,
    shell:
        JOB


rule write_scores:
    """Tables 4, 5 and 6."""
    input:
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
