# The 34 series of PhysioNet 2019, in the order of its files. The values of FiO2, Lactate and
# Magnesium are in the concepts' units, and not in those that the challenge documents.
variables:
  - {name: HR, concept: heart_rate}
  - {name: O2Sat, concept: oxygen_saturation}
  - {name: Temp, concept: temperature}
  - {name: SBP, concept: systolic_pressure}
  - {name: MAP, concept: mean_pressure}
  - {name: DBP, concept: diastolic_pressure}
  - {name: Resp, concept: respiratory_rate}
  - {name: EtCO2, concept: end_tidal_co2}
  - {name: BaseExcess, concept: base_excess}
  - {name: HCO3, concept: bicarbonate}
  - {name: FiO2, concept: fio2}
  - {name: pH, concept: ph}
  - {name: PaCO2, concept: paco2}
  - {name: SaO2, concept: arterial_saturation}
  - {name: AST, concept: aspartate_transaminase}
  - {name: BUN, concept: urea_nitrogen}
  - {name: Alkalinephos, concept: alkaline_phosphatase}
  - {name: Calcium, concept: calcium}
  - {name: Chloride, concept: chloride}
  - {name: Creatinine, concept: creatinine}
  - {name: Bilirubin_direct, concept: direct_bilirubin}
  - {name: Glucose, concept: glucose}
  - {name: Lactate, concept: lactate}
  - {name: Magnesium, concept: magnesium}
  - {name: Phosphate, concept: phosphate}
  - {name: Potassium, concept: potassium}
  - {name: Bilirubin_total, concept: bilirubin}
  - {name: TroponinI, concept: troponin_i, limits: [0.01, 500]}
  - {name: Hct, concept: haematocrit}
  - {name: Hgb, concept: haemoglobin}
  - {name: PTT, concept: thromboplastin_time}
  - {name: WBC, concept: white_cells}
  - {name: Fibrinogen, concept: fibrinogen}
  - {name: Platelets, concept: platelets}
  - {name: Calcium_ionised, concept: ionised_calcium} # the files have it in the column Calcium

statics:
  - {concept: sex}
  - {concept: icu_type}
  - {concept: age, limits: [14, 120]}
  - {name: hours_before_icu, unit: h, limits: [0, 10000]} # in hospital
