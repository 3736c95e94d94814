# Arguments and figure of merit: packages/panzer/mini-em/example/BlockPrec in https://github.com/trilinos/Trilinos
description: MiniEM, Trilinos's electromagnetics benchmark
needs: [trilinos]
parameters:
  deck: maxwell-large.xml
  time_steps: 3

prepare: ln -s "$trilinos_prefix"/share/miniem/*.xml .
run: >-
  "$trilinos_prefix/bin/PanzerMiniEM_BlockPrec.exe" --stacked-timer --solver=MueLu
  --numTimeSteps="$time_steps" --inputFile="$deck"

metrics:
  fom:
    pattern: 'FOM \(.*\) = (\S+) k-cell-steps'
    unit: k-cell-steps/s
    better: higher
    when: {deck: [maxwell.xml, maxwell-large.xml, maxwell-b*, maxwell-exterior-*]}
  l2_error:
    pattern: 'L2 Error E maxwell - analyticSolution = (\S+)'
    better: lower
    pick: last
    when: {deck: maxwell-analyticSolution.xml}

checks:
  # MiniEM ignores what its solver returns.
  - absent: SOLVE_STATUS_UNCONVERGED
  - {metric: l2_error, below: 0.065, when: {deck: maxwell-analyticSolution.xml}}
