description: Intel VTune. CPU time of each function, and the summary of the chosen analysis
parameters:
  vtune_analysis: hotspots # or hpc-performance, memory-access, uarch-exploration
  vtune_options: "" # such as -knob sampling-mode=hw
probe: vtune -version
wrap: vtune -collect "$vtune_analysis" $vtune_options -quiet -trace-mpi -result-dir "$profile/result" --
# Under MPI there is one result.NODE for each node.
process: |
  for result in "$profile"/result*; do
    for report in hotspots summary; do
      vtune -report "$report" -quiet -result-dir "$result" -format csv -csv-delimiter comma \
        -report-output "$profile/$report${result#"$profile"/result}.csv"
    done
  done
reader: vtune
view: vtune-gui $profile/result*
conflicts:
  - module: darshan-runtime
    fix: unload
    why: Darshan intercepts MPI and I/O calls in every program, which disturbs other profilers
    source: https://github.com/olcf/olcf-user-docs/blob/master/data/index.rst
  - {module: darshan, fix: unload, why: this is the name of darshan-runtime at ALCF}
