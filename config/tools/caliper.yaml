description: Caliper. Time of each region that the program annotates, merged over ranks
parameters:
  caliper_options: profile.mpi # of the spot recipe, with commas between them; profile.kokkos is another
wrap: env CALI_CONFIG="spot(output=\"$profile/profile.cali\"${caliper_options:+,$caliper_options})"
reader: caliper
view: cali-query --tree $profile/profile.cali
conflicts:
  - module: darshan-runtime
    fix: unload
    why: Darshan intercepts MPI and I/O calls in every program, which disturbs other profilers
    source: https://github.com/olcf/olcf-user-docs/blob/master/data/index.rst
