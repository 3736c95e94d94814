description: Intel Application Performance Snapshot. MPI share and imbalance, top calls, FLOP rate and stalls
parameters:
  aps_options: "" # such as --mpi-imbalance=2 or --stat-level=4
probe: command -v aps
wrap: aps -r "$profile/result" $aps_options
process: (cd "$profile" && aps --report result > summary.txt) # it also writes its HTML where it runs
reader: aps
view: xdg-open $profile/aps_report_*.html
conflicts:
  - module: darshan-runtime
    fix: unload
    why: Darshan intercepts MPI and I/O calls in every program, which disturbs other profilers
    source: https://github.com/olcf/olcf-user-docs/blob/master/data/index.rst
  - {module: darshan, fix: unload, why: this is the name of darshan-runtime at ALCF}
