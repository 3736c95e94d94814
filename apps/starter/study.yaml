# yaml-language-server: $schema=study.schema.json
description: How fast is a sum over an array, by compiler flag and by size?

application:
  name: sum
  source: {path: src} # or {git, ref}, or {url, sha256}
  options: {opt: -O2} # variables of the build, with their defaults
  build: $CC $CFLAGS $opt $source/sum.c -o sum $LDFLAGS
  parameters: {size: 1000} # variables of a run
  run: $build/sum $size
  metrics: # the first one ranks the cases
    rate: {pattern: 'rate: (\S+)', unit: GB/s, better: higher}
    error: {pattern: 'error: (\S+)'}
  checks: # a case that fails one is wrong, however fast
    - {metric: error, below: 1e-12}

sweep:
  opt: [-O0, -O2]
  size: [1000, 10000000]
repeats: 3
tools: [gprof] # `perfstudy list tools` shows the others
