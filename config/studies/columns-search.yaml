# It needs CMake, nvcc and 2 GB on the GPU. For the full sweep: --set search=null
description: Which of 288 variants, block sizes and launch bounds is fastest on this GPU, in 60 tries?
application: columns
machines: [local]
sweep:
  backend: cuda
  gpus: 1
  columns: 65536
  variant: [scc, hoist, k-caching]
  block: {from: 32, to: 1024, step: 32}
  launch_bound: [128, 256, 384, 512, 768, 1024]
where: [block <= launch_bound]
search: {budget: 60, wave: 10}
repeats: 1
