# Table 1 of Bohlen et al. 2025: female, male and all stays.
outcomes:
  mortality no: [13724, 17764, 31488]
  mortality yes: [1701, 1939, 3640]
  los3 no: [9394, 12179, 21573]
  los3 yes: [6031, 7524, 13555]
  los7 no: [13376, 17087, 30463]
  los7 yes: [2049, 2616, 4665]
  total: [15425, 19703, 35128]
