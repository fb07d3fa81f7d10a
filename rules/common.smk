# Every rule calls one function of the package: see protodoctor.runner.calls.

from protodoctor.runner.calls import JOB, Loaded, call, named_files
from protodoctor.runner.resources import needs
from protodoctor.runner.session import Session

session = Session(workflow, config)
plan = session.plan
settings, source_plan, study = plan.settings, plan.source_plan, session.study
RESTRICTED, WORK, SHAREABLE, LOGS = plan.restricted, plan.work, plan.shareable, plan.logs
FACTS = f"{WORK}/source.json"
SECTIONS = f"{WORK}/sections"
METRICS = {target: f"{WORK}/metrics-{target}.parquet" for target in ("neural", "tabular")}
COHORT = RESTRICTED + "/{protocol}/{window}"


# Snakemake's record of what made each file then lives with the results. Anywhere else, a run
# from another folder would take stale results for fresh ones.
workdir: settings.out


wildcard_constraints:
    protocol="[a-z]+",
    window=r"\d+h|hourly",
    model="[A-Za-z0-9_-]+",
    seed=r"\d+",
    fold=r"\d+",
    task="[a-z0-9_-]+",
    table="[A-Za-z]+",


onstart:
    session.start()


onsuccess:
    session.finish()


onerror:
    session.fail()
