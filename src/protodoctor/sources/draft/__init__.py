"""`protodoctor inspect`: a draft dataset.yaml, which shows no patient's row or id."""
