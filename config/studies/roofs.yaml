description: How fast can one core and the whole node compute, and move data? Other studies' rooflines use the answer
application: roofs
sweep:
  threads: [1, node.cores]
baseline: {threads: 1}
repeats: 3
time_limit: 2m
