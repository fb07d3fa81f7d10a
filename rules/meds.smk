# What a run on MEDS data writes for the tools of that standard.

MEDS_PREDICTIONS = [f"{RESTRICTED}/meds-predictions"] if settings.source == "meds" else []

if MEDS_PREDICTIONS:

    rule write_meds_predictions:
        """The test predictions in the schema of MEDS."""
        input:
            predictions=rules.score_models.output.predictions,
            all_stays=source_plan.inputs("corrected")["all_stays"],
        output:
            folder=directory(MEDS_PREDICTIONS[0]),
        log:
            f"{LOGS}/write_meds_predictions.log",
        resources:
            **needs(mem_mb=(1000, 20)),
        params:
            call=call(
                "prediction.meds_predictions:write_meds_predictions",
                task=plan.task.model_dump(),
                **settings.model_dump(include={"data", "dataset"}),
            ),
            files=named_files,
        shell:
            JOB
