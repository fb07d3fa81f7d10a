# Stays and events to what the models read.


rule extract_cohort:
    """Choose and label the stays or their hours, split by patient, and lay out each hour."""
    input:
        **source_plan.inputs("{protocol}"),
        facts=FACTS,
        lists=source_plan.split_lists,
    output:
        stays=f"{COHORT}/stays.parquet",
        events=f"{COHORT}/events.parquet",
        labels=f"{COHORT}/labels.parquet",
        hourly=f"{COHORT}/hourly.npy",
        columns=f"{COHORT}/columns.json",
        cohort=f"{COHORT}/cohort.json",
    log:
        LOGS + "/extract_cohort/{protocol}-{window}.log",
    threads: 4
    resources:
        **needs(mem_mb=(1000, 80), minutes=(10, 0.05)),
    params:
        call=lambda w: call(
            "features.extract:extract_cohort",
            identity=plan.identity(w.protocol, w.window),
            split={"method": settings.split, "seed": settings.split_seed},
        ),
        files=named_files,
    shell:
        JOB


rule summarise_windows:
    """Compute the window statistics that the tabular models read."""
    input:
        rules.extract_cohort.output.events,
        cohort=rules.extract_cohort.output.cohort,
    output:
        summaries=f"{COHORT}/summaries.parquet",
    log:
        LOGS + "/summarise_windows/{protocol}-{window}.log",
    resources:
        **needs(mem_mb=(1000, 40), minutes=(10, 0.05)),
    params:
        call=call("features.cohort:write_summaries"),
        files=named_files,
    shell:
        JOB
