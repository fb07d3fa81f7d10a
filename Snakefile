"""From raw ICU tables to the tables and figures of the ProtoDoctor paper. See README.md."""


include: "rules/common.smk"
include: "rules/sources.smk"
include: "rules/features.smk"
include: "rules/models.smk"
include: "rules/report.smk"


rule all:
    """Every table and figure, and the two reports."""
    default_target: True
    input:
        rules.write_reports.output,


rule extract:
    """Cohorts, events and hourly grids, and the data report."""
    input:
        plan.cohorts("cohort.json"),
        rules.write_data_report.output,


rule neural:
    """The models on the fixed split, their predictions and their scores."""
    input:
        rules.extract.input,
        rules.score_models.output,
