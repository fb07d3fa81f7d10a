# The files that join everything. What they hold depends on the targets, which a cluster's job
# does not know, so these rules are local.


def open_sections(wildcards):
    """The sections that may be shared, in the order of the page."""
    review = rules.write_review.output
    sections = [review.results_section, *HOURLY_SECTIONS, review.cohort_section]
    sections += [*EXPLANATION_SECTIONS, review.others_section]
    if ASKS_PAPERS_QUESTION:
        sections += [rules.write_scores.output.section]
    sections += with_study(rules.write_study.output.section)
    if ASKS_PAPERS_QUESTION:
        sections += with_study(rules.write_scorecard.output.section)
    sections += [rules.write_leakage.output.section, review.tripod_draft]
    return [*sections, rules.write_data_report.output.section]


def awaited_scores(wildcards):
    neural = [METRICS["neural"], rules.check_leakage.output.checks]
    return (neural if session.wants("neural") else []) + with_study(METRICS["tabular"])


rule write_metrics:
    """Join the rows of the studies that the targets ask for."""
    input:
        awaited_scores,
    output:
        metrics=f"{SHAREABLE}/metrics.csv",
        exact=f"{RESTRICTED}/metrics.csv",
    log:
        f"{LOGS}/write_metrics.log",
    localrule: True
    params:
        call=call(
            "report.metrics_file:write_metrics",
            context=plan.context,
            run_key=session.key,
            every_part=list(METRICS.values()),
        ),
        files=named_files,
    shell:
        JOB


rule write_leakage:
    """List the checks that held."""
    input:
        facts=FACTS,
        checks=rules.check_leakage.output.checks,
        study=lambda w: with_study(rules.extract_sample.output.table),
    output:
        tables=plan.tables("leakage"),
        section=f"{SECTIONS}/leakage.json",
    log:
        f"{LOGS}/write_leakage.log",
    localrule: True
    params:
        call=call("report.leakage:write_leakage", context=plan.context),
        files=named_files,
    shell:
        JOB


rule write_reports:
    """Join the sections into the page to share and the restricted one."""
    input:
        facts=FACTS,
        open_sections=open_sections,
        private_sections=CASE_SECTIONS,
    output:
        shareable=f"{SHAREABLE}/report.html",
        restricted=f"{RESTRICTED}/report.html",
        headline=f"{WORK}/headline.txt",
    log:
        f"{LOGS}/write_reports.log",
    localrule: True
    params:
        call=call(
            "report.pages:write_reports",
            uses=PAGE_FILES,
            context=plan.context,
        ),
        files=named_files,
    shell:
        JOB
