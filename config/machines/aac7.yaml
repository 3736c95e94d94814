# Source: Pragma_Examples/OpenMP/Fortran/README.md in https://github.com/amd/HPCTrainingExamples
# AMD publishes no guide to this training system and changes it often. Its host name is not known: say --machine aac7.
description: AMD's training system aac7, a Cray with four MI300A in a node
node: {cores: 96, gpus: 4, cpu: zen4, gpu: gfx942, peak_gflops: 245200, peak_gbytes_per_s: 21200}

scheduler:
  kind: slurm
  # Users are asked to take one GPU and 100 GB, and to leave the rest of the node to others.
  exclusive: false
  options: [--mem=100GB]

toolchains:
  amdflang:
    modules: [rocm/rocm-afar-5891]
    env: {FC: amdflang-new, OFFLOAD_FLAGS: --offload-arch=gfx942}
  cray:  # ftn takes its target from the craype-accel module
    modules: [PrgEnv-cray, craype-x86-genoa, craype-accel-amd-gfx942, cce, rocm]
    env: {CC: cc, CXX: CC, FC: ftn}
