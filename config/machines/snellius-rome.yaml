# Partitions: https://servicedesk.surf.nl/wiki/spaces/WIKI/pages/30660209/Snellius+partitions
# Module names follow EasyBuild's recipes, https://github.com/easybuilders/easybuild-easyconfigs;
# `perfstudy check` tells which of them the site has installed.
description: SURF Snellius, partition rome, with two AMD EPYC 7H12 (Zen 2) in a node
hostname: 'int\d+.*\.snellius\.surf\.nl'
node: {cores: 128, cpu: zen2, peak_gflops: 5320, peak_gbytes_per_s: 410}

scheduler:
  kind: slurm
  queue: rome
  max_time: 120h
  options: [--constraint=hwperf]  # without it, a job may not read hardware counters

# EasyBuild gives each generation of compilers one PAPI, and builds that generation's Score-P on it.
toolchains:
  gompi-2023b:
    modules: [purge, 2023, gompi/2023b, PAPI/7.1.0-GCCcore-13.2.0]
    options: {scorep_version: 8.4-gompi-2023b}
  gompi-2023a:
    modules: [purge, 2023, gompi/2023a, PAPI/7.0.1-GCCcore-12.3.0]
    options: {scorep_version: 8.1-gompi-2023a}

tools:
  scorep: {modules: [Score-P/$scorep_version]}
