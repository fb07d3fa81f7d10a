# The 17 variables of Harutyunyan et al. (2019), in the order of the benchmark's columns, then
# those that add_variables can add. An entry names a concept, whose keys it may replace, and has
# the keys of `Reading` in sources/catalog.py. A `benchmark:` or `corrected:` block holds keys for
# that protocol alone. The order of `levels` is the order of the one-hot columns.
variables:
  - name: Capillary refill rate
    concept: capillary_refill
    code: CRR
    read: words
    words:
      Brisk: 0
      Normal <3 secs: 0
      Delayed: 1
      Abnormal >3 secs: 1
    items: [115, 3348, 8377]
    benchmark:
      levels: {"0.0": 0, "1.0": 1}
    corrected:
      add_items: [223951, 224308]
      add_words: {Normal <3 Seconds: 0, Abnormal >3 Seconds: 1}

  - name: Diastolic blood pressure
    concept: diastolic_pressure
    code: DBP
    read: after_slash
    items: [8368, 8440, 8441, 8502, 8503, 8504, 8506, 8507, 8555, 220051, 220180, 224643, 225310]
    corrected:
      add_items: [227242]

  - name: Fraction inspired oxygen
    concept: fio2
    code: FiO2
    items: [189, 727, 3420, 3422, 223835]
    benchmark:
      typical: [0, 1]
      convert: [{unless_unit: torr, divide: 100}]
    corrected:
      add_items: [190]
      convert: [{over: 1, divide: 100}]

  - name: Glascow coma scale eye opening
    concept: coma_eye
    code: GCSE
    items: [184, 220739]
    words: &eye
      To Pain: 2
      3 To speech: 3
      1 No Response: 1
      4 Spontaneously: 4
      None: 1
      To Speech: 3
      Spontaneously: 4
      2 To pain: 2
    benchmark:
      levels: {<<: *eye, None: 0}
      normal_level: 4 Spontaneously
      ties_as_text: true

  - name: Glascow coma scale motor response
    concept: coma_motor
    code: GCSM
    items: [454, 223901]
    words: &motor
      1 No Response: 1
      3 Abnorm flexion: 3
      Abnormal extension: 2
      No response: 1
      4 Flex-withdraws: 4
      Localizes Pain: 5
      Flex-withdraws: 4
      Obeys Commands: 6
      Abnormal Flexion: 3
      6 Obeys Commands: 6
      5 Localizes Pain: 5
      2 Abnorm extensn: 2
    benchmark:
      levels: *motor
      normal_level: 6 Obeys Commands
      ties_as_text: true

  - name: Glascow coma scale total
    concept: coma_total
    code: GCST
    items: [198]
    benchmark:
      levels:
        {"11": 11, "10": 10, "13": 13, "12": 12, "15": 15, "14": 14, "3": 3, "5": 5, "4": 4,
         "7": 7, "6": 6, "9": 9, "8": 8}
      ties_as_text: true
      sum_of: []

  - name: Glascow coma scale verbal response
    concept: coma_verbal
    code: GCSV
    items: [723, 223900]
    words: &verbal
      1 No Response: 1
      No Response: 1
      Confused: 4
      Inappropriate Words: 3
      Oriented: 5
      No Response-ETT: 1
      5 Oriented: 5
      Incomprehensible sounds: 2
      1.0 ET/Trach: 1
      4 Confused: 4
      2 Incomp sounds: 2
      3 Inapprop words: 3
    benchmark:
      levels: *verbal
      normal_level: 5 Oriented
      ties_as_text: true

  - name: Glucose
    concept: glucose
    code: GLU
    read: plain_decimal
    items: [807, 811, 1529, 3745, 50809, 50931, 220621, 225664, 226537]
    benchmark:
      add_items: [51478] # urine
    corrected:
      add_items: [52027, 52569, 228388]
      laboratory: true
      bedside: [807, 3745, 225664]

  - name: Heart Rate
    concept: heart_rate
    code: HR
    items: [211, 220045]
    benchmark:
      ties_as_text: true

  - name: Height
    concept: height
    code: Height
    items: [1394, 226707, 226730]
    convert: [{items: [1394, 920], unit: in, multiply: 2.54, round: true}]
    corrected:
      add_items: [920]

  - name: Mean blood pressure
    concept: mean_pressure
    code: MBP
    items: [52, 224, 456, 3312, 3314, 3316, 3320, 3322, 6702, 220052, 220181, 224322, 225312]
    benchmark:
      ties_as_text: true
    corrected:
      add_items: [443, 6927]

  - name: Oxygen saturation
    concept: oxygen_saturation
    code: OS
    read: plain_decimal
    items: [646, 834, 8498, 50817, 220227, 220277]
    convert: [{at_most: 1, multiply: 100}]
    corrected:
      laboratory: true
      bedside: [646, 8498, 220277]
      arterial_by: &specimen [50800, 52033]

  - name: Respiratory rate
    concept: respiratory_rate
    code: RR
    items: [615, 618, 651, 3603, 220210, 224422, 224690]
    benchmark:
      add_items: [614, 224689] # only the breaths that a ventilated patient starts
      ties_as_text: true

  - name: Systolic blood pressure
    concept: systolic_pressure
    code: SBP
    read: before_slash
    items: [51, 442, 455, 3313, 3315, 3317, 3321, 3323, 6701, 220050, 220179, 224167, 225309, 227243]

  - name: Temperature
    concept: temperature
    code: Temp
    typical: [0, 45]
    items: [676, 677, 678, 679, 3654, 223761, 223762]
    convert: [{at_least: 79, subtract: 32, multiply: 5, divide: 9}]
    benchmark:
      add_items: [3655] # skin
    corrected:
      add_items: [226329, 227632, 227634]

  - name: Weight
    concept: weight
    code: Weight
    items: [763, 3580, 3581, 3582, 3693, 224639, 226512, 226531]
    convert: # the first rule that matches applies
      - {items: [3582], unit: oz, multiply: 0.453592, divide: 16}
      - {items: [3581, 226531], unit: lb, multiply: 0.453592}
    corrected:
      add_items: [762]

  - name: pH
    concept: ph
    code: pH
    read: plain_decimal
    items: [780, 1126, 4202, 4753, 50820, 223830]
    benchmark:
      add_items: [860, 220274, 1673, 3839, 50831, 51094, 51491] # venous blood and other fluids
    corrected:
      laboratory: true
      arterial_by: *specimen

# Laboratory values come from LABEVENTS alone, since the chart only repeats them.
more_variables:
  - {concept: albumin, items: [50862, 52022, 53085], <<: &lab {laboratory: true, read: bounded}}
  - {concept: alkaline_phosphatase, items: [50863, 53086], <<: *lab}
  - {concept: alanine_transaminase, items: [50861], <<: *lab}
  - {concept: aspartate_transaminase, items: [50878], <<: *lab}
  - {concept: bicarbonate, items: [50803, 50882], <<: *lab}
  - {concept: bilirubin, items: [50885, 53089], <<: *lab}
  - {concept: cholesterol, items: [50907], <<: *lab}
  - {concept: creatinine, items: [50912, 52024, 52546], <<: *lab}
  - {concept: haematocrit, items: [50810, 51221, 51638, 51639, 52028], <<: *lab}
  - {concept: lactate, items: [50813, 52442, 53154], <<: *lab}
  - {concept: magnesium, items: [50960], <<: *lab}
  - {concept: paco2, items: [50818], arterial_by: *specimen, <<: *lab}
  - {concept: pao2, items: [50821], arterial_by: *specimen, <<: *lab}
  - {concept: platelets, items: [51265, 51704], <<: *lab}
  - {concept: potassium, items: [50822, 50971, 52452, 52610], <<: *lab}
  - {concept: sodium, items: [50824, 50983, 52455, 52623], <<: *lab}
  - {concept: troponin_i, items: [51002, 52642], <<: *lab}
  - {concept: troponin_t, items: [51003], <<: *lab}
  - {concept: urea_nitrogen, items: [51006, 52647], <<: *lab}
  - {concept: white_cells, items: [51301, 51300, 51755, 51756], <<: *lab}
  - concept: urine_output # from OUTPUTEVENTS
    items:
      [40055, 40056, 40057, 40069, 40085, 40094, 40096, 40405, 40428, 40473, 40651, 40715, 41184,
       43175, 44676, 226557, 226558, 226559, 226560, 226561, 226563, 226564, 226565, 226567, 226584]

statics:
  - concept: ethnicity
    # The text before the first " - ", "/" or " OR "; anything else is 0.
    words: {CARIBBEAN ISLAND: 2, SOUTH AMERICAN: 3, MIDDLE EASTERN: 4, PORTUGUESE: 4}
  - {concept: sex}
  - {concept: age}
  - {concept: height, first_of: Height}
  - {concept: weight, first_of: Weight}
