description: AMD rocprofv3, for ROCm 6.2 and later. Kernels, copies, HIP calls and hardware counters
parameters:
  rocprof_counters: "" # names with spaces between them, as many as the GPU can count in one run
probe: command -v rocprofv3
prepare: |
  if [[ $rocprof_counters ]]; then echo "pmc: $rocprof_counters" > "$profile/counters.txt"; fi
# From ROCm 7 the default output is a database.
wrap: >-
  rocprofv3 --kernel-trace --memory-copy-trace --hip-trace --stats --output-format csv
  ${rocprof_counters:+-i "$profile/counters.txt"} -d "$profile" -o "rank$rank" --
reader: rocprofv3
view: less $profile/rank0_kernel_stats.csv
conflicts:
  - module: darshan-runtime
    fix: unload
    why: Darshan intercepts MPI and I/O calls in every program, which disturbs other profilers
    source: https://github.com/olcf/olcf-user-docs/blob/master/data/index.rst
  - {module: darshan, fix: unload, why: this is the name of darshan-runtime at ALCF}
  - module: rocm<6.2
    severity: error
    why: rocprofv3 came with ROCm 6.2; use rocprof
    source: https://github.com/olcf/olcf-user-docs/blob/master/systems/frontier_user_guide.rst
