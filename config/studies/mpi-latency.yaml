description: How do the latency and bandwidth between two MPI ranks change with the size of a message?
application: ping-pong
sweep:
  toolchain: gnu
  ranks: 2
  bind: [none, cores]
repeats: 5
time_limit: 2m
