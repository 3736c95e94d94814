/* Rank 0 works while the others wait for it, so about (ranks - 1) / ranks of all time is spent in MPI. */
#include <mpi.h>

static volatile double sink;

__attribute__((noinline)) static void work(void)
{
    for (long i = 0; i < 100000000; i++)
        sink += 1;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < 5; round++) {
        if (rank == 0)
            work();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
