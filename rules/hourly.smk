# What only an hourly task has: alarms, scores over the stay, and sites held out.

HOURLY_PROTOCOL = plan.described[0]


rule score_hours:
    """Score the test stays' alarms, and their risks in each span of hours."""
    input:
        plan.features_of(*plan.described),
        cohort=plan.described_cohort,
        predictions=f"{WORK}/predictions/{HOURLY_PROTOCOL}-hourly.parquet",
    output:
        scores=f"{WORK}/hourly/scores.parquet",
    log:
        f"{LOGS}/score_hours.log",
    resources:
        **needs(mem_mb=(1500, 4), minutes=(10, 0.1)),
    params:
        call=call("evaluation.hourly:score_hours", draws=settings.bootstrap),
        files=named_files,
    shell:
        JOB


rule hold_out_sites:
    """Fit one model without each site in turn, and score it there."""
    input:
        plan.features_of(*plan.described),
        cohort=plan.described_cohort,
    output:
        scores=WORK + "/hourly/sites/{model}.parquet",
    log:
        LOGS + "/hold_out_sites/{model}.log",
    resources:
        **needs(mem_mb=training_memory, minutes=(40, 1)),
    params:
        call=lambda w: plan.fitting_call(
            "evaluation.sites:hold_out_sites", w.model, settings.seeds[0], draws=settings.bootstrap
        ),
        files=named_files,
    shell:
        JOB


rule write_hourly:
    """The alarms, the scores by hour and the sites, as a section of the reports."""
    input:
        facts=FACTS,
        scores=rules.score_hours.output.scores,
        sites=expand(
            rules.hold_out_sites.output.scores, model=dict.fromkeys(r.model for r in plan.runs)
        ),
    output:
        tables=plan.tables("alarms", "scores-by-hour", "sites"),
        figures=plan.figures(SHAREABLE, "scores-by-hour"),
        section=f"{SECTIONS}/hourly.json",
    log:
        f"{LOGS}/write_hourly.log",
    group:
        "report"
    resources:
        **needs(),
    params:
        call=call(
            "report.hourly:write_hourly",
            context=plan.context,
            models=plan.registry,
            protocol=HOURLY_PROTOCOL,
        ),
        files=named_files,
    shell:
        JOB


HOURLY_SECTIONS = [rules.write_hourly.output.section] if plan.task.hourly else []
