# Source: https://github.com/lleon95/P2.12_Intel_Optimisation_Tools (2020)
# Intel has retired the service. The file stays as an example of Torque, and of a site without modules.
description: Intel DevCloud for oneAPI as it was in 2020, with Xeon Gold 6128 nodes (retired)
node: {cores: 2, cpu: skylake_avx512}  # a job got two slots on a node, however many cores that had

scheduler:
  kind: torque
  request: -l nodes=$nodes:batch:ppn=2  # batch is a property of the nodes, not a queue
  options: [-d .]
  build_on: compute

launcher: mpirun -np "$ranks"

toolchains:
  oneapi:
    # The mpiicc of beta 07 prints "[: unexpected operator" on every call, and works.
    setup: source /opt/intel/inteloneapi/setvars.sh --force
    env: {CC: mpiicc, CXX: mpiicpc, FC: mpiifort}

tools:
  aps:
    setup: source /opt/intel/inteloneapi/vtune/2021.1-beta06/apsvars.sh
  advisor:
    setup: source /opt/intel/inteloneapi/advisor/2021.1-beta06/advixe-vars.sh
