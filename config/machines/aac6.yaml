# Source: Pragma_Examples/OpenMP/Fortran/README.md in https://github.com/amd/HPCTrainingExamples
# AMD publishes no guide to this training system and changes it often. Its host name is not known: say --machine aac6.
description: AMD's training system aac6, one node with four MI300A that all users share, without a scheduler
node: {cores: 96, gpus: 4, cpu: zen4, gpu: gfx942, peak_gflops: 245200, peak_gbytes_per_s: 21200}

toolchains:
  amdflang:
    modules: [purge, amdflang-new-beta-drop]
    env: {FC: amdflang-new, OFFLOAD_FLAGS: --offload-arch=gfx942}
