description: GNU gprof. Time and calls of each function in the executable; shared libraries and MPI are invisible
build:
  flags: -pg -fno-inline # inlined functions would all be charged to main
probe: gprof --version
prepare: mkdir -p "$profile/gmon"
wrap: env GMON_OUT_PREFIX="$profile/gmon/$rank"
process: |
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
    why: gprof charges an OpenMP region to whatever function precedes it in the executable. Use perf.
    source: seen with GCC 16 and binutils 2.40
  - module: darshan-runtime
    fix: unload
    why: Darshan intercepts MPI and I/O calls in every program, which disturbs other profilers
    source: https://github.com/olcf/olcf-user-docs/blob/master/data/index.rst
  - {module: darshan, fix: unload, why: this is the name of darshan-runtime at ALCF}
