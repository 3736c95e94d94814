# After the pull request "CLOUDSC HIP (SCC, SCC-HOIST, SCC-K-CACHING)" in https://github.com/ecmwf-ifs/dwarf-p-cloudsc
description: Which HIP variant and block size of CLOUDSC are fastest on an MI250X, and do the published figures hold?
application: cloudsc
machines: [lumi]
sweep:
  variant: [hip, hip-hoist, hip-k-caching]
  ngptot: [262144, 524288, 786432]
  nproma: [64, 128, 256]
  gpus: 1
# cce15 is the stack of the published figures. LUMI has removed it, so it runs only with --set exclude=[].
cases:
  - {toolchain: cce19}
  - toolchain: cce15
    cloudsc_ref: 140c8158e2c9887657b96f33b9c66239ef42ea89
    arch: arch/eurohpc/lumi/cray-gpu/15.0.1
    cloudsc_flags: --with-hip --with-serialbox
exclude: {toolchain: cce15}
baseline: {variant: hip}
tools: [{tool: rocprof, when: {ngptot: 262144, nproma: 64}}]
time_limit: 5m

expect:
  - {when: {toolchain: cce15, nproma: 128}, status: wrong, why: the pull request's author saw wrong results from NPROMA 128 upwards}
  - when: {nproma: 256}
    status: failed
    contains: hipErrorLaunchFailure
    why: the kernels are compiled with __launch_bounds__(128, 1)

references:
  - {when: {variant: hip, ngptot: 262144, nproma: 128}, metric: gflops, value: 312, source: &review "the review of CLOUDSC's HIP pull request"}
  - {when: {variant: hip, ngptot: 262144, nproma: 64}, metric: gflops, value: 355, source: *review}
  - {when: {variant: hip, ngptot: 524288, nproma: 64}, metric: gflops, value: 399, source: *review}
  - {when: {variant: hip-hoist, ngptot: 262144, nproma: 128}, metric: gflops, value: 270, source: *review}
  - {when: {variant: hip-hoist, ngptot: 524288, nproma: 64}, metric: gflops, value: 383, source: *review}
  - {when: {variant: hip-k-caching, ngptot: 262144, nproma: 128}, metric: gflops, value: 260, source: *review}
  - {when: {variant: hip-k-caching, ngptot: 262144, nproma: 64}, metric: gflops, value: 440, source: *review}
  # The review has 768432 columns, evidently for the 786432 of the description.
  - {when: {variant: hip-k-caching, ngptot: 786432, nproma: 64}, metric: gflops, value: 508, source: *review}
  - when: {variant: hip-k-caching, ngptot: 524288, nproma: 64}
    metric: gflops
    value: 490
    source: the description of CLOUDSC's HIP pull request
