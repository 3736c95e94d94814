# After https://github.com/trilinos/Trilinos/issues/15141
description: Which modules and build of Trilinos can be profiled on Frontier, and where do MiniEM and MueLu spend their time?
application: [miniem, muelu]
machines: [frontier]
sweep:
  toolchain: amd
  rocm: [6.1.3, 6.2.4]
  openmp: [false, true]
  ranks: [4, 16]
  threads: 7
  gpus: ranks
baseline: {ranks: 4}
tools: [hpctoolkit, teuchos]
time_limit: 15m
