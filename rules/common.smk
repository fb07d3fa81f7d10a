# Every rule calls one function of the package: see protodoctor.workflow.calls.

from protodoctor.workflow.calls import JOB, Loaded, call, named_files
from protodoctor.workflow.session import Session

session = Session(workflow, config)
plan = session.plan
settings = plan.settings
RESTRICTED, WORK, SHAREABLE, LOGS = plan.restricted, plan.work, plan.shareable, plan.logs
FACTS = f"{WORK}/source.json"
COHORT = RESTRICTED + "/{protocol}/{hours}h"


# Snakemake's record of what made each file then lives with the results. Anywhere else, a run
# from another folder would take stale results for fresh ones.
workdir: settings.out


wildcard_constraints:
    protocol="[a-z]+",
    hours=r"\d+",
    model="[a-z0-9-]+",
    seed=r"\d+",
    table="[A-Za-z]+",


onstart:
    session.start()


onsuccess:
    session.finish()


onerror:
    session.fail()
