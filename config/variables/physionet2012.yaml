# The 37 series of PhysioNet 2012. Where a series has a MIMIC twin it shares the twin's code,
# which names its features in the GAM study.
variables:
  - {name: ALP, concept: alkaline_phosphatase}
  - {name: ALT, concept: alanine_transaminase}
  - {name: AST, concept: aspartate_transaminase}
  - {name: Albumin, concept: albumin}
  - {name: BUN, concept: urea_nitrogen}
  - {name: Bilirubin, concept: bilirubin}
  - {name: Cholesterol, concept: cholesterol}
  - {name: Creatinine, concept: creatinine}
  - {name: DiasABP, concept: diastolic_pressure_line}
  - {name: FiO2, concept: fio2}
  - {name: GCS, concept: coma_total, code: GCST}
  - {name: Glucose, concept: glucose, code: GLU}
  - {name: HCO3, concept: bicarbonate}
  - {name: HCT, concept: haematocrit}
  - {name: HR, concept: heart_rate}
  - {name: K, concept: potassium}
  - {name: Lactate, concept: lactate}
  - {name: MAP, concept: mean_pressure_line, code: MBP}
  - {name: MechVent, concept: ventilation}
  - {name: Mg, concept: magnesium}
  - {name: NIDiasABP, concept: diastolic_pressure_cuff, code: DBP}
  - {name: NIMAP, concept: mean_pressure_cuff}
  - {name: NISysABP, concept: systolic_pressure_cuff, code: SBP}
  - {name: Na, concept: sodium}
  - {name: PaCO2, concept: paco2}
  - {name: PaO2, concept: pao2}
  - {name: Platelets, concept: platelets}
  - {name: RespRate, concept: respiratory_rate, code: RR}
  - {name: SaO2, concept: arterial_saturation, code: OS}
  - {name: SysABP, concept: systolic_pressure_line}
  - {name: Temp, concept: temperature}
  - {name: TroponinI, concept: troponin_i}
  - {name: TroponinT, concept: troponin_t}
  - {name: Urine, concept: urine_output}
  - {name: WBC, concept: white_cells}
  - {name: Weight, concept: weight}
  - {name: pH, concept: ph}

statics:
  - {concept: sex}
  - {concept: icu_type}
  - {concept: age, limits: [15, 120]}
  - {concept: height}
  - {concept: weight, first_of: Weight}
