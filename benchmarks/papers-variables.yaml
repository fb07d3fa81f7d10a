# The GAM study on PhysioNet 2012 with the paper's 11 variables, in place of all 37.
study:
  variables:
    physionet2012: [HR, SBP, DBP, MBP, RR, OS, Temp, GLU, pH, Weight, GCST]
