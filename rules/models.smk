# One job for each protocol, window, model and seed, then their scores.

RUN = "{protocol}/{hours}h/{model}/seed{seed}"


rule compile_kernels:
    """Fill numba's cache once, so that the training jobs only read it."""
    output:
        touch(f"{WORK}/compiled"),
    log:
        f"{LOGS}/compile_kernels.log",
    priority: 1
    resources:
        **needs(),
    params:
        call=call("models.nn.layers:compile_kernels"),
        files=named_files,
    shell:
        JOB


rule train_model:
    """Fit one model, from its last epoch if an attempt was cut short, and predict the test stays."""
    input:
        lambda w: ancient(rules.compile_kernels.output) if plan.is_network(w.model) else [],
        lambda w: rules.summarise_windows.output if plan.reads_summaries(w.model) else [],
        rules.extract_cohort.output.stays,
        rules.extract_cohort.output.hourly,
        cohort=rules.extract_cohort.output.cohort,
        facts=FACTS,
    output:
        folder=directory(COHORT + "/models/{model}/seed{seed}"),
        predictions=f"{WORK}/predictions/{RUN}.parquet",
    log:
        f"{LOGS}/train_model/{RUN}.log",
    resources:
        **needs(mem_mb=(1500, 4), minutes=(20, 0.5)),
        gpu=lambda w: plan.gpus(w.model),
    params:
        call=lambda w: plan.training_call(w.model, w.seed),
        files=named_files,
    shell:
        JOB


rule score_models:
    """Gather the test predictions, score them, and bootstrap the differences between models."""
    input:
        plan.model_folders(),
        runs=plan.predictions,
        facts=FACTS,
    output:
        predictions=f"{RESTRICTED}/predictions.parquet",
        metrics=METRICS["neural"],
        intervals=f"{WORK}/intervals.parquet",
    log:
        f"{LOGS}/score_models.log",
    resources:
        **needs(mem_mb=(1000, 20), minutes=(10, 1)),
    params:
        call=call("evaluation.scores:score_models", stamp=plan.stamp, draws=settings.bootstrap),
        files=named_files,
    shell:
        JOB
