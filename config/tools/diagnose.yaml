description: Says why a program is slow. One run with perf, mpi, usage and the compiler's remarks, or those that work here
needs: [usage-wrapper, wait-timer]
parameters:
  diagnose_frequency: 499 # samples a second; each costs 8 kB of disk

# Its build only adds the vectoriser's remarks, which leave the machine code as it is. GCC's quote the source, so they
# go to a file in the build. A build may hand GCC's flags to another compiler: Clang drops this one, nvcc passes it on.
setup: |
  remarks_flag() {
    if [[ ${jobs-} && $($1 --version 2>&1) == *"Free Software Foundation"* && ! $($1 -dumpversion) =~ ^[4-8] ]]; then
      echo " -fopt-info-vec-missed-internals=perfstudy.remarks"
    fi
  }
  CFLAGS=${CFLAGS-}$(remarks_flag "${CC-}")
  CXXFLAGS=${CXXFLAGS-}$(remarks_flag "${CXX-}")
  FFLAGS=${FFLAGS-}$(remarks_flag "${FC-}")
build:
  env:
    CCC_OVERRIDE_OPTIONS: >-
      # x-fopt-info-vec-missed-internals=perfstudy.remarks ^-Rpass-missed=loop-vectorize ^-Rpass-analysis=loop-vectorize
      ^-fno-caret-diagnostics ^-fdiagnostics-absolute-paths ^-grecord-command-line ^-Qunused-arguments
    NVCC_APPEND_FLAGS: --forward-unknown-to-host-compiler

prepare: |
  grep -m1 -E '^(flags|Features)' /proc/cpuinfo > "$profile/cpu-flags" || true
  if perf record -q -B -N --no-bpf-event -e cpu-clock --call-graph dwarf --user-callchains \
      -o "$profile/probe.data" -- true; then
    : > "$profile/use-perf"
  fi
  rm -f "$profile/probe.data"
  # The timer would break a program of another MPI. A script does not show its MPI, but has several ranks.
  mpi_of() { ldd "$1" 2>/dev/null | grep -oE -m1 'libmpi(ch|_cray|_gnu[_0-9]*)?\.so[.0-9]*' | sort -u || true; }
  timers_mpi=$(mpi_of "$wait_timer_prefix/lib/libmpi-timer.so")
  programs_mpi=$(mpi_of "$(command -v "$program")")
  if [[ $timers_mpi && ($programs_mpi == "$timers_mpi" || (! $programs_mpi && $ranks != 1)) ]]; then
    : > "$profile/use-mpi-timer"
  fi
wrap: |-
  sampler=() preloaded=libwait-timer.so
  if [[ -e $profile/use-perf ]]; then
    sampler=(perf record -q -B -N --no-bpf-event -e cpu-clock -F "$diagnose_frequency"
      --call-graph dwarf --user-callchains -o "$profile/perf.$rank.data" --)
  fi
  if [[ -e $profile/use-mpi-timer ]]; then preloaded+=:libmpi-timer.so; fi
  "${sampler[@]}" "$usage_wrapper_prefix/bin/perfstudy-usage" "$profile" "$rank" "$gpus_per_node" \
    env MPI_TIMER_DIR="$profile" WAIT_TIMER_FILE="$profile/wait-timer.$rank.jsonl" \
    LD_PRELOAD="${LD_PRELOAD:+$LD_PRELOAD:}$preloaded" \
    LD_LIBRARY_PATH="$wait_timer_prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
process: |
  for data in "$profile"/perf.*.data; do
    if [[ -f $data ]]; then
      perf script -i "$data" -F comm,tid,time,period,event,ip,sym,dso > "${data%.data}.stacks"
      perf script -i "$data" -F period,event,ip,sym,symoff,dso --no-inline --no-demangle --max-stack 6 \
        > "${data%.data}.addresses"
    fi
  done
  if [[ ${build-} ]]; then
    # GCC names a file from the folder that it ran in. Each line ends before the statement that it quotes.
    {
      find "$build" "${source:-$build}" -name perfstudy.remarks -exec awk '!/no vectype|consecutive access/ {
        folder = FILENAME; sub(/[^\/]*$/, "", folder); print (/^\// ? "" : folder) $0 }' {} + || true
      grep -ah 'remark: .*\[-Rpass' "$build/../log" || true
    } | sed -nE 's/(: missed: +(not vectorized: )?[^:"]*).*/\1/p; t; /: remark: /p' | awk '!seen[$0]++' > "$profile/remarks"
  fi
reader: diagnose
view: perf report -i $profile/perf.0.data
conflicts:
  - module: darshan-runtime
    fix: unload
    why: Darshan intercepts MPI and I/O calls in every program, which disturbs other profilers
    source: https://github.com/olcf/olcf-user-docs/blob/master/data/index.rst
  - {module: darshan, fix: unload, why: this is the name of darshan-runtime at ALCF}
