"""Score PhysioNet 2012 models on the eICU demo, beside APACHE's own predictions.

python benchmarks/travel.py PHYSIONET_RUN EICU_RUN apachepatientresult.csv.gz

Both runs are extracted with hours=48. protodoctor-organs is fitted twice: as by default, with
whole variables and organs hidden at random in training, and without that.
"""

import sys
from unittest.mock import patch

import polars as pl

from protodoctor import api
from protodoctor.models.prototype import organs_training

HIDING = {"organs": 1, "organs, nothing hidden": 0}


def fitted_models(data):
    for name, factor in HIDING.items():
        rates = ("DROP_VARIABLES", "DROP_ORGANS")
        changed = {rate: factor * getattr(organs_training, rate) for rate in rates}
        with patch.multiple(organs_training, **changed):
            yield name, api.fit(data, "protodoctor-organs")


def apache_risks(path):
    rows = pl.read_csv(path, infer_schema=False).filter(apacheversion="IVa")
    risk = pl.col("predictedhospitalmortality").cast(pl.Float64)
    return rows.select(stay_id="patientunitstayid", risk=risk).filter(pl.col("risk") >= 0)


def main(home, away, apache):
    home, away, models = api.load_data(home, 48), api.load_data(away, 48), {}
    for name, model in fitted_models(home):
        models[name], evaluation = model, api.evaluate(model, away)
        at_home = api.evaluate(model, home).metrics.filter(metric="auroc")["value"].item()
        print(f"{name}: AUROC {at_home:.3f} at home. On eICU, {evaluation.counts}:")
        print(evaluation.recalibration.scores.filter(pl.col("when") != "change"), flush=True)
    print(api.compare(away, models).filter(metric="auroc", model="organs"))
    compared = api.compare(away, models | {"APACHE IVa": apache_risks(apache)})
    print(compared.filter(pl.col("against").is_in(["", "APACHE IVa"]), metric="auroc"))


if __name__ == "__main__":
    pl.Config(tbl_rows=-1, float_precision=3)
    main(*sys.argv[1:])
