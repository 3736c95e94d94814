description: GNU gprof. Time and calls of each function in the executable; shared libraries and MPI are invisible
build:
  flags: -pg -fno-inline # inlined functions would all be charged to main
probe: gprof --version
prepare: mkdir -p "$profile/gmon"
wrap: env GMON_OUT_PREFIX="$profile/gmon/$rank"
process: |
  # gprof samples only the first thread, and charges an OpenMP region to the function before it.
  if [[ $(nm -D "$(command -v "$program")") =~ GOMP_parallel|__kmpc_fork_call|pthread_create|_M_start_thread ]] ||
      ((threads > 1)); then
    : > "$profile/threaded"
  fi
  for data in "$profile"/gmon/*; do
    if [[ -f $data ]]; then
      gprof -b -p "$(command -v "$program")" "$data" > "$profile/gprof.${data##*/}.txt"
    fi
  done
reader: gprof
view: less $profile/gprof.0.*.txt
conflicts:
  - when: {threads: ["[2-9]", "[1-9][0-9]*"]}
    severity: warning
    why: gprof is wrong about threaded code, so it names no hotspot there. Use perf.
    source: seen with GCC 16 and binutils 2.40
  - module: darshan-runtime
    fix: unload
    why: Darshan intercepts MPI and I/O calls in every program, which disturbs other profilers
    source: https://github.com/olcf/olcf-user-docs/blob/master/data/index.rst
  - {module: darshan, fix: unload, why: this is the name of darshan-runtime at ALCF}
