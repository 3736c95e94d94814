description: A Poisson solver on Tpetra, Belos and MueLu, for Debian's Trilinos (apt install trilinos-all-dev)
source: {path: ../../apps/poisson}
options: {opt: -O2}
# Debian's CMake files for Trilinos name libraries that its packages do not install, so link by hand.
build: >-
  $CXX $CXXFLAGS $opt -std=c++17 -isystem /usr/include/trilinos "$source/poisson.cpp" -o poisson $LDFLAGS
  -ltrilinos_{muelu,muelu-interface,belos,belostpetra,xpetra,xpetra-sup,tpetra,tpetraclassic,kokkoscore}
  -ltrilinos_teuchos{core,comm,numerics,parameterlist,kokkoscompat}

parameters:
  points: 80  # along each edge
  preconditioner: multigrid  # or none
  max_iterations: 1000
run: >-
  "$build/poisson" --points="$points" --preconditioner="$preconditioner" --max-iterations="$max_iterations"

metrics:
  time_to_solution: {pattern: 'Setup and solve took (\S+) s', unit: s, better: lower}
  iterations: {pattern: 'onverged? in (\d+) iterations', better: lower}
  error: {pattern: 'Relative error: (\S+)', better: lower}
checks:
  - contains: '^Converged'
  - {metric: error, below: 1e-6}
