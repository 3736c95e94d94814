# The twin of cloudsc-lumi for a machine without a GPU. It needs CMake and a C++ compiler.
description: Which variant and block size of the column physics are fastest on this CPU, among those that are right?
application: columns
machines: [local]

experiments:
  - sweep:
      variant: [scc, hoist, k-caching]
      block: [16, 64, 128]
    baseline: {variant: scc}
    tools: [{tool: perf, when: {block: 64}, optional: true}]
  - cases: [{block: 256}, {precision: float}]
    repeats: 1
    expect:
      - {when: {block: 256}, status: failed, contains: launching blocks of 256 failed, why: the launch bound is 128}
      - {when: {precision: float}, status: wrong, why: single precision misses the serial reference}
