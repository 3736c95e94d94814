# The exercises follow Pragma_Examples/OpenMP/Fortran in https://github.com/amd/HPCTrainingExamples.
# The patterns read the output of AMD's saxpy, vecadd and jacobi as well.
description: Seven Fortran OpenMP offload exercises, with unified memory or with map clauses
source: {path: ../../apps/offload}
options: {memory: map}  # or unified
build: |
  if [[ $memory == unified ]]; then FFLAGS+=" -DUNIFIED"; fi
  make -f "$source/Makefile" FC="$FC" FFLAGS="$FFLAGS -O2 -fopenmp ${OFFLOAD_FLAGS:-}" LDFLAGS="$LDFLAGS"

parameters:
  exercise: saxpy  # or vecadd, reduction, reduction_scalars, device_routine, derived_types, jacobi
  length: 10000000  # of the vectors
  mesh: 1024  # jacobi's points along each edge
  xnack: 0  # 1 lets an AMD GPU use the host's memory without copies
env: {HSA_XNACK: $xnack}
prepare: |
  if [[ $exercise == jacobi ]]; then size=$mesh; else size=$length; fi
  # On an AMD GPU, make sure that the kernels run there and that the driver heeds HSA_XNACK.
  if [[ $gpu == gfx* ]]; then
    export OMP_TARGET_OFFLOAD=mandatory
    if ((xnack)); then mode=xnack+; else mode=xnack-; fi
    rocminfo > rocminfo.txt
    grep -m 1 -F "$mode" rocminfo.txt || { echo "error: rocminfo does not show $mode" >&2; exit 1; }
  fi
run: '"$build/$exercise" "$size"'

metrics:
  kernel_time:
    pattern: '(?:Time of kernel|Runtime is): *(\S+)'
    unit: s
    better: lower
    when: {exercise: [saxpy, vecadd, reduction, reduction_scalars, device_routine, derived_types]}
  gflops: {pattern: 'Effective Flops: *(\S+)', unit: GFlop/s, better: higher, when: {exercise: jacobi}}
  residue: {pattern: 'with residue: *(\S+)', when: {exercise: jacobi}}

checks:
  - absent: Validation FAILED
  - {contains: 'y\(1\) *4\.000000\s+y\(n(-1)?\) *4\.000000', when: {exercise: saxpy}}
  - {contains: 'Final result: *1\.000000', when: {exercise: vecadd}}
  - {metric: residue, near: 2.21976e-4, tolerance: 0.001%, when: {exercise: jacobi, mesh: 1024}}
  - {contains: Validation passed, when: {exercise: [reduction, reduction_scalars, device_routine, derived_types]}}
