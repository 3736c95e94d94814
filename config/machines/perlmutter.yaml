# Nodes and policy: https://docs.nersc.gov/systems/perlmutter/architecture and https://docs.nersc.gov/jobs/policy/
# Launch line: Tools/machines/perlmutter-nersc in https://github.com/BLAST-WarpX/warpx
# The module names and the time limit could not be checked against the site's pages.
description: NERSC Perlmutter's GPU nodes, each with four NVIDIA A100
hostname: 'login\d+\..*perlmutter\.nersc\.gov'
node: {cores: 64, gpus: 4, cpu: zen3, gpu: sm_80, peak_gflops: 38800, peak_gbytes_per_s: 6200}

scheduler:
  kind: slurm
  account: required  # for GPU nodes it ends in _g
  # Jobs choose a constraint and a QOS, not a partition. Without a QOS they land in debug.
  options: [--constraint=gpu, --qos=regular, --gpu-bind=none]
  max_time: 48h

# Slurm counts a node's 128 hardware threads. The GPUs are numbered against the order of the cores.
launcher: >-
  srun -N "$nodes" -n "$ranks" -c "$((2 * (64 / ranks_per_node)))" --gpus-per-node=4 --cpu-bind=cores
  bash -c 'CUDA_VISIBLE_DEVICES=$((3 - SLURM_LOCALID % 4)) exec "$@"' select-gpu

toolchains:
  gnu:
    modules: [reset, PrgEnv-gnu, cudatoolkit, craype-accel-nvidia80]
    env: {CC: cc, CXX: CC, FC: ftn, MPICH_GPU_SUPPORT_ENABLED: 1}

tools:
  ncu:
    # The site's monitor holds the GPU's counters. This follows users' job scripts, not the site's pages.
    setup: |
      if [[ ${SLURM_JOB_ID-} ]]; then srun --nodes="$SLURM_JOB_NUM_NODES" --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 dcgmi profile --pause; fi
