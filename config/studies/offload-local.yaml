# The twin of offload-aac. The kernels run on the host, where map clauses copy nothing: expect equal times.
description: Is every offload exercise right, both with map clauses and with unified memory?
application: offload
machines: [local]
sweep:
  toolchain: gnu  # gfortran 12 refuses `requires unified_shared_memory`
  exercise: [saxpy, vecadd, reduction, reduction_scalars, device_routine, derived_types, jacobi]
  memory: [map, unified]
baseline: {memory: map}
rank_within: exercise
tools: [{tool: perf, when: {exercise: jacobi}, optional: true}]
