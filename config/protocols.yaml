# What the protocols do differently, besides the item maps in variables/.
benchmark:
  apply_limits: false
  drop_flagged_errors: false
  require_diagnosis: true # only where both diagnosis tables are present
  exclude_early_deaths: false
corrected:
  apply_limits: true
  drop_flagged_errors: true
  require_diagnosis: false
  exclude_early_deaths: true
