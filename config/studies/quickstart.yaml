description: Does the heat solver scale from one rank to two, and where does the time go, with and without a picture?
application: heat
sweep:
  toolchain: gnu
  ranks: [1, 2]
  png: [false, true]
  opt: -O3
  size: 1500
  steps: 200
repeats: {min: 5, max: 9, until: winner}
rank_within: png
baseline: {ranks: 1}
tools: [diagnose]
time_limit: 2m
