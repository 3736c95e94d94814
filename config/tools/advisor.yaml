description: Intel Advisor. Time, FLOP rate and intensity of each loop, with the machine's roofs
probe: advisor --version
# --collect=roofline does not work under MPI, so its two collections are two passes.
wrap:
  - advisor --collect=survey --trace-mpi --project-dir="$profile/project" --
  - advisor --collect=tripcounts --flop --trace-mpi --project-dir="$profile/project" --
process: |
  for result in "$profile"/project/rank.*; do
    of_rank=(--project-dir="$profile/project") number=0
    if [[ -d $result ]]; then
      number=${result##*.}
      of_rank+=(--mpi-rank="$number")
    fi
    advisor --report=survey "${of_rank[@]}" --format=csv --show-all-columns \
      --report-output="$profile/survey.$number.csv"
  done
  advisor --report=roofs "${of_rank[@]}" --format=csv --report-output="$profile/roofs.csv"
reader: advisor
view: advisor-gui $profile/project
conflicts:
  - module: darshan-runtime
    fix: unload
    why: Darshan intercepts MPI and I/O calls in every program, which disturbs other profilers
    source: https://github.com/olcf/olcf-user-docs/blob/master/data/index.rst
  - {module: darshan, fix: unload, why: this is the name of darshan-runtime at ALCF}
