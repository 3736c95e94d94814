/* The ranks add up their numbers one by one, and not all at once. */
#include "work.h"
#include <mpi.h>

enum { NUMBERS = 1000 };

int main(int argc, char **argv)
{
    static double numbers[NUMBERS];
    MPI_Init(&argc, &argv);
    int at_once = is_mended(argc, argv) ? NUMBERS : 1;
    for (int step = 0; step < UNITS; step++) {
        work(1);
        for (int first = 0; first < NUMBERS; first += at_once)
            MPI_Allreduce(MPI_IN_PLACE, numbers + first, at_once, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
