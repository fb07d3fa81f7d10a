# Stays of the benchmark's 48 h mortality cohort after each filter, in the full MIMIC-III 1.4.
all: 61532
no_transfer: 55830
single_stay: 50186
adult: 42276
measured: 21139
train: 14681
val: 3222
test: 3236
deaths: 2797
