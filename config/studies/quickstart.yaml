description: Does the heat solver scale from one rank to two, and where does the time go, with and without a picture?
application: heat
sweep:
  toolchain: gnu
  ranks: [1, 2]
  png: [false, true]
  steps: 1500
repeats: {min: 3, max: 11, until: winner}
rank_within: png
baseline: {ranks: 1}
tools:
  - {tool: perf, optional: true, when: {png: true}}
  - {tool: gprof, when: {png: true}}
  - {tool: mpi, when: {ranks: 2}}
time_limit: 2m
