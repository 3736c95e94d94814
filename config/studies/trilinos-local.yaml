# The twin of trilinos-frontier. It needs Debian's or Ubuntu's Trilinos: apt install trilinos-all-dev
description: Can a Trilinos solver be profiled here, and where does it spend its time on one rank and on two?
application: poisson
machines:
  - name: local
    extends: local
    toolchains:
      debian:  # its Trilinos is linked with Open MPI, whichever MPI comes first on PATH
        env: {CC: mpicc.openmpi, CXX: mpicxx.openmpi}
        launcher: mpiexec.openmpi --allow-run-as-root -n "$ranks"
sweep: {toolchain: debian}

experiments:
  - sweep: {preconditioner: [multigrid, none], ranks: [1, 2]}
    baseline: {ranks: 1}
    tools: [{tool: perf, optional: true}, teuchos]
  - sweep: {max_iterations: 3}
    repeats: 1
    expect:
      - when: {max_iterations: 3}
        status: wrong
        contains: Did not converge
        why: three iterations are too few, though the solver is quick and exits 0
