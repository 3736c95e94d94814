description: AMD rocprof, for ROCm before 6.2. Kernels, copies, HIP calls and hardware counters
parameters:
  rocprof_counters: "" # names with spaces between them, as many as the GPU can count in one run
probe: command -v rocprof
prepare: |
  if [[ $rocprof_counters ]]; then echo "pmc: $rocprof_counters" > "$profile/counters.txt"; fi
wrap: rocprof --stats --hip-trace --timestamp on ${rocprof_counters:+-i "$profile/counters.txt"} -o "$profile/rank$rank.csv"
reader: rocprof
view: less $profile/rank0.stats.csv
conflicts:
  - module: darshan-runtime
    fix: unload
    why: Darshan intercepts MPI and I/O calls in every program, which disturbs other profilers
    source: https://github.com/olcf/olcf-user-docs/blob/master/data/index.rst
  - {module: darshan, fix: unload, why: this is the name of darshan-runtime at ALCF}
  - module: rocm>=6.2,<6.3
    severity: error
    why: rocprof gives wrong results under ROCm 6.2; use rocprofv3, or ROCm 6.3
    source: https://github.com/olcf/olcf-user-docs/blob/master/systems/frontier_user_guide.rst
  - module: rocm<5.2.1
    severity: warning
    why: rocprof gives wrong timestamps up to ROCm 5.2.0
    source: https://github.com/olcf/olcf-user-docs/blob/master/systems/frontier_user_guide.rst
