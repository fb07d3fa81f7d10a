# What the protocols do differently, besides the item maps in variables/ and MIMIC's filters and
# death rule in sources/mimic/*.sql. sources/catalog.py describes each switch.
benchmark:
  apply_limits: false
  drop_flagged_errors: false
  exclude_early_deaths: false
  shortest_stay: 48
  size_before_admission: false
corrected:
  apply_limits: true
  drop_flagged_errors: true
  exclude_early_deaths: true
  shortest_stay: 0
  size_before_admission: true
