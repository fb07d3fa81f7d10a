# One job for each protocol, window, model and seed, then their test predictions.

RUN = "{protocol}/{window}/{model}/seed{seed}"


def training_memory(wildcards):
    """An hourly model takes most for its input's size, and our own tabular ones least."""
    if plan.task.hourly:
        return 1500, 10
    return 1500, 2 if plan.models[wildcards.model].kind == "estimator" else 7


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
    """Fit one model, from its last epoch if an attempt was cut short. It never sees a test stay."""
    input:
        lambda w: ancient(rules.compile_kernels.output) if plan.uses_kernels(w.model) else [],
        lambda w: plan.features_of(w.protocol, w.window, w.model),
        cohort=f"{COHORT}/cohort.json",
    output:
        folder=directory(COHORT + "/models/{model}/seed{seed}"),
    log:
        f"{LOGS}/train_model/{RUN}.log",
    wildcard_constraints:
        model=plan.models_on("cpu"),
    resources:
        **needs(mem_mb=training_memory, minutes=(20, 0.5)),
    params:
        call=lambda w: plan.training_call(w.model, w.seed),
        files=named_files,
    shell:
        JOB


# A rule of its own, so that a cluster can send these jobs alone to its GPU partition.
use rule train_model as train_model_on_gpu with:
    wildcard_constraints:
        model=plan.models_on("cuda"),
    resources:
        **needs(mem_mb=(4000, 7), minutes=(20, 0.5)),
        gpu=1,


rule predict_test_stays:
    """Open each of a cohort's model folders, as a user would, and give the test stays' risks."""
    input:
        lambda w: plan.features_of(w.protocol, w.window),
        cohort=f"{COHORT}/cohort.json",
        folders=lambda w: plan.models_of(w.protocol, w.window),
    output:
        predictions=WORK + "/predictions/{protocol}-{window}.parquet",
    log:
        LOGS + "/predict_test_stays/{protocol}-{window}.log",
    resources:
        **needs(mem_mb=(1500, 2), minutes=(20, 0.2)),
    params:
        call=lambda w: plan.prediction_call(w.protocol, w.window),
        files=named_files,
    shell:
        JOB
