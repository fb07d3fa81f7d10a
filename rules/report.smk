# Each rule writes its tables and figures, and a section for the reports.

MODELS = Loaded("files:read_config", "models")
SECTIONS = f"{WORK}/sections"


rule write_data_report:
    """Account for every row and stay."""
    input:
        facts=FACTS,
        scanned=plan.scanned("json"),
        cleaned=expand("{work}/{protocol}/counts.json", work=WORK, protocol=settings.protocols),
        cohorts=plan.cohorts("cohort.json"),
    output:
        tables=plan.tables("cohort"),
        section=f"{SECTIONS}/data.json",
        page=f"{SHAREABLE}/data.html",
        exact_page=f"{RESTRICTED}/data.html",
    log:
        f"{LOGS}/write_data_report.log",
    params:
        call=call(
            "report.data:write_data_report",
            stamp=plan.stamp,
            published=Loaded("files:read_config", "published/cohort"),
        ),
        files=named_files,
    shell:
        JOB


rule write_scores:
    """Tables 4, 5 and 6."""
    input:
        facts=FACTS,
        metrics=rules.score_models.output.metrics,
        differences=rules.score_models.output.differences,
    output:
        tables=plan.tables("protodoctor-4", "protodoctor-5", "protodoctor-6"),
        section=f"{SECTIONS}/scores.json",
    log:
        f"{LOGS}/write_scores.log",
    params:
        call=call(
            "report.scores:write_scores",
            stamp=plan.stamp,
            models=MODELS,
            published=Loaded("files:read_config_text", "published/protodoctor.csv"),
        ),
        files=named_files,
    shell:
        JOB


rule write_prototypes:
    """Figure 6, Table B1 and the atlas."""
    input:
        facts=FACTS,
        seeds=plan.explained("protodoctor"),
    output:
        figures=plan.figures(SHAREABLE, "protodoctor-6"),
        tables=plan.tables("protodoctor-B1"),
        shared=f"{SECTIONS}/prototypes.json",
        private=f"{SECTIONS}/atlas.json",
    log:
        f"{LOGS}/write_prototypes.log",
    resources:
        mem_mb=2000,
    params:
        call=call("report.explanations:write_prototypes", stamp=plan.stamp),
        files=named_files,
    shell:
        JOB


rule write_cases:
    """Figures 4, 5 and B2, which show single patients."""
    input:
        facts=FACTS,
        model=plan.explained("protodoctor")[:1],
        protorynet=plan.explained("protorynet")[:1],
    output:
        figures=plan.figures(RESTRICTED, "protodoctor-4", "protodoctor-5", "protodoctor-B2"),
        section=f"{SECTIONS}/cases.json",
    log:
        f"{LOGS}/write_cases.log",
    resources:
        mem_mb=2000,
    params:
        call=call("report.explanations:write_cases", stamp=plan.stamp),
        files=named_files,
    shell:
        JOB


rule write_audit:
    """Measure how stable and how complete the explanations are."""
    input:
        facts=FACTS,
        metrics=rules.score_models.output.metrics,
        folders=plan.model_folders(max(settings.hours)),
    output:
        tables=plan.tables("explanation-audit"),
        section=f"{SECTIONS}/audit.json",
    log:
        f"{LOGS}/write_audit.log",
    resources:
        mem_mb=2000,
    params:
        call=call("report.audit:write_audit", stamp=plan.stamp, models=MODELS),
        files=named_files,
    shell:
        JOB


rule write_reports:
    """Join the sections. `open_sections` is the list of what may be shared."""
    input:
        facts=FACTS,
        open_sections=[
            rules.write_scores.output.section,
            rules.write_prototypes.output.shared,
            rules.write_audit.output.section,
            rules.write_data_report.output.section,
        ],
        private_sections=[rules.write_cases.output.section, rules.write_prototypes.output.private],
    output:
        shareable=f"{SHAREABLE}/report.html",
        restricted=f"{RESTRICTED}/report.html",
    log:
        f"{LOGS}/write_reports.log",
    params:
        call=call("report.pages:write_reports", stamp=plan.stamp),
        files=named_files,
    shell:
        JOB
