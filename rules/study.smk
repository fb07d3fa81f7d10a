# The GAM study. Each task and outer fold is a job of its own.

FOLD = study.work + "/{task}/fold{fold}"


def fold_memory(wildcards):
    """Most of it is for the set of all features, which a variant of a model may leave out."""
    model = study.models.get(wildcards.model)
    return (800, 10) if model and "None-Sens" not in model.sets else (1000, 55)


rule extract_sample:
    """Summarise the first day of each stay, label it, and deal the patients into folds."""
    input:
        study.require_window,
        **source_plan.inputs("corrected"),
    output:
        table=f"{RESTRICTED}/study/sample.parquet",
        description=f"{RESTRICTED}/study/sample.json",
    log:
        f"{LOGS}/extract_sample.log",
    threads: 4
    resources:
        **needs(mem_mb=(1000, 40), minutes=(10, 0.05)),
    params:
        call=call(
            "papers.gam_study.cohort:extract_sample",
            papers_protocol=Loaded("sources.catalog:load_protocol", "mimic", "corrected"),
            variables=study.variables,
            tasks={name: task.model_dump() for name, task in study.tasks.items()},
            where=settings.where,
            seed=settings.split_seed,
            **study.design.model_dump(include={"hours", "sensitive", "folds"}),
        ),
        files=named_files,
    shell:
        JOB


rule select_features:
    """Sequential forward floating selection on one fold's training rows."""
    input:
        **rules.extract_sample.output,
    output:
        selected=f"{FOLD}/selected.json",
    log:
        LOGS + "/select_features/{task}-{fold}.log",
    resources:
        **needs(mem_mb=(1000, 40), minutes=(10, 0.5)),
    params:
        call=lambda w: call(
            "papers.gam_study.selection:select_features",
            task=study.folders[w.task],
            fold=w.fold,
            size=max(study.design.selection.keep, study.design.selection.furthest),
        ),
        files=named_files,
    shell:
        JOB


rule fit_fold:
    """Tune, fit and test one model, or all, on each feature set of one fold."""
    input:
        **rules.extract_sample.output,
        selected=rules.select_features.output.selected,
    output:
        fits=FOLD + "/fits-{model}.json",
    log:
        LOGS + "/fit_fold/{task}-{fold}-{model}.log",
    resources:
        **needs(mem_mb=fold_memory, minutes=(30, 8)),
    params:
        call=lambda w: study.fitting_call(w.task, w.fold, w.model),
        files=named_files,
    shell:
        JOB


rule run_appendix:
    """The imputation and balancing experiments on one fold, for all the tasks."""
    input:
        **rules.extract_sample.output,
    output:
        scores=study.work + "/appendix-fold{fold}.json",
    log:
        LOGS + "/run_appendix/{fold}.log",
    resources:
        **needs(mem_mb=(1000, 70), minutes=(30, 8)),
    params:
        call=lambda w: study.appendix_call(w.fold),
        files=named_files,
    shell:
        JOB


rule score_study:
    """Gather the held-out risks, score them, and bootstrap the gaps."""
    input:
        **rules.extract_sample.output,
        fits=study.fits,
        facts=FACTS,
    output:
        predictions=f"{RESTRICTED}/study/predictions.parquet",
        metrics=METRICS["tabular"],
        summary=f"{study.work}/summary.json",
    log:
        f"{LOGS}/score_study.log",
    resources:
        **needs(mem_mb=(1000, 10), minutes=(10, 0.2)),
    params:
        call=call(
            "papers.gam_study.scores:score_study",
            study=study.design.model_dump(),
            context=plan.context,
            draws=settings.bootstrap,
        ),
        files=named_files,
    shell:
        JOB


rule write_study:
    """The second paper's tables and figures."""
    input:
        **rules.extract_sample.output,
        summary=rules.score_study.output.summary,
        selected=study.files("selected"),
        appendices=study.appendices,
        facts=FACTS,
    output:
        tables=study.tables,
        figures=study.figures,
        section=f"{SECTIONS}/study.json",
        page=f"{SHAREABLE}/tabular.html",
    log:
        f"{LOGS}/write_study.log",
    group:
        "report"
    resources:
        **needs(mem_mb=(1000, 10)),
    params:
        call=call(
            "papers.gam_study.report:write_study",
            context=plan.context,
            study=study.design.model_dump(),
            titles=study.titles,
            unlabelled=study.unlabelled,
            published=Loaded("core.files:read_config_text", "published/tabular.csv"),
            published_counts=Loaded("core.files:read_config", "published/outcomes"),
        ),
        files=named_files,
    shell:
        JOB
