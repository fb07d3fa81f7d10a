# What the prototype models say of themselves and of single stays, as sections of the reports.

# Ablations are left out, and the newest model comes first.
EXPLAINERS = [
    name
    for name, entry in reversed(plan.models.items())
    if "explain" in entry.can and entry.role == "applied"
]


rule write_prototypes:
    """Figure 6, Table B1 and the atlas."""
    input:
        plan.cohorts("hourly.npy"),
        facts=FACTS,
        folders=[folder for name in EXPLAINERS for folder in plan.explained(name)],
    output:
        figures=plan.figures(SHAREABLE, "protodoctor-6"),
        tables=plan.tables("protodoctor-B1"),
        shared=f"{SECTIONS}/prototypes.json",
        private=f"{SECTIONS}/atlas.json",
    log:
        f"{LOGS}/write_prototypes.log",
    group:
        "report"
    resources:
        **needs(mem_mb=(1500, 3), minutes=(10, 0.05)),
    params:
        call=call(
            "papers.protodoctor.explanations:write_prototypes",
            context=plan.context,
            models=plan.registry,
        ),
        files=named_files,
    shell:
        JOB


rule write_cases:
    """Figures 4, 5 and B2, which show single patients."""
    input:
        plan.cohorts("hourly.npy"),
        facts=FACTS,
        folders=[folder for name in EXPLAINERS for folder in plan.explained(name)[:1]],
        protorynet=plan.explained("protorynet")[:1],
    output:
        figures=plan.figures(RESTRICTED, "protodoctor-4", "protodoctor-5", "protodoctor-B2"),
        section=f"{SECTIONS}/cases.json",
    log:
        f"{LOGS}/write_cases.log",
    group:
        "report"
    resources:
        **needs(mem_mb=(1500, 3), minutes=(10, 0.05)),
    params:
        call=call(
            "papers.protodoctor.cases:write_cases", context=plan.context, models=plan.registry
        ),
        files=named_files,
    shell:
        JOB


rule write_audit:
    """Measure how stable and how complete the explanations are."""
    input:
        plan.cohorts("hourly.npy"),
        facts=FACTS,
        metrics=rules.score_models.output.metrics,
        folders=plan.model_folders(plan.longest),
    output:
        tables=plan.tables("explanation-audit"),
        section=f"{SECTIONS}/audit.json",
    log:
        f"{LOGS}/write_audit.log",
    group:
        "report"
    resources:
        **needs(mem_mb=(1500, 3), minutes=(10, 0.05)),
    params:
        call=call("report.audit:write_audit", context=plan.context, models=plan.registry),
        files=named_files,
    shell:
        JOB


# The sections that may be shared, and those that show single patients.
EXPLANATION_SECTIONS = [rules.write_prototypes.output.shared, rules.write_audit.output.section]
CASE_SECTIONS = [rules.write_cases.output.section, rules.write_prototypes.output.private]
