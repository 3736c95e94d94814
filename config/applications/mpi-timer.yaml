description: A PMPI library that times each MPI call; the mpi tool builds it with the study's toolchain
source: {path: ../../apps/mpi-timer}
build: |
  mkdir -p "$prefix/lib"
  $CC $CFLAGS -O2 -shared -fPIC "$source/mpi-timer.c" $LDFLAGS -ldl -o "$prefix/lib/libmpi-timer.so"
