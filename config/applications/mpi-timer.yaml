description: A PMPI library that times each MPI call; the mpi tool builds it with the study's toolchain
source: {path: ../../apps/mpi-timer}
build: sh "$source/build.sh" "$prefix/lib"
