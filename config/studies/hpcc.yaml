description: How do the HPC Challenge benchmarks scale from one rank to two? It needs Debian's package hpcc
application: hpcc
sweep:
  toolchain: system
  ranks: [1, 2]
baseline: {ranks: 1}
tools: [usage]
time_limit: 5m
