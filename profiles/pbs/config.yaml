# For PBS Pro, OpenPBS and Torque. The account, queues and limits come from the machine's file.
executor: packed
jobs: unlimited # the executor must see all runs to pack them; scheduler.max_jobs caps the allocations
cores: 8 # for builds on the login node
local-cores: 8
keep-going: true
scheduler: greedy
drop-metadata: true
nolock: true
