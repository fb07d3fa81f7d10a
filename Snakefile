# From raw ICU tables to the tables and figures of two papers. See README.md.


include: "rules/common.smk"
include: "rules/sources.smk"
include: "rules/features.smk"
include: "rules/models.smk"
include: "rules/hourly.smk"
include: "rules/evaluation.smk"
include: "rules/meds.smk"
include: "rules/study.smk"
include: "rules/explanations.smk"
include: "rules/report.smk"
include: "rules/review.smk"


rule all:
    """Every table and figure, and the two reports."""
    default_target: True
    input:
        session.resume,
        rules.write_reports.output,
        rules.write_metrics.output,
        MEDS_PREDICTIONS,


rule extract:
    """Cohorts, events and hourly grids, and the data report."""
    input:
        session.resume,
        plan.cohorts("cohort.json"),
        rules.write_data_report.output,


rule neural:
    """The models on the fixed split, and the reports without the GAM study."""
    input:
        session.resume,
        rules.write_reports.output,
        rules.write_metrics.output,
        MEDS_PREDICTIONS,


rule tabular:
    """The GAM study."""
    input:
        session.resume,
        rules.write_study.output,
        rules.write_metrics.output,
