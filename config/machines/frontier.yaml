# Limits, launch line and profiler modules: https://docs.olcf.ornl.gov/systems/frontier_user_guide.html (July 2026)
# The amd module set and the options for Trilinos: https://github.com/trilinos/Trilinos/issues/15141 (April 2026)
description: OLCF Frontier, with four AMD MI250X (eight GPUs to software) in a node
hostname: 'login\d+\.frontier\..*'
# The system keeps 8 of the 64 cores for itself.
node: {cores: 56, gpus: 8, cpu: zen3, gpu: gfx90a, peak_gflops: 191200, peak_gbytes_per_s: 12800}

scheduler:
  kind: slurm
  account: required
  # Larger jobs may run longer. The debug QOS is left out: the site forbids chains of jobs in it.
  queue:
    - {name: batch, max_nodes: 91, max_time: 2h}
    - {name: batch, min_nodes: 92, max_nodes: 183, max_time: 6h}
    - {name: batch, min_nodes: 184, max_nodes: 9472, max_time: 12h}
  max_jobs: 100

# One rank for each GPU. With threads: 7, a rank gets all the cores next to its GPU.
launcher: srun -N "$nodes" -n "$ranks" -c "$threads" --gpus-per-task=1 --gpu-bind=closest
launcher_limits: {ranks_per_node: 8}

toolchains:
  amd:
    options: {rocm: 6.1.3}  # cray-mpich 8.1.30 also goes with 6.0.0, 6.2.0 and 6.2.4
    modules:
      - reset
      - DefApps/default
      - PrgEnv-amd
      - amd/$rocm
      - rocm/$rocm
      - swap cray-mpich/8.1.30
      - craype-accel-amd-gfx90a
      - cray-libsci
      - zlib
      - cray-hdf5-parallel
      - cray-netcdf-hdf5parallel
      - cray-parallel-netcdf
      - ninja
    env:
      CC: mpicc
      CXX: mpicxx
      FC: ftn
      MPICH_GPU_SUPPORT_ENABLED: 1
      TPETRA_ASSUME_GPU_AWARE_MPI: 1
      LD_LIBRARY_PATH: ${CRAY_LD_LIBRARY_PATH}:${LD_LIBRARY_PATH}
  gnu:  # for programs that use no GPU
    modules: [reset, PrgEnv-gnu]
    env: {CC: cc, CXX: CC, FC: ftn}
    launcher: srun -N "$nodes" -n "$ranks" -c "$threads"

applications:
  trilinos:
    # The published list names no GPU architecture; Kokkos_ARCH_AMD_GFX90A spares Kokkos from guessing it.
    setup: |
      trilinos_site_flags="-I${MPICH_DIR}/include"
      trilinos_site_options=(
        -D Trilinos_EXTRA_LINK_FLAGS:STRING="${CRAY_XPMEM_POST_LINK_OPTS} -lxpmem ${PE_MPICH_GTL_DIR_amd_gfx90a} ${PE_MPICH_GTL_LIBS_amd_gfx90a}"
        -D MPI_EXEC=srun
        -D MPI_EXEC_NUMPROCS_FLAG:STRING="-c7;--gpus-per-task=1;--gpu-bind=closest;-n"

        -D TPL_BLAS_LIBRARIES:STRING="${CRAY_LIBSCI_PREFIX_DIR}/lib/libsci_amd.so"
        -D TPL_LAPACK_LIBRARIES:STRING="${CRAY_LIBSCI_PREFIX_DIR}/lib/libsci_amd.so"
        -D Netcdf_INCLUDE_DIRS:PATH="${NETCDF_DIR}/include;${PNETCDF_DIR}/include"
        -D Netcdf_LIBRARY_DIRS:PATH="${NETCDF_DIR}/lib;${PNETCDF_DIR}/lib"
        -D Pnetcdf_INCLUDE_DIRS:PATH="${PNETCDF_DIR}/include"
        -D Pnetcdf_LIBRARY_DIRS:PATH="${PNETCDF_DIR}/lib"
        -D HDF5_INCLUDE_DIRS:PATH="${HDF5_DIR}/include"
        -D HDF5_LIBRARY_DIRS:PATH="${HDF5_DIR}/lib"

        -D Kokkos_ARCH_ZEN3:BOOL=ON
        -D Kokkos_ARCH_AMD_GFX90A:BOOL=ON
        -D Kokkos_ENABLE_HIP:BOOL=ON
        -D TPL_ENABLE_ROCBLAS:BOOL=ON
        -D TPL_ENABLE_ROCSOLVER:BOOL=ON
        -D TPL_ENABLE_ROCSPARSE:BOOL=ON
        -D KOKKOSKERNELS_ENABLE_TPL_ROCBLAS:BOOL=ON
        -D KOKKOSKERNELS_ENABLE_TPL_ROCSPARSE:BOOL=ON
        -D Phalanx_KOKKOS_DEVICE_TYPE:STRING=HIP
        -D Tpetra_INST_HIP:BOOL=ON
        -D Tpetra_ASSUME_GPU_AWARE_MPI:BOOL=ON
      )

tools:
  hpctoolkit: {modules: [ums, ums023, hpctoolkit]}
  craypat:
    modules: [perftools]
    build: {env: {CC: cc, CXX: CC, FC: ftn}}  # only Cray's wrappers link it in
  scorep:
    setup: |  # each compiler has its own build of Score-P
      if [[ $toolchain == gnu ]]; then module load scorep-gcc-amd; else module load scorep-amd; fi
