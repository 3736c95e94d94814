description: CrayPat. Sampled or traced time of each function, by group, with the imbalance between ranks
build: {} # the program must be compiled with the perftools module loaded
parameters:
  craypat_options: "" # for pat_build; none samples, and -u -g mpi,io traces
probe: command -v pat_build pat_report
prepare: |
  pat_build $craypat_options -o "$profile/${program##*/}+pat" "$(command -v "$program")"
  program=$profile/${program##*/}+pat
wrap: env PAT_RT_EXPDIR_NAME="$profile/experiment"
process: pat_report "$profile/experiment" > "$profile/report.txt"
reader: craypat
view: app2 $profile/experiment
conflicts:
  - module: darshan-runtime
    fix: unload
    why: Darshan intercepts MPI and I/O calls in every program, which disturbs other profilers
    source: https://github.com/olcf/olcf-user-docs/blob/master/data/index.rst
  - {module: darshan, fix: unload, why: this is the name of darshan-runtime at ALCF}
