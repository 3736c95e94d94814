/* Rank 0 gets four times the work of any other. */
#include "work.h"
#include <mpi.h>

__attribute__((noinline)) static void advance(double units) { work(units); }

int main(int argc, char **argv)
{
    int rank, ranks, steps = 20;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    double part = is_mended(argc, argv) ? (ranks + 3.0) / ranks : rank == 0 ? 4 : 1;
    for (int step = 0; step < steps; step++) {
        advance(part * UNITS / 2 / steps);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
