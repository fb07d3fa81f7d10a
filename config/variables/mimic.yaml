# The 17 variables of Harutyunyan et al. (2019), in the order of the benchmark's columns.
# docs/extending.md describes every key. A `benchmark:` or `corrected:` block replaces keys
# under that protocol alone. The order of `levels` is the order of the one-hot columns.
variables:
  - name: Capillary refill rate
    code: CRR
    label: Delayed capillary refill
    normal: 0
    limits: [0, 1]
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
    code: DBP
    unit: mmHg
    normal: 59
    limits: [20, 350]
    healthy: [60, 90]
    organ: circulatory
    read: after_slash
    items: [8368, 8440, 8441, 8502, 8503, 8504, 8506, 8507, 8555, 220051, 220180, 224643, 225310]
    corrected:
      add_items: [227242]

  - name: Fraction inspired oxygen
    code: FiO2
    label: Inspired oxygen fraction
    normal: 0.21
    limits: [0.21, 1]
    healthy: [null, 0.5]
    organ: respiratory
    above: high oxygen need
    items: [189, 727, 3420, 3422, 223835]
    benchmark:
      typical: [0, 1]
      convert: [{unless_unit: torr, divide: 100}]
    corrected:
      add_items: [190]
      convert: [{over: 1, divide: 100}]

  - name: Glascow coma scale eye opening
    code: GCSE
    label: Coma scale, eye
    normal: 4
    limits: [1, 4]
    healthy: [4, null]
    organ: neurological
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
    code: GCSM
    label: Coma scale, motor
    normal: 6
    limits: [1, 6]
    healthy: [6, null]
    organ: neurological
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
    code: GCST
    label: Coma scale, total
    normal: 15
    limits: [3, 15]
    healthy: [15, null]
    organ: neurological
    below: reduced consciousness
    far_below: [8, deep coma]
    items: [198]
    benchmark:
      levels:
        {"11": 11, "10": 10, "13": 13, "12": 12, "15": 15, "14": 14, "3": 3, "5": 5, "4": 4,
         "7": 7, "6": 6, "9": 9, "8": 8}
      ties_as_text: true
    corrected:
      sum_of: [GCSE, GCSM, GCSV]

  - name: Glascow coma scale verbal response
    code: GCSV
    label: Coma scale, verbal
    normal: 5
    limits: [1, 5]
    healthy: [5, null]
    organ: neurological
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
    code: GLU
    unit: mg/dL
    normal: 128
    limits: [5, 2000]
    typical: [25, 2000] # blood glucose in mmol/L passes the limits but not this
    healthy: [70, 180]
    below: low glucose
    above: high glucose
    read: plain_decimal
    items: [807, 811, 1529, 3745, 50809, 50931, 220621, 225664, 226537]
    benchmark:
      add_items: [51478] # urine

  - name: Heart Rate
    code: HR
    label: Heart rate
    unit: /min
    normal: 86
    limits: [10, 300]
    healthy: [60, 100]
    organ: circulatory
    below: slow heart rate
    above: fast heart rate
    items: [211, 220045]
    benchmark:
      ties_as_text: true

  - name: Height
    code: Height
    unit: cm
    normal: 170
    limits: [100, 260]
    items: [1394, 226707, 226730]
    convert: [{items: [1394, 920], unit: in, multiply: 2.54, round: true}]
    corrected:
      add_items: [920]

  - name: Mean blood pressure
    code: MBP
    unit: mmHg
    normal: 77
    limits: [20, 400]
    healthy: [65, 105]
    organ: circulatory
    below: low blood pressure
    above: high blood pressure
    items: [52, 224, 456, 3312, 3314, 3316, 3320, 3322, 6702, 220052, 220181, 224322, 225312]
    benchmark:
      ties_as_text: true

  - name: Oxygen saturation
    code: OS
    unit: "%"
    normal: 98
    limits: [20, 100]
    healthy: [94, null]
    organ: respiratory
    below: low oxygen saturation
    read: plain_decimal
    items: [646, 834, 8498, 50817, 220227, 220277]
    convert: [{at_most: 1, multiply: 100}]

  - name: Respiratory rate
    code: RR
    unit: /min
    normal: 19
    limits: [5, 50]
    healthy: [12, 22]
    organ: respiratory
    below: slow breathing
    above: fast breathing
    items: [614, 615, 618, 651, 3603, 220210, 224422, 224689, 224690]
    benchmark:
      ties_as_text: true

  - name: Systolic blood pressure
    code: SBP
    unit: mmHg
    normal: 118
    limits: [20, 400]
    healthy: [90, 140]
    organ: circulatory
    read: before_slash
    items: [51, 442, 455, 3313, 3315, 3317, 3321, 3323, 6701, 220050, 220179, 224167, 225309, 227243]

  - name: Temperature
    code: Temp
    unit: °C
    normal: 36.6
    limits: [20, 45]
    typical: [0, 45]
    healthy: [36, 38]
    below: low temperature
    above: fever
    items: [676, 677, 678, 679, 3654, 3655, 223761, 223762]
    convert: [{at_least: 79, subtract: 32, multiply: 5, divide: 9}]

  - name: Weight
    code: Weight
    unit: kg
    normal: 81
    limits: [20, 500]
    items: [763, 3580, 3581, 3582, 3693, 224639, 226512, 226531]
    convert: # the first rule that matches applies
      - {items: [3582], unit: oz, multiply: 0.453592, divide: 16}
      - {items: [3581, 226531], unit: lb, multiply: 0.453592}
    corrected:
      add_items: [762]

  - name: pH
    code: pH
    normal: 7.4
    limits: [5, 9]
    healthy: [7.35, 7.45]
    below: acidaemia
    above: alkalaemia
    read: plain_decimal
    items: [780, 860, 1126, 1673, 3839, 4202, 4753, 50820, 220274, 223830]
    benchmark:
      add_items: [50831, 51094, 51491] # urine and other fluids

statics:
  - name: ethnicity
    categories: {other or unknown: 0, Asian: 1, Black: 2, Hispanic: 3, White: 4}
    # The text before the first " - ", "/" or " OR "; anything else is 0.
    words: {CARIBBEAN ISLAND: 2, SOUTH AMERICAN: 3, MIDDLE EASTERN: 4, PORTUGUESE: 4}
  - name: sex
    categories: {unknown: 0, female: 1, male: 2, other: 3}
    words: {F: 1, M: 2}
  - {name: age, unit: years, limits: [18, 120], cap: 90}
  - {name: height, unit: cm, first_of: Height}
  - {name: weight, unit: kg, first_of: Weight}
