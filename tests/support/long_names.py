"""A made-up study with the long flags and C++ names of ordinary HPC work."""

from support import examples
from support.stores import MadeUpStudy, around

FLAGS = "-O3 -march=znver3 -mtune=znver3 {} -fopenmp-simd -fno-math-errno -ffast-math"
KERNEL = (
    "void Kokkos::Impl::launch<Kokkos::Impl::ParallelFor<Physics::PairPotential<Kokkos::Cuda, double, 32>, "
    "Kokkos::TeamPolicy<Kokkos::Cuda, Kokkos::LaunchBounds<128, 1>, Physics::{}>, Kokkos::Cuda> >(int const&)"
)
PLACED = {"placement": "0 node1 0-3 0-3 0;1 node1 4-7 4-7 1"}


def flag_sets():
    middles = ("-fno-tree-vectorize", "-funroll-loops", "-flto=auto -fprofile-use", "-fprefetch-loop-arrays")
    return [FLAGS.format(middle) for middle in middles]


def with_long_names(results):
    """The first set of flags fails, and the third wins."""
    made = MadeUpStudy(results, baseline={"flags": flag_sets()[1]}, rank_within=["size"])
    for flags, seconds in zip(flag_sets(), (1, 3, 2, 4), strict=True):
        for size in (4096, 16384):
            status = "failed" if seconds == 1 else "passed"
            made.case(around(seconds * size / 4096), status, notes=PLACED, flags=flags, size=size, ranks=2)
        if seconds > 1:
            profile = examples.sampled(top=KERNEL.format("TagForce" if seconds > 2 else "TagEnergy"))
            made.case([seconds], tool="perf", profile=profile, flags=flags, size=4096, ranks=2)
            waits = examples.timed_mpi(0.05, seconds / 10)
            made.case([seconds], tool="mpi", profile=waits, flags=flags, size=4096, ranks=2)
    return made
