description: Score-P. Exact time and visits of every function, MPI call and OpenMP region, and PAPI events
options:
  scorep_flags: "" # for the instrumenter, such as --thread=omp or --hip
setup: |  # some installs wrap MPI's Fortran compiler only under its older name
  if [[ $FC == mpifort ]] && ! command -v scorep-mpifort > /dev/null; then export FC=mpif90; fi
build:
  env:
    CC: scorep-$CC
    CXX: scorep-$CXX
    FC: scorep-$FC
    SCOREP_WRAPPER_INSTRUMENTER_FLAGS: $scorep_flags
  configure_env: {SCOREP_WRAPPER: "off"} # the test programs of CMake and autoconf fail when instrumented
parameters:
  scorep_events: "" # PAPI events with commas between them
  scorep_filter: "" # the full path of a filter file
probe: |
  scorep --version
  for compiler in "$CC" "$CXX" "$FC"; do
    # A compiler that is not installed needs no wrapper.
    if command -v "$compiler" && ! command -v "scorep-$compiler"; then
      echo "Score-P has no wrapper for $compiler. Make one in a folder on PATH: scorep-wrapper --create $compiler FOLDER" >&2
      exit 1
    fi
  done
wrap: >-
  env SCOREP_EXPERIMENT_DIRECTORY="$profile/experiment" SCOREP_ENABLE_PROFILING=true SCOREP_ENABLE_TRACING=false
  ${scorep_events:+SCOREP_METRIC_PAPI="$scorep_events"} ${scorep_filter:+SCOREP_FILTERING_FILE="$scorep_filter"}
reader: scorep
view: cube $profile/experiment/profile.cubex
conflicts:
  - module: darshan-runtime
    fix: unload
    why: Darshan intercepts MPI and I/O calls in every program, which disturbs other profilers
    source: https://github.com/olcf/olcf-user-docs/blob/master/data/index.rst
  - {module: darshan, fix: unload, why: this is the name of darshan-runtime at ALCF}
  - module: PAPI<7.1.0
    when: {cpu: [zen4, sapphirerapids, neoverse_v2]}
    severity: error
    why: PAPI has preset events for this CPU only from 7.1.0
    source: https://github.com/icl-utk-edu/papi/blob/master/RELEASENOTES.txt
  - module: PAPI<7.2.0
    when: {cpu: zen5}
    severity: error
    why: PAPI knows Zen 5 only from 7.2.0
    source: https://github.com/icl-utk-edu/papi/wiki/PAPI-Releases
  - module: PAPI<7.0.0
    when: {cpu: zen3}
    severity: error
    why: PAPI knows Zen 3 only from 7.0.0
    source: https://github.com/icl-utk-edu/papi/blob/master/ChangeLogP700.txt
  - module: PAPI<7.0.0
    when: {cpu: zen2}
    severity: warning
    why: PAPI has FLOP and cache presets for Zen 2 only from 7.0.0
    source: https://github.com/icl-utk-edu/papi/blob/master/ChangeLogP700.txt
  - when: {cpu_model: "*EPYC 7352*"}
    severity: warning
    why: PAPI_TOT_INS has been wrong at random on this CPU, for no known reason; repeat the run and compare
    source: https://github.com/icl-utk-edu/papi/issues/160
