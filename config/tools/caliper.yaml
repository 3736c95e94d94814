description: Caliper. Time of each region that the program annotates, merged over ranks
parameters:
  caliper_options: "" # of the spot recipe, with commas between them: profile.kokkos, or with an MPI build profile.mpi
# With MPI, rank 0 writes one file for all. Without, each rank writes its own.
wrap: env CALI_CONFIG="spot(output=\"$profile/profile.$rank.cali\"${caliper_options:+,$caliper_options})"
reader: caliper
view: cali-query --tree $profile/profile.0.cali
conflicts:
  - module: darshan-runtime
    fix: unload
    why: Darshan intercepts MPI and I/O calls in every program, which disturbs other profilers
    source: https://github.com/olcf/olcf-user-docs/blob/master/data/index.rst
  - {module: darshan, fix: unload, why: this is the name of darshan-runtime at ALCF}
