# The clinical concepts: one name, unit, range and organ for each quantity, whatever the source.
#
# label         its name in tables and figures
# unit, from    the unit of every value, and the factor (or [factor, offset]) from other units
# normal        the value that stands in before the first measurement
# limits        the plausible range; `typical` is a narrower one that tells units apart
# healthy       the normal range; `below`, `above` and `far_below` are the words for leaving it
# names         what sources and hospitals call it. Case, spaces and underscores do not matter
# words         texts that stand for a number
# kinds         narrower concepts. A value of no known kind counts as the first that a model has
# sum_of        the parts of a total
# summed        it is an amount, so two values at one time add up
# lasts         it is charted only while it holds, and lapses after this many hours
# percent_over  where no unit is given, a greater value is a percentage
# once          a stay has only one value of it

# Other spellings of each unit. Case and spaces do not matter, and u stands for µ.
units:
  /min: [bpm, 1/min, per min, per minute, min-1, beats/min, breaths/min, insp/min, rpm,
         b/min, br/min, /minute, beats per minute, breaths per minute]
  mmHg: [torr, "mm[Hg]"]
  °C: [C, Cel, Celsius, deg C, Deg. C, degrees C, "?C", ℃, °Celsius, Grad C]
  °F: [F, Fahrenheit, deg F, Deg. F, degrees F, "[degF]", "?F", ℉]
  K: [Kelvin]
  "%": [percent, percentage, pct]
  fraction: [ratio, proportion, L/L, "1"]
  mg/dL: [mg%, mg/100mL]
  g/dL: [g%, g/100mL, gm/dL]
  mmol/L: [mM, mmol/litre, mmol/liter]
  µmol/L: [µM, micromol/L, mcmol/L]
  mEq/L: [mval/L]
  µg/L: [ng/mL, mcg/L]
  ng/L: [pg/mL]
  IU/L: [U/L, units/L, "[IU]/L", IE/L, UI/L]
  /nL: [K/µL, 10^9/L, 10*9/L, 10e9/L, x10^9/L, x10e9/L, 10^3/µL, 10*3/µL, 10e3/µL, x10^3/µL,
        K/mm3, 10^3/mm3, K/mcL, Gpt/L, thousand/µL, 1/nL, cells/nL, x10*9/L, 10(9)/L, x10(9)/L,
        109/L, x10e3/µL, x10*3/µL, 10^3/mcL, x10^3/mm3, 1000/µL, Tsd/µL, K/cumm, Giga/L]
  /µL: [1/µL, /mm3, /mm^3, cells/µL, cells/mm3]
  mL: [cc, millilitres, milliliters]
  L: [litres, liters]
  s: [sec, secs, seconds, sek]
  kg: [kgs, kilograms]
  lb: [lbs, pound, pounds, "[lb_av]"]
  cm: [centimetres, centimeters]
  m: [metres, meters]
  in: [inch, inches, "[in_i]"]
  years: [year, y, yr, yrs, a]
  points: [score, pts, Punkte]

concepts:
  # Circulation
  heart_rate:
    {label: Heart rate, organ: circulation, unit: /min, normal: 86, limits: [10, 300],
     healthy: [60, 100], below: slow heart rate, above: fast heart rate,
     names: [HR, pulse, pulse rate, HF, Puls, Herzfrequenz, heart rate ECG]}
  systolic_pressure: &systolic
    {label: Systolic blood pressure, organ: circulation, unit: mmHg, from: &kpa {kPa: 7.50062},
     normal: 118, limits: [20, 400], healthy: [90, 140],
     names: [SBP, systolic, systolic BP, BP systolic, sys BP, systolic pressure, BP sys, SYS,
             RR sys, RR systolisch],
     kinds: [systolic_pressure_cuff, systolic_pressure_line]}
  systolic_pressure_cuff:
    {<<: *systolic, label: "Systolic pressure, cuff", kinds: [],
     names: [NISysABP, NIBP systolic, NBP systolic, non invasive blood pressure systolic, NIBP sys,
             NBPs]}
  systolic_pressure_line:
    {<<: *systolic, label: "Systolic pressure, line", kinds: [],
     names: [SysABP, ABP systolic, arterial blood pressure systolic, ABP sys, ABPs,
             arterial BP systolic]}
  diastolic_pressure: &diastolic
    {label: Diastolic blood pressure, organ: circulation, unit: mmHg, from: *kpa,
     normal: 59, limits: [20, 350], healthy: [60, 90],
     names: [DBP, diastolic, diastolic BP, BP diastolic, dias BP, diastolic pressure, BP dia,
             BP dias, DIA, RR dia, RR diastolisch],
     kinds: [diastolic_pressure_cuff, diastolic_pressure_line]}
  diastolic_pressure_cuff:
    {<<: *diastolic, label: "Diastolic pressure, cuff", kinds: [],
     names: [NIDiasABP, NIBP diastolic, NBP diastolic, non invasive blood pressure diastolic,
             NIBP dia, NBPd]}
  diastolic_pressure_line:
    {<<: *diastolic, label: "Diastolic pressure, line", kinds: [],
     names: [DiasABP, ABP diastolic, arterial blood pressure diastolic, ABP dia, ABPd,
             arterial BP diastolic]}
  mean_pressure: &mean
    {label: Mean blood pressure, organ: circulation, unit: mmHg, from: *kpa,
     normal: 77, limits: [20, 400], healthy: [65, 105],
     below: low blood pressure, above: high blood pressure,
     names: [MAP, MBP, mean BP, BP mean, mean arterial pressure, MAD, RR mittel],
     kinds: [mean_pressure_cuff, mean_pressure_line]}
  mean_pressure_cuff:
    {<<: *mean, label: "Mean pressure, cuff", kinds: [],
     names: [NIMAP, NIBP mean, NBP mean, non invasive blood pressure mean, NBPm]}
  mean_pressure_line:
    {<<: *mean, label: "Mean pressure, line", kinds: [],
     names: [ABP mean, arterial blood pressure mean, ABPm, arterial BP mean]}
  capillary_refill:
    {label: Delayed capillary refill, organ: circulation, normal: 0, limits: [0, 1],
     healthy: [null, 0.5], above: delayed capillary refill,
     words: {normal: 0, brisk: 0, delayed: 1, abnormal: 1}, names: [Capillary refill rate, CRR]}
  lactate:
    {label: Lactate, organ: circulation, unit: mmol/L, from: {mg/dL: 0.11101, mEq/L: 1},
     normal: 1.5, limits: [0.1, 35], healthy: [null, 2], above: high lactate,
     names: [lact, lac, lactic acid, Laktat, Lactat, arterial lactate]}
  troponin_i:
    {label: Troponin I, organ: circulation, unit: µg/L, from: {ng/L: 0.001},
     normal: 0.1, limits: [0.01, 100], healthy: [null, 0.4], above: high troponin,
     names: [TnI, cTnI, trop I]}
  troponin_t:
    {label: Troponin T, organ: circulation, unit: µg/L, from: {ng/L: 0.001},
     normal: 0.01, limits: [0.01, 50], healthy: [null, 0.1], above: high troponin,
     names: [TnT, cTnT, trop T]}
  creatine_kinase:
    {label: Creatine kinase, organ: circulation, unit: IU/L, from: &katal {µkat/L: 60},
     normal: 120, limits: [5, 300000], healthy: [null, 400], above: high creatine kinase,
     names: [CK, CPK]}
  creatine_kinase_mb:
    {label: Creatine kinase MB, organ: circulation, unit: µg/L,
     normal: 3, limits: [0.1, 2000], healthy: [null, 10], above: high creatine kinase MB,
     names: [CKMB]}

  # Breathing
  respiratory_rate:
    {label: Respiratory rate, organ: breathing, unit: /min, normal: 19, limits: [5, 50],
     healthy: [12, 22], below: slow breathing, above: fast breathing,
     names: [RR, Resp, RespRate, respirations, respiration rate, breathing rate, respiration,
             Atemfrequenz]}
  fio2:
    {label: Inspired oxygen fraction, organ: breathing, from: {fraction: 1, "%": 0.01},
     percent_over: 1, normal: 0.21, limits: [0.21, 1], healthy: [null, 0.5],
     above: high oxygen need,
     names: [Fraction inspired oxygen, fraction of inspired oxygen, inspired oxygen,
             inspired O2 fraction]}
  oxygen_saturation: &saturation
    {label: Oxygen saturation, organ: breathing, unit: "%", from: &fraction {fraction: 100},
     normal: 98, limits: [20, 100], healthy: [94, null], below: low oxygen saturation,
     names: [OS, O2Sat, SpO2, O2 saturation, saturation, pulse oximetry, sats, pulse ox,
             Sauerstoffsättigung],
     kinds: [arterial_saturation]}
  arterial_saturation:
    {<<: *saturation, label: Arterial oxygen saturation, kinds: [],
     names: [SaO2, arterial O2 saturation]}
  pao2:
    {label: PaO2, organ: breathing, unit: mmHg, from: *kpa, normal: 100, limits: [10, 700],
     typical: [22, 700], healthy: [75, null], below: low arterial oxygen,
     names: [pO2, arterial O2 pressure]}
  paco2:
    {label: PaCO2, organ: breathing, unit: mmHg, from: *kpa, normal: 40, limits: [5, 200],
     typical: [12, 200], healthy: [35, 45], below: low carbon dioxide, above: high carbon dioxide,
     names: [pCO2, arterial CO2 pressure]}
  end_tidal_co2:
    {label: End-tidal CO2, organ: breathing, unit: mmHg, from: *kpa, normal: 35, limits: [5, 150],
     healthy: [30, 45], below: low end-tidal CO2, above: high end-tidal CO2, names: [EtCO2]}
  ph:
    {label: pH, organ: breathing, normal: 7.4, limits: [5, 9], healthy: [7.35, 7.45],
     below: acidaemia, above: alkalaemia, names: [blood pH, arterial pH]}
  ventilation:
    {label: Ventilated, organ: breathing, normal: 0, limits: [0, 1], healthy: [null, 0.5],
     above: ventilated, lasts: 8, words: {"yes": 1, "no": 0, "true": 1, "false": 0},
     names: [MechVent, mechanical ventilation]}
  methaemoglobin:
    {label: Methaemoglobin, organ: breathing, unit: "%", from: *fraction, normal: 0.5,
     limits: [0, 100], healthy: [null, 3], above: high methaemoglobin,
     names: [MetHb, methemoglobin]}

  # Brain
  coma_total:
    {label: "Coma scale, total", organ: brain, from: &points {points: 1}, normal: 15,
     limits: [3, 15], healthy: [15, null], below: reduced consciousness, far_below: [8, deep coma],
     sum_of: [coma_eye, coma_motor, coma_verbal],
     names: [GCS, GCST, GCS total, Glascow coma scale total, Glasgow coma scale total,
             Glasgow coma scale, Glasgow coma score]}
  coma_eye:
    {label: "Coma scale, eye", organ: brain, from: *points, normal: 4, limits: [1, 4],
     healthy: [4, null],
     words: {none: 1, no response: 1, to pain: 2, to speech: 3, spontaneous: 4, spontaneously: 4},
     names: [GCSE, GCS eye, GCS eyes, GCS eye opening, Glascow coma scale eye opening,
             Glasgow coma scale eye opening]}
  coma_motor:
    {label: "Coma scale, motor", organ: brain, from: *points, normal: 6, limits: [1, 6],
     healthy: [6, null],
     words: {none: 1, no response: 1, abnormal extension: 2, abnormal flexion: 3,
             flex-withdraws: 4, withdraws: 4, localizes pain: 5, obeys commands: 6},
     names: [GCSM, GCS motor, GCS motor response, Glascow coma scale motor response,
             Glasgow coma scale motor response]}
  coma_verbal:
    {label: "Coma scale, verbal", organ: brain, from: *points, normal: 5, limits: [1, 5],
     healthy: [5, null],
     words: {none: 1, no response: 1, no response-ett: 1, incomprehensible sounds: 2,
             inappropriate words: 3, confused: 4, oriented: 5},
     names: [GCSV, GCS verbal, GCS verbal response, Glascow coma scale verbal response,
             Glasgow coma scale verbal response]}

  # Kidneys
  urea_nitrogen: # urea by mass is 2.14 times as much, so plain "urea" is not one of its names
    {label: Urea nitrogen, organ: kidneys, unit: mg/dL, from: {mmol/L: 2.8013},
     normal: 20, limits: [1, 300], healthy: [null, 30], above: high urea,
     names: [BUN, blood urea nitrogen, Harnstoff-N]}
  creatinine:
    {label: Creatinine, organ: kidneys, unit: mg/dL,
     from: {µmol/L: 0.011312, mmol/L: 11.312, mg/L: 0.1},
     normal: 1, limits: [0.1, 30], healthy: [null, 1.5], above: high creatinine,
     names: [crea, creat, serum creatinine, Kreatinin, SCr]}
  urine_output:
    {label: Urine output, organ: kidneys, unit: mL, from: {L: 1000}, summed: true,
     normal: 70, limits: [0, 5000], healthy: [30, null], below: low urine output,
     names: [Urine, urine volume, UOP, urine out, Urin, Diurese]}

  # Chemistry
  sodium:
    {label: Sodium, organ: chemistry, unit: mmol/L, from: &meq {mEq/L: 1}, normal: 139,
     limits: [90, 190], healthy: [135, 145], below: low sodium, above: high sodium,
     names: [Na, Na+, Natrium, serum sodium]}
  potassium:
    {label: Potassium, organ: chemistry, unit: mmol/L, from: *meq, normal: 4.1, limits: [1, 12],
     healthy: [3.5, 5.1], below: low potassium, above: high potassium,
     names: [K, K+, Kalium, serum potassium]}
  chloride:
    {label: Chloride, organ: chemistry, unit: mmol/L, from: *meq, normal: 104, limits: [50, 160],
     healthy: [96, 110], below: low chloride, above: high chloride, names: [Cl, Chlorid]}
  bicarbonate:
    {label: Bicarbonate, organ: chemistry, unit: mmol/L, from: *meq, normal: 24, limits: [3, 60],
     healthy: [20, 30], below: low bicarbonate, above: high bicarbonate,
     names: [HCO3, bicar, bicarb, Bikarbonat]}
  base_excess:
    {label: Base excess, organ: chemistry, unit: mmol/L, from: *meq, normal: 0, limits: [-40, 40],
     healthy: [-3, 3], below: base deficit, above: base excess, names: [BE]}
  magnesium:
    {label: Magnesium, organ: chemistry, unit: mg/dL, from: {mmol/L: 2.4305, mEq/L: 1.2153},
     normal: 2, limits: [0.2, 12], healthy: [1.5, 2.6], below: low magnesium,
     above: high magnesium, names: [Mg]}
  calcium:
    {label: Calcium, organ: chemistry, unit: mg/dL, from: {mmol/L: 4.0078, mEq/L: 2.0039},
     normal: 8.5, limits: [3, 20], healthy: [8, 10.5], below: low calcium, above: high calcium,
     names: [Ca, total calcium, Kalzium]}
  ionised_calcium:
    {label: Ionised calcium, organ: chemistry, unit: mmol/L, from: {mg/dL: 0.24951, mEq/L: 0.5},
     normal: 1.15, limits: [0.3, 2.9], healthy: [1.1, 1.35], below: low ionised calcium,
     above: high ionised calcium, names: [cai, iCa, ionized calcium, free calcium]}
  phosphate:
    {label: Phosphate, organ: chemistry, unit: mg/dL, from: {mmol/L: 3.0974}, normal: 3.4,
     limits: [0.1, 30], healthy: [2.5, 4.5], below: low phosphate, above: high phosphate,
     names: [phos, phosphorus, Phosphat, PO4]}
  glucose:
    {label: Glucose, organ: chemistry, unit: mg/dL, from: {mmol/L: 18.016, g/L: 100},
     normal: 128, limits: [5, 2000], typical: [25, 2000], healthy: [70, 180],
     below: low glucose, above: high glucose,
     names: [GLU, blood glucose, blood sugar, Glukose, Blutzucker, serum glucose]}

  # Liver
  bilirubin:
    {label: Bilirubin, organ: liver, unit: mg/dL, from: &bilirubin {µmol/L: 0.058467},
     normal: 0.8, limits: [0.1, 90], healthy: [null, 2], above: high bilirubin,
     names: [bili, Bilirubin_total, total bilirubin, TBili]}
  direct_bilirubin:
    {label: Direct bilirubin, organ: liver, unit: mg/dL, from: *bilirubin,
     normal: 0.2, limits: [0, 60], healthy: [null, 0.6], above: high direct bilirubin,
     names: [bili_dir, Bilirubin_direct, conjugated bilirubin]}
  alkaline_phosphatase:
    {label: Alkaline phosphatase, organ: liver, unit: IU/L, from: *katal, normal: 82,
     limits: [5, 5000], healthy: [null, 150], above: high alkaline phosphatase,
     names: [ALP, Alkalinephos, alk phos]}
  alanine_transaminase:
    {label: Alanine transaminase, organ: liver, unit: IU/L, from: *katal, normal: 30,
     limits: [1, 20000], healthy: [null, 80], above: high liver enzymes,
     names: [ALT, ALAT, SGPT, GPT, alanine aminotransferase]}
  aspartate_transaminase:
    {label: Aspartate transaminase, organ: liver, unit: IU/L, from: *katal, normal: 35,
     limits: [1, 40000], healthy: [null, 80], above: high liver enzymes,
     names: [AST, ASAT, SGOT, GOT, aspartate aminotransferase]}
  albumin:
    {label: Albumin, organ: liver, unit: g/dL, from: {g/L: 0.1}, normal: 3.5, limits: [0.5, 7],
     healthy: [3, null], below: low albumin, names: [alb]}
  cholesterol:
    {label: Cholesterol, organ: liver, unit: mg/dL, from: {mmol/L: 38.67}, normal: 160,
     limits: [10, 1000], healthy: [100, 240], below: low cholesterol, above: high cholesterol,
     names: [chol, total cholesterol]}

  # Blood and infection
  temperature:
    {label: Temperature, organ: &blood blood and infection, unit: °C,
     from: {°F: [0.5555555555555556, -17.77777777777778], K: [1, -273.15]},
     normal: 36.6, limits: [20, 45], healthy: [36, 38], below: low temperature, above: fever,
     names: [Temp, body temperature, Temperatur, core temperature]}
  white_cells:
    {label: White cells, organ: *blood, unit: /nL, from: &cells {/µL: 0.001, G/L: 1}, normal: 10,
     limits: [0.1, 500], healthy: [4, 15], below: low white cell count,
     above: high white cell count,
     names: [WBC, white blood cells, white cell count, white blood cell count, leukocytes,
             leucocytes, WCC, WBC count, Leukozyten]}
  neutrophils:
    {label: Neutrophils, organ: *blood, unit: "%", from: *fraction, normal: 70, limits: [0, 100],
     healthy: [40, 85], below: few neutrophils, above: many neutrophils, names: [neut]}
  band_forms:
    {label: Band forms, organ: *blood, unit: "%", from: *fraction, normal: 2, limits: [0, 100],
     healthy: [null, 10], above: many band forms, names: [bnd, bands]}
  lymphocytes:
    {label: Lymphocytes, organ: *blood, unit: "%", from: *fraction, normal: 20, limits: [0, 100],
     healthy: [10, 50], below: few lymphocytes, above: many lymphocytes, names: [lymph]}
  c_reactive_protein:
    {label: C-reactive protein, organ: *blood, unit: mg/L, from: {mg/dL: 10}, normal: 5,
     limits: [0, 800], healthy: [null, 10], above: high C-reactive protein, names: [CRP]}
  platelets:
    {label: Platelets, organ: *blood, unit: /nL, from: *cells, normal: 200, limits: [1, 2500],
     healthy: [100, null], below: low platelets,
     names: [plt, platelet count, thrombocytes, platelet, Thrombozyten]}
  haematocrit:
    {label: Haematocrit, organ: *blood, unit: "%", from: *fraction, normal: 33, limits: [5, 75],
     healthy: [27, 52], below: anaemia, above: high haematocrit,
     names: [HCT, hematocrit, Hkt, Hämatokrit]}
  haemoglobin:
    {label: Haemoglobin, organ: *blood, unit: g/dL, from: &haem {g/L: 0.1, mmol/L: 1.6114},
     normal: 11, limits: [1.5, 25], healthy: [9, 17.5], below: anaemia, above: high haemoglobin,
     names: [Hgb, Hb, hemoglobin, Hämoglobin]}
  mean_cell_volume:
    {label: Mean cell volume, organ: *blood, unit: fL, normal: 90, limits: [40, 160],
     healthy: [80, 100], below: small red cells, above: large red cells,
     names: [MCV, mean corpuscular volume]}
  mean_cell_haemoglobin:
    {label: Mean cell haemoglobin, organ: *blood, unit: pg, from: {fmol: 16.114}, normal: 30,
     limits: [10, 60], healthy: [26, 34], names: [MCH]}
  mean_cell_haemoglobin_concentration:
    {label: Mean cell haemoglobin concentration, organ: *blood, unit: g/dL,
     from: {<<: *haem, "%": 1}, normal: 33, limits: [20, 50], healthy: [31, 36], names: [MCHC]}
  inr:
    {label: INR, organ: *blood, from: {fraction: 1}, normal: 1.1, limits: [0.5, 25],
     healthy: [null, 1.5], above: slow clotting, names: [inr_pt, PT INR]}
  thromboplastin_time:
    {label: Partial thromboplastin time, organ: *blood, unit: s, normal: 31, limits: [10, 250],
     healthy: [null, 40], above: slow clotting, names: [PTT, aPTT]}
  fibrinogen:
    {label: Fibrinogen, organ: *blood, unit: mg/dL, from: {g/L: 100}, normal: 300,
     limits: [20, 2000], healthy: [150, 450], below: low fibrinogen, above: high fibrinogen,
     names: [fgn]}

  # The patient
  height:
    {label: Height, organ: other, unit: cm, from: {m: 100, in: 2.54, mm: 0.1, ft: 30.48},
     normal: 170, limits: [100, 260], names: [body height, admission height, Größe, Groesse]}
  weight:
    {label: Weight, organ: other, unit: kg, from: {lb: 0.453592, oz: 0.0283495, g: 0.001},
     normal: 81, limits: [20, 500], names: [body weight, admission weight, Gewicht, daily weight]}
  age:
    {label: Age, once: true, unit: years, from: {months: 0.0833333, days: 0.00273785},
     limits: [18, 120], cap: 90}
  sex:
    {label: Sex, once: true, categories: {unknown: 0, female: 1, male: 2, other: 3},
     words: {F: 1, M: 2}, names: [gender]}
  ethnicity:
    {label: Ethnicity, once: true, names: [race],
     categories: {other or unknown: 0, Asian: 1, Black: 2, Hispanic: 3, White: 4}}
  icu_type:
    {label: ICU type, once: true,
     categories: {unknown: 0, coronary: 1, cardiac surgery: 2, medical: 3, surgical: 4}}
