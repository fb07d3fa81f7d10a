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
            stamp=plan.stamp,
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
            stamp=plan.stamp,
            models=plan.registry,
            published=Loaded("core.files:read_config_text", "published/protodoctor.csv"),
        ),
        files=named_files,
    shell:
        JOB


rule write_prototypes:
    """Figure 6, Table B1 and the atlas."""
    input:
        plan.cohorts("hourly.npy"),
        facts=FACTS,
        seeds=plan.explained("protodoctor"),
        plus=plan.explained("protodoctor-plus"),
    output:
        figures=plan.figures(SHAREABLE, "protodoctor-6"),
        tables=plan.tables("protodoctor-B1"),
        shared=f"{SECTIONS}/prototypes.json",
        private=f"{SECTIONS}/atlas.json",
    log:
        f"{LOGS}/write_prototypes.log",
    group:
        "report"
    resources:
        **needs(mem_mb=(1500, 3), minutes=(10, 0.05)),
    params:
        call=call("papers.protodoctor.explanations:write_prototypes", stamp=plan.stamp),
        files=named_files,
    shell:
        JOB


rule write_cases:
    """Figures 4, 5 and B2, which show single patients."""
    input:
        plan.cohorts("hourly.npy"),
        facts=FACTS,
        model=plan.explained("protodoctor")[:1],
        plus=plan.explained("protodoctor-plus")[:1],
        protorynet=plan.explained("protorynet")[:1],
    output:
        figures=plan.figures(RESTRICTED, "protodoctor-4", "protodoctor-5", "protodoctor-B2"),
        section=f"{SECTIONS}/cases.json",
    log:
        f"{LOGS}/write_cases.log",
    group:
        "report"
    resources:
        **needs(mem_mb=(1500, 3), minutes=(10, 0.05)),
    params:
        call=call("papers.protodoctor.explanations:write_cases", stamp=plan.stamp),
        files=named_files,
    shell:
        JOB


rule write_audit:
    """Measure how stable and how complete the explanations are."""
    input:
        plan.cohorts("hourly.npy"),
        facts=FACTS,
        metrics=rules.score_models.output.metrics,
        folders=plan.model_folders(plan.longest),
    output:
        tables=plan.tables("explanation-audit"),
        section=f"{SECTIONS}/audit.json",
    log:
        f"{LOGS}/write_audit.log",
    group:
        "report"
    resources:
        **needs(mem_mb=(1500, 3), minutes=(10, 0.05)),
    params:
        call=call("report.audit:write_audit", stamp=plan.stamp, models=plan.registry),
        files=named_files,
    shell:
        JOB
