# For Slurm. The account, queues and limits come from the machine's file.
executor: packed
jobs: unlimited # the executor must see all runs to pack them; scheduler.max_jobs caps the allocations
cores: 8 # for builds on the login node
local-cores: 8
keep-going: true
scheduler: greedy
drop-metadata: true # records say what is done
ignore-incomplete: true # and what a killed driver left undone
nolock: true # perfstudy has a lock of its own, which dies with its holder
