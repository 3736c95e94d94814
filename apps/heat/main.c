/* heat SIZE STEPS: solve on a SIZE x SIZE grid, and say how fast and how well. */
#include "heat.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { SMALLEST = 32, LARGEST = 1000000 }; /* a coarser grid is more than 1 % from the exact solution */

void fail(const char *message)
{
    fprintf(stderr, "heat: %s\n", message);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

void *allocate(size_t count, size_t bytes)
{
    void *memory = calloc(count, bytes);
    if (!memory)
        fail("out of memory");
    return memory;
}

/* Zero unless the text is a whole number. */
static long whole_number(const char *text)
{
    char *end;
    long value = strtol(text, &end, 10);
    return *end ? 0 : value;
}

static double solve(Field *field, long steps)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (long step = 0; step < steps; step++) {
        REGION("exchange_halos", exchange_halos(field));
        REGION("apply_stencil", apply_stencil(field));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime() - start;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    long size = argc == 3 ? whole_number(argv[1]) : 0, steps = argc == 3 ? whole_number(argv[2]) : 0;
    if (size < SMALLEST || size > LARGEST || size < ranks || steps < 1) {
        if (rank == 0)
            fprintf(stderr, "usage: heat SIZE STEPS, with SIZE from %d to %d and STEPS at least 1\n",
                    ranks > SMALLEST ? ranks : SMALLEST, LARGEST);
        MPI_Finalize();
        return 2;
    }

    Field field;
    double seconds, error;
    REGION("field_create", field = field_create((int)size));
    REGION("solve", seconds = solve(&field, steps));
    REGION("relative_error", error = relative_error(&field));
#ifdef USE_PNG
    REGION("write_png", write_png(&field, "heat.png"));
#endif
    if (rank == 0) {
        printf("grid: %ld x %ld, steps: %ld, ranks: %d\n", size, size, steps, ranks);
        printf("solve time: %.6f s\n", seconds);
        printf("rate: %.2f Mcell/s\n", 1e-6 * size * size * steps / seconds);
        printf("error: %.3e\n", error);
    }
    field_free(&field);
    MPI_Finalize();
    return 0;
}
