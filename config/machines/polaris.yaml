# Source: docs/polaris in https://github.com/argonne-lcf/user-guides (August 2026)
description: ALCF Polaris, with four NVIDIA A100 in a node
hostname: 'polaris-login-\d+.*'
node: {cores: 32, gpus: 4, cpu: zen3, gpu: sm_80, peak_gflops: 38800, peak_gbytes_per_s: 6400}

scheduler:
  kind: pbs
  account: required
  # prod takes no job under 10 nodes. preemptable comes last, since its jobs may be killed at any time.
  queue:
    - {name: debug, max_nodes: 2, min_time: 5m, max_time: 1h, max_jobs: 1}
    - {name: prod, min_nodes: 10, max_nodes: 24, min_time: 5m, max_time: 3h}
    - {name: prod, min_nodes: 25, max_nodes: 99, min_time: 5m, max_time: 6h}
    - {name: prod, min_nodes: 100, max_nodes: 496, min_time: 5m, max_time: 24h}
    - {name: debug-scaling, max_nodes: 10, min_time: 5m, max_time: 1h, max_jobs: 1}
    - {name: capacity, max_nodes: 4, min_time: 5m, max_time: 168h, max_jobs: 2}
    - {name: preemptable, max_nodes: 10, min_time: 5m, max_time: 72h, max_jobs: 20}
  pack_time: 1h
  options: [-l filesystems=home:eagle, -l place=scatter]

# MPI binds no GPUs here, and they are numbered against the order of the cores.
launcher: >-
  mpiexec -n "$ranks" --ppn "$ranks_per_node" --depth="$((32 / ranks_per_node))" --cpu-bind depth
  bash -c 'CUDA_VISIBLE_DEVICES=$((3 - PMI_LOCAL_RANK % 4)) exec "$@"' select-gpu

toolchains:
  nvidia:
    modules: [reset, PrgEnv-nvidia, craype-accel-nvidia80]
    env: {CC: cc, CXX: CC, FC: ftn, MPICH_GPU_SUPPORT_ENABLED: 1}

tools:
  nsys:
    env: {TMPDIR: $HOME}  # on several nodes it needs a folder that all of them see
