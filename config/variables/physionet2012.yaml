# The 37 series of PhysioNet 2012. docs/extending.md describes every key.
# Where a series has a MIMIC twin it shares the twin's code, limits and normal value.
variables:
  - {name: ALP, label: "Alkaline phosphatase", unit: "IU/L", normal: 82, limits: [5, 5000]}
  - {name: ALT, label: "Alanine transaminase", unit: "IU/L", normal: 30, limits: [1, 20000]}
  - {name: AST, label: "Aspartate transaminase", unit: "IU/L", normal: 35, limits: [1, 40000]}
  - {name: Albumin, unit: "g/dL", normal: 3.5, limits: [0.5, 7]}
  - {name: BUN, label: "Urea nitrogen", unit: "mg/dL", normal: 20, limits: [1, 300],
     healthy: [null, 30], above: high urea}
  - {name: Bilirubin, unit: "mg/dL", normal: 0.8, limits: [0.1, 90],
     healthy: [null, 2], above: high bilirubin}
  - {name: Cholesterol, unit: "mg/dL", normal: 160, limits: [10, 1000]}
  - {name: Creatinine, unit: "mg/dL", normal: 1, limits: [0.1, 30],
     healthy: [null, 1.5], above: high creatinine}
  - {name: DiasABP, label: "Diastolic pressure, line", unit: "mmHg", normal: 59, limits: [20, 350],
     healthy: [60, 90]}
  - {name: FiO2, label: "Inspired oxygen fraction", normal: 0.21, limits: [0.21, 1],
     healthy: [null, 0.5], organ: respiratory, above: high oxygen need}
  - {name: GCS, label: "Coma scale, total", normal: 15, limits: [3, 15],
     code: GCST, healthy: [15, null], organ: neurological,
     below: reduced consciousness, far_below: [8, deep coma]}
  - {name: Glucose, unit: "mg/dL", normal: 128, limits: [5, 2000],
     code: GLU, typical: [25, 2000], healthy: [70, 180], below: low glucose, above: high glucose}
  - {name: HCO3, label: "Bicarbonate", unit: "mmol/L", normal: 24, limits: [3, 60],
     healthy: [20, 30], below: low bicarbonate}
  - {name: HCT, label: "Haematocrit", unit: "%", normal: 33, limits: [5, 75]}
  - {name: HR, label: "Heart rate", unit: "/min", normal: 86, limits: [10, 300],
     healthy: [60, 100], organ: circulatory, below: slow heart rate, above: fast heart rate}
  - {name: K, label: "Potassium", unit: "mmol/L", normal: 4.1, limits: [1, 12]}
  - {name: Lactate, unit: "mmol/L", normal: 1.5, limits: [0.1, 35],
     healthy: [null, 2], organ: circulatory, above: high lactate}
  - {name: MAP, label: "Mean pressure, line", unit: "mmHg", normal: 77, limits: [20, 400],
     code: MBP, healthy: [65, 105], organ: circulatory, below: low blood pressure, above: high blood pressure}
  - {name: MechVent, label: "Ventilated", normal: 0, limits: [0, 1],
     healthy: [null, 0.5], above: ventilated}
  - {name: Mg, label: "Magnesium", unit: "mg/dL", normal: 2, limits: [0.2, 12]}
  - {name: NIDiasABP, label: "Diastolic pressure, cuff", unit: "mmHg", normal: 59, limits: [20, 350],
     code: DBP, healthy: [60, 90]}
  - {name: NIMAP, label: "Mean pressure, cuff", unit: "mmHg", normal: 77, limits: [20, 400],
     healthy: [65, 105], organ: circulatory, below: low blood pressure, above: high blood pressure}
  - {name: NISysABP, label: "Systolic pressure, cuff", unit: "mmHg", normal: 118, limits: [20, 400],
     code: SBP, healthy: [90, 140]}
  - {name: Na, label: "Sodium", unit: "mmol/L", normal: 139, limits: [90, 190]}
  - {name: PaCO2, unit: "mmHg", normal: 40, limits: [5, 200],
     healthy: [35, 45], organ: respiratory}
  - {name: PaO2, unit: "mmHg", normal: 100, limits: [10, 700],
     healthy: [75, null], organ: respiratory, below: low arterial oxygen}
  - {name: Platelets, unit: "/nL", normal: 200, limits: [1, 2500],
     healthy: [100, null], below: low platelets}
  - {name: RespRate, label: "Respiratory rate", unit: "/min", normal: 19, limits: [5, 50],
     code: RR, healthy: [12, 22], organ: respiratory, below: slow breathing, above: fast breathing}
  - {name: SaO2, label: "Oxygen saturation", unit: "%", normal: 98, limits: [20, 100],
     code: OS, healthy: [94, null], below: low oxygen saturation}
  - {name: SysABP, label: "Systolic pressure, line", unit: "mmHg", normal: 118, limits: [20, 400],
     healthy: [90, 140]}
  - {name: Temp, label: "Temperature", unit: "°C", normal: 36.6, limits: [20, 45],
     healthy: [36, 38], below: low temperature, above: fever}
  - {name: TroponinI, label: "Troponin I", unit: "µg/L", normal: 0.1, limits: [0.01, 100]}
  - {name: TroponinT, label: "Troponin T", unit: "µg/L", normal: 0.01, limits: [0.01, 50]}
  - {name: Urine, label: "Urine output", unit: "mL", normal: 70, limits: [0, 5000],
     healthy: [30, null], below: low urine output}
  - {name: WBC, label: "White cells", unit: "/nL", normal: 10, limits: [0.1, 500],
     healthy: [4, 15], above: high white cell count}
  - {name: Weight, unit: "kg", normal: 81, limits: [20, 500]}
  - {name: pH, normal: 7.4, limits: [5, 9],
     healthy: [7.35, 7.45], below: acidaemia, above: alkalaemia}

statics:
  - name: sex
    categories: {unknown: 0, female: 1, male: 2, other: 3}
    words: {F: 1, M: 2}
  - name: icu_type
    categories: {unknown: 0, coronary: 1, cardiac surgery: 2, medical: 3, surgical: 4}
  - {name: age, unit: years, limits: [15, 120], cap: 90}
  - {name: height, unit: cm, limits: [100, 260]}
  - {name: weight, unit: kg, first_of: Weight}
