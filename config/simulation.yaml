# The simulator's patients. Every effect here is planted, so tests know the right answer.

# Each stay follows one course. `shifts` are reached by hour 24, times a severity near 1.
courses:
  stable: {share: 0.4, logit: 0, shifts: {}}
  shock: {share: 0.15, logit: 1.9, shifts: {MBP: -24, SBP: -34, DBP: -16, HR: 30, pH: -0.1}}
  respiratory failure: {share: 0.15, logit: 1.7, shifts: {FiO2: 0.45, OS: -8, RR: 11}}
  coma: {share: 0.15, logit: 2.2, shifts: {GCSE: -3, GCSM: -3.8, GCSV: -4}}
  fever: {share: 0.15, logit: 0.6, shifts: {Temp: 2.1, HR: 16}}

intercept: -3.3
older_from: 65 # years
older_logit: 0.6
# Added to the logit inside the named group and subtracted outside it, times `interaction`.
interactions:
  - {course: shock, group: older, logit: 2.5}
  - {course: respiratory failure, group: male, logit: 2.5}
# The logit rises with the square of a patient's usual level, in sd from the mean.
u_shape: {variable: GLU, logit: 0.3}

# `between` is the sd among patients, `within` among one patient's measurements; `every` is in
# hours; `never` is the share of stays without it. Items are [id, unit] by charting system, and
# labs go to LABEVENTS.
signals:
  HR: {mean: 82, between: 8, within: 5, every: 1, carevue: [211, BPM], metavision: [220045, bpm]}
  SBP: {mean: 120, between: 10, within: 9, every: 1, carevue: [51, mmHg], metavision: [220179, mmHg]}
  DBP: {mean: 66, between: 6, within: 6, every: 1, carevue: [8368, mmHg], metavision: [220180, mmHg]}
  MBP: {mean: 80, between: 6, within: 6, every: 1, carevue: [52, mmHg], metavision: [220181, mmHg]}
  RR: {mean: 17, between: 2, within: 2.5, every: 1, carevue: [618, BPM], metavision: [220210, insp/min]}
  OS: {mean: 97.5, between: 1, within: 1.2, every: 1, carevue: [646, "%"], metavision: [220277, "%"]}
  Temp:
    {mean: 36.9, between: 0.3, within: 0.3, every: 4, decimals: 1,
     carevue: [676, Deg. C], metavision: [223761, "?F"]}
  FiO2:
    {mean: 0.3, between: 0.05, within: 0.04, every: 5, decimals: 2,
     carevue: [190, torr], metavision: [223835, ""]}
  GCSE: {mean: 4.1, between: 0.2, within: 0.3, every: 4, carevue: [184, ""], metavision: [220739, ""]}
  GCSM: {mean: 6.2, between: 0.2, within: 0.3, every: 4, carevue: [454, ""], metavision: [223901, ""]}
  GCSV: {mean: 5, between: 0.4, within: 0.4, every: 4, carevue: [723, ""], metavision: [223900, ""]}
  CRR: {mean: 0, between: 0.2, within: 0.25, every: 24, carevue: [115, ""], metavision: [223951, ""]}
  Height: {mean: 170, between: 9, within: 0, every: 400, never: 0.3, carevue: [920, Inch], metavision: [226730, cm]}
  Weight:
    {mean: 80, between: 15, within: 0.7, every: 30, never: 0.1, decimals: 1,
     carevue: [763, kg], metavision: [226531, lbs]}
  GLU: {mean: 145, between: 35, within: 12, every: 6, lab: [50931, mg/dL]}
  pH: {mean: 7.4, between: 0.025, within: 0.025, every: 8, never: 0.2, decimals: 2, lab: [50820, units]}

# Variables of add_variables scatter around their normal value, by `spread` times the logarithmic
# width of their limits. A course multiplies some of them by its `factors`.
added:
  every: 8
  spread: 0.04
  factors:
    shock: {lactate: 3, creatinine: 1.8, urea_nitrogen: 1.8, urine_output: 0.4, bicarbonate: 0.8}
    respiratory failure: {pao2: 0.65, paco2: 1.35}
    fever: {white_cells: 1.8}

# Rows that `benchmark` and `corrected` treat differently, or that both must drop.
quirks:
  - {item: 211, text: ["98", "123"], share: 0.2} # a tie that text and numbers settle differently
  - {item: 51, text: ["11647"], share: 0.05}
  - {item: 52, text: ["-8"], share: 0.05}
  - {item: 3313, text: [118/64], share: 0.05}
  - {item: 618, text: [over 55 per min], share: 0.05}
  - {item: 646, text: ["0.97"], share: 0.05}
  - {item: 220045, text: ["190"], share: 0.05, error: 1}
  - {item: 211, text: [""], share: 0.05}
  - {item: 212, text: ["said \"better\",\nthen slept"], share: 0.02}
  - {item: 51491, text: ["5.5"], share: 0.3, lab: true} # urine
  - {item: 51478, text: [NEG], share: 0.3, lab: true}

ethnicities:
  WHITE: 0.66
  BLACK/AFRICAN AMERICAN: 0.12
  HISPANIC OR LATINO: 0.06
  ASIAN - CHINESE: 0.05
  UNKNOWN/NOT SPECIFIED: 0.11
care_units: [MICU, SICU, CCU, CSRU, TSICU]
