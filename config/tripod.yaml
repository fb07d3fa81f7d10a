# The TRIPOD+AI draft. By item: its topic, a text whose {fields} the run fills, and where an hourly
# task needs other words, a second text for it.
"1": [Title, "Developing and testing models that predict {question}. {blank}"]
"2": [Abstract, "Data: {source}. Cohort: {cohort}. Parts: {sizes}. Highest test AUROC: {leader}. {blank}"]
"3a-c": [Background and intended use, "{blank}"]
"4": [Aims, "{blank}"]
"5a": [Data, "{source} ({credit}), split into development and test patients. Why these data: {blank}"]
"5b": [Dates, "The years in which the patients were admitted: {blank}"]
"6a": [Setting, "Intensive care units. Their number and place: {blank}"]
"6b": [Eligibility, "A stay of the cohort {cohort} passed each of these filters: {filters}."]
"6c": [Treatments, "{blank}"]
"7": [Preparation, "Units were converted, and values outside plausible limits {limits}. The section Data counts every dropped row."]
"8a": [Outcome, "{outcome}, predicted {time}. In the records it is the condition {label}."]
"8b-c": [Who assessed the outcome and what they knew, "{blank}"]
"9a": [Choice of predictors, "A fixed list, with no screening by outcome. Why these: {blank}"]
"9b":
  - Predictors
  - "Over the first {hours} hours: {variables}. Once: {statics}."
  - "Up to the hour of each prediction: {variables}. Once: {statics}. Also the hour itself."
"9c": [Who assessed the predictors, "{blank}"]
"10": [Sample size, "Every eligible stay: {sizes}. Why that suffices: {blank}"]
"11": [Missing values, "No stay was left out for a missing variable. Networks read the last value, or else a normal one, with a mask. Tree models treat a gap as its own value, and linear ones take the training mean or median. Any model of your own: {blank}"]
"12a": [Partitions, "By patient ({split}). Validation stays chose settings and epochs; test stays chose nothing."]
"12b": [Scaling, "Means, standard deviations and ranks came from the training stays."]
"12c": [Models, "{models}. Budgets follow the preset {preset}; provenance.json has the settings."]
"12d": [Clusters, "Not modelled. The subgroup table gives each site and care unit where the source has them."]
"12e":
  - Measures
  - AUROC, average precision, Brier score, calibration and net benefit. Intervals resample test patients.
  - AUROC, average precision, Brier score, calibration and net benefit over all hours, and the alarms. Intervals resample test patients.
"12f": [Updating, "No model was recalibrated on the test stays. Some scale their output on the validation stays, as a part of their fit."]
"12g": [Computing a prediction, "protodoctor predict MODEL EVENTS, which runs the code that scored the test stays."]
"13":
  - Imbalance
  - The built-in models use no resampling and no class weights.
  - No class weights. Where a model learnt from a sample of the hours without the outcome, its intercept was corrected for that.
"14": [Fairness, "See the subgroup table. What was done about any gap: {blank}"]
"15":
  - Output
  - A probability. No threshold is set; the decision curve shows a range.
  - A probability at every hour, and an alarm from a threshold that the validation stays chose.
"16": [Development against test data, "One source, one set of definitions. This is internal validation. {blank}"]
"17": [Ethics, "{blank}"]
"18a-d": ["Funding, interests, protocol and registration", "{blank}"]
"18e": [Data access, "{source}, under its own terms. {blank}"]
"18f": [Code, "protodoctor; provenance.json names its version and commit. {blank}"]
"19": [Patient and public involvement, "{blank}"]
"20a": [Flow, "See the flow diagram in the section Cohort."]
"20b-c": [Characteristics, "See the table in the section Cohort, which sets the parts side by side."]
"21": [Stays and events, "Cohort {cohort}: {sizes}."]
"22": [The model itself, "Each model folder holds weights and settings. It falls under the data's agreement, since it is made from patients and may cite some."]
"23a": [Performance, "Highest test AUROC in the cohort {cohort}: {leader}. See the leaderboard and the subgroup table."]
"23b": [Spread over clusters, "See the sites and care units in the subgroup table."]
"24": [Results of updating, "No existing model was updated."]
"25": [Interpretation, "{blank}"]
"26": [Limitations, "{blank}"]
"27a": [Poor or absent inputs, "predict gives no risk, and says why, where a record is too thin or has a likely unit error. {blank}"]
"27b-c": [Use in care and next steps, "{blank}"]
