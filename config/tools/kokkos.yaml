description: The kernel timer of Kokkos Tools. Time and calls of each named kernel and region
parameters:
  kokkos_library: libkp_kernel_timer.so # a full path, unless a module puts it on the library path
# The loader only complains about a library that it cannot preload.
probe: |
  command -v kp_reader
  complaint=$(LD_PRELOAD=$kokkos_library env true 2>&1)
  if [[ $complaint ]]; then echo "$complaint" >&2; exit 1; fi
# Kokkos before 4.0 reads only KOKKOS_PROFILE_LIBRARY.
# Older releases always write HOST-PID.dat to the working folder; newer ones only when asked.
wrap: env KOKKOS_TOOLS_LIBS="$kokkos_library" KOKKOS_PROFILE_LIBRARY="$kokkos_library" KOKKOS_TOOLS_TIMER_BINARY=1
process: |
  for timings in *-[0-9]*.dat; do
    if grep -qF "/$timings" "$log"; then mv "./$timings" "$profile"; fi
  done
  if compgen -G "$profile/*.dat" > /dev/null; then kp_reader "$profile"/*.dat > "$profile/kernels.txt"; fi
reader: kokkos
view: less $profile/kernels.txt
conflicts:
  - module: darshan-runtime
    fix: unload
    why: Darshan intercepts MPI and I/O calls in every program, which disturbs other profilers
    source: https://github.com/olcf/olcf-user-docs/blob/master/data/index.rst
  - {module: darshan, fix: unload, why: this is the name of darshan-runtime at ALCF}
