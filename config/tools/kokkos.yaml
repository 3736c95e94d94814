description: The kernel timer of Kokkos Tools. Time and calls of each named kernel and region
parameters:
  kokkos_library: libkp_kernel_timer.so # a full path, unless a module puts it on the library path
probe: command -v kp_reader
# Older releases always write HOST-PID.dat to the working folder; newer ones only when asked.
wrap: env KOKKOS_TOOLS_LIBS="$kokkos_library" KOKKOS_TOOLS_TIMER_BINARY=1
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
