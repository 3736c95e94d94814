extends: snellius-rome
description: SURF Snellius, partition genoa, with two AMD EPYC 9654 (Zen 4) in a node
node: {cores: 192, cpu: zen4, peak_gflops: 7370, peak_gbytes_per_s: 922}

scheduler:
  queue: genoa
  build_on: compute  # the login nodes are Zen 2, so -march=native means something else there
