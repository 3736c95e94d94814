description: Does the diagnosis name each planted cause, and no other? With --set mended=true the programs follow its advice
application: bottlenecks
sweep: {toolchain: gnu}
experiments:
  - sweep:
      flaw: [none, serial, thread-imbalance]
      threads: min(node.cores, 16)
  - sweep:
      flaw: [rank-imbalance, communication]
      ranks: min(node.cores, 16)
  # The kernel may leave two threads on one core, where they do not fight for a cache line.
  - application: {extends: bottlenecks, env: {OMP_PROC_BIND: "true"}}
    sweep:
      flaw: contention
      threads: [1, 'min(node.cores, 16)']
  - sweep: {flaw: oversubscribed, threads: 2}
  - sweep:
      flaw: [scalar, io]
rank_within: flaw
repeats: 3
tools: [diagnose]
time_limit: 2m
