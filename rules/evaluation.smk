# From the test predictions to tidy tables of scores, which the reports draw.


rule score_models:
    """Gather the test predictions, score them, and bootstrap the differences between models."""
    input:
        folders=plan.model_folders(),
        runs=plan.predictions,
        cohorts=plan.cohorts("cohort.json"),
        described=plan.described_cohort,
    output:
        predictions=f"{RESTRICTED}/predictions.parquet",
        metrics=METRICS["neural"],
        intervals=f"{WORK}/intervals.parquet",
        curves=f"{WORK}/curves.parquet",
        subgroups=f"{WORK}/subgroups.parquet",
        protocols=f"{WORK}/protocols.parquet",
    log:
        f"{LOGS}/score_models.log",
    resources:
        **needs(mem_mb=(800, 20), minutes=(10, 1)),
    params:
        call=call("evaluation.scores:score_models", draws=settings.bootstrap),
        files=named_files,
    shell:
        JOB


rule check_leakage:
    """Check the splits, prototypes and scales against the files of this run. A failure stops it."""
    input:
        plan.cohorts("hourly.npy"),
        cohorts=plan.cohorts("cohort.json"),
        folders=plan.model_folders(),
    output:
        checks=f"{WORK}/leakage.parquet",
    log:
        f"{LOGS}/check_leakage.log",
    resources:
        **needs(mem_mb=(1000, 2), minutes=(10, 0.01)),
    params:
        call=call("evaluation.leakage:check_leakage"),
        files=named_files,
    shell:
        JOB
