# Needs the extra `slurm`. docs/cluster.md says how to name a partition, an account or a GPU.
executor: slurm
jobs: 100
cores: 4 # the most that one job, or one group of small jobs, asks for
local-cores: 1
retries: 2 # each with twice the memory and time; training goes on from its last epoch
latency-wait: 60
keep-going: true
