description: Time, calls and bytes of each MPI function on each rank, from the bundled PMPI library
needs: [mpi-timer]
# By name, not by path: LD_PRELOAD would split a path at its spaces.
wrap: >-
  env MPI_TIMER_DIR="$profile" LD_PRELOAD="libmpi-timer.so${LD_PRELOAD:+:$LD_PRELOAD}"
  LD_LIBRARY_PATH="$mpi_timer_prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
reader: mpi
view: less $profile/mpi-timer.0.json
conflicts:
  - module: darshan-runtime
    fix: unload
    why: Darshan intercepts MPI and I/O calls in every program, which disturbs other profilers
    source: https://github.com/olcf/olcf-user-docs/blob/master/data/index.rst
  - {module: darshan, fix: unload, why: this is the name of darshan-runtime at ALCF}
