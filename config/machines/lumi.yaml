# Limits and binding: https://docs.lumi-supercomputer.eu/runjobs/scheduled-jobs/lumig-job/ (October 2024)
# Module sets: arch/eurohpc/lumi/cray-gpu in https://github.com/ecmwf-ifs/dwarf-p-cloudsc
description: LUMI-G, with four AMD MI250X (eight GPUs to software) in a node
hostname: 'uan\d+'
# A job that asks for all 64 cores never starts.
node: {cores: 56, gpus: 8, cpu: zen3, gpu: gfx90a, peak_gflops: 191200, peak_gbytes_per_s: 12800}

scheduler:
  kind: slurm
  account: required  # project_NNNNNNNNN
  queue:
    - {name: standard-g, max_nodes: 1024, max_time: 48h}
    - {name: small-g, max_nodes: 4, max_time: 72h}
  max_jobs: 200
  # No --cpus-per-task: from Slurm 23.11 srun inherits it, and then refuses the cores that are named below.
  request: --nodes=$nodes --ntasks-per-node=$ranks_per_node --gpus-per-node=8
  options: [--no-requeue]  # a requeued job would write over its own output

# Local rank i gets GPU i and the cores wired to it: one, or seven if it has threads. This needs whole nodes.
launcher: >-
  srun -N "$nodes" -n "$ranks"
  --cpu-bind="$( ((threads == 1)) && echo map_cpu:49,57,17,25,1,9,33,41 ||
  echo mask_cpu:fe000000000000,fe00000000000000,fe0000,fe000000,fe,fe00,fe00000000,fe0000000000)"
  bash -c 'ROCR_VISIBLE_DEVICES=$SLURM_LOCALID exec "$@"' select-gpu
launcher_limits: {ranks_per_node: 8, threads: 7}

toolchains:
  cce19:
    modules:
      - reset
      - LUMI/25.03
      - partition/G
      - PrgEnv-cray/8.6.0
      - cray-mpich/8.1.32
      - craype-network-ofi
      - rocm/6.3.4
      - buildtools/25.03
      - cray-python/3.11.7
      - craype-x86-trento
      - craype-accel-amd-gfx90a
    env: {CC: cc, CXX: CC, FC: ftn}
  cce15:  # the stack of 2023, with which CLOUDSC's HIP figures were published. LUMI removed it in January 2026
    modules:
      - reset
      - PrgEnv-cray/8.3.3
      - LUMI/23.03
      - rocm/5.2.3
      - cce/15.0.1
      - cray-libsci/22.08.1.1
      - cray-mpich/8.1.18
      - craype/2.7.20
      - craype-accel-amd-gfx90a
      - buildtools/23.03
      - cray-hdf5/1.12.1.5
      - cray-python/3.9.12.1
      - Boost/1.81.0-cpeCray-23.03
      - partition/G
    env: {CC: cc, CXX: CC, FC: ftn}

applications:
  cloudsc:
    # For cce19. The study cloudsc-lumi has the values for cce15.
    options:
      cloudsc_ref: f078f8fd317e9ec12f051c21995687dd00c158ef
      arch: arch/eurohpc/lumi/cray-gpu/19.0.0
      cloudsc_flags: ""  # since 2025 it builds whatever its dependencies allow

tools:
  craypat: {modules: [perftools-base, perftools]}
