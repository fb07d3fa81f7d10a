title: PhysioNet 2019
credit: Reyna et al., Critical Care Medicine 48(2):210-217, 2020
reader: sources.physionet2019
variables: physionet2019
files: ["training*", "p[01]*.psv"]
credentialed: false
facts: [sepsis_hours] # a record's length is not the stay's: a septic one is cut soon after onset
default_task: sepsis
