description: What the tool diagnose preloads to time I/O and the wait for a core; it is built with the study's toolchain
source: {path: ../../apps/wait-timer}
files: {mpi_timer_source: ../../apps/mpi-timer}
# Without the toolchain's flags: an OpenMP runtime in the library would change the program's.
build: |
  mkdir -p "$prefix/lib"
  $CC -std=gnu99 -O2 -shared -fPIC "$source/wait-timer.c" -ldl -o "$prefix/lib/libwait-timer.so"
  CFLAGS='' LDFLAGS='' sh "$mpi_timer_source/build.sh" "$prefix/lib" || echo "This toolchain has no MPI."
