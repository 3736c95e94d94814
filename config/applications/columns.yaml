description: A column-physics kernel in CLOUDSC's three variants, from one source for CPU, CUDA and HIP
source: {path: ../../apps/columns}
options:
  backend: cpu  # or cuda, hip
  launch_bound: 128  # the largest block that the kernels are compiled for
  precision: double  # or float

env: {HIP_PLATFORM: amd}  # else hipcc builds for NVIDIA wherever it finds nvcc
configure: |
  if [[ $backend == hip ]]; then CXX=hipcc; fi
  cmake -S "$source" -B . -D CMAKE_BUILD_TYPE=Release -D CMAKE_CXX_COMPILER="$CXX" -D CMAKE_CXX_FLAGS="$CXXFLAGS" \
    -D BACKEND="$backend" -D GPU_ARCH="${gpu:-native}" -D LAUNCH_BOUND="$launch_bound" -D REAL="$precision"
build: cmake --build .

parameters:
  variant: k-caching  # or scc, hoist
  columns: 8192
  block: 64  # columns in a block: CLOUDSC's NPROMA
  steps: 11
run: '"$build/columns" "$variant" "$columns" "$block" "$steps"'

metrics:
  throughput: {pattern: 'Throughput: (\S+)', unit: Mcolumns/s, better: higher}
  bandwidth: {pattern: 'Useful bandwidth: (\S+)', unit: GB/s, better: higher}
  roofline: {pattern: 'Memory roofline: (\S+)', unit: '%', better: higher, when: {backend: [cuda, hip]}}
  error: {pattern: '^Error in \w+: (\S+)', count: 6, pick: max, better: lower}
checks:
  - {metric: error, below: 1e-10}
