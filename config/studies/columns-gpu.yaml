# The twin of cloudsc-lumi for an NVIDIA GPU. It needs CMake, nvcc and 6 GB on the GPU.
# For an AMD GPU: --set backend=hip --set node.gpu=gfx90a --set tools=[rocprofv3]
description: Which variant, block size and launch bound are fastest on this GPU, and how near is that to its roofline?
application: columns
machines: [local]
sweep:
  backend: cuda
  columns: 262144
  variant: [scc, hoist, k-caching]
  block: [64, 128, 256]
  launch_bound: [128, 1024]
baseline: {variant: scc}
tools: [{tool: ncu, when: {block: 64}}]

expect:
  - when: {block: 256, launch_bound: 128}
    status: failed
    contains: launching blocks of 256 failed
    why: a block may not be larger than the launch bound
references:
  - {when: {variant: k-caching}, metric: roofline, value: 60, tolerance: 0, source: the target for the tuned variant}
