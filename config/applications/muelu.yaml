# Arguments and timers: packages/muelu/test/scaling in https://github.com/trilinos/Trilinos
description: MueLu's scaling driver, a multigrid solve of a 3-D Laplace problem
needs: [trilinos]
parameters:
  points: 200  # along each edge
  max_iterations: 200

run: >-
  "$trilinos_prefix/bin/MueLu_Driver.exe" --stacked-timer --matrixType=Laplace3D
  --nx="$points" --ny="$points" --nz="$points" --its="$max_iterations"
  --xml="$trilinos_prefix/share/muelu/scaling.xml"

# A timer's mean over ranks follows a colon in the stacked report. In the flat table it is the second
# column, or on one rank the only one.
metrics:
  solve_time:
    pattern: 'Driver: 5 - Belos Solve(?::| +\S+ \(\d+\))? +([\d.e+-]+) [-(]'
    unit: s
    better: lower
  setup_time:
    pattern: 'Driver: 2 - MueLu Setup(?::| +\S+ \(\d+\))? +([\d.e+-]+) [-(]'
    unit: s
    better: lower
  assembly_time:
    pattern: 'Driver: 1 - Matrix Build(?::| +\S+ \(\d+\))? +([\d.e+-]+) [-(]'
    unit: s
    better: lower
  iterations:
    pattern: 'Number of iterations performed for this solve: (\d+)'
    better: lower

checks:
  # The driver exits 0 without convergence, and can throw after it has reported success.
  - contains: 'SUCCESS: +Belos converged'
  - absent: 'Caught .*exception'
