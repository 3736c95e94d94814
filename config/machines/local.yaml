description: The computer that you are on, without a scheduler
toolchains:
  system:
    description: The compilers and MPI that are on PATH. One rank needs no MPI
  gnu:
    description: GCC and MPICH from conda-forge, installed without root
    conda: gnu
    env:
      UCX_MEM_EVENTS: "no" # UCX's memory hooks upset profilers, and one node does not need them
    launcher: mpiexec -n $ranks
