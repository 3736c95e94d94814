# After Pragma_Examples/OpenMP/Fortran in https://github.com/amd/HPCTrainingExamples
description: On an MI300A, what does unified memory gain over map clauses, and does every exercise stay right?
application: offload
sweep:
  exercise: [saxpy, vecadd, reduction, reduction_scalars, device_routine, derived_types, jacobi]
  memory: [map, unified]
  xnack: [0, 1]
  gpus: 1
exclude:
  - {memory: unified, xnack: 0}  # OpenMP requires such a program to stop; early amdflang runs it anyway
baseline: {memory: map, xnack: 0}
rank_within: exercise
tools: [rocprofv3]
time_limit: 2m

experiments:
  - machines: [aac6]
    repeats: 10  # everybody shares its one node
  - machines: [aac7]
    sweep: {toolchain: [amdflang, cray]}
