/* The solver: explicit Euler steps with a five-point stencil, and the exact solution that judges them. */
#include "heat.h"

#include <math.h>
#include <mpi.h>
#include <stdlib.h>

static const double PI = 3.14159265358979323846;
static const double COURANT = 0.2; /* dt / h^2; the scheme is stable up to 0.25 */

/* The exact solution is profile(y, t) sin(pi x). Its second mode makes it lopsided, so that no mistake
   in the halo exchange can hide behind a symmetry. */
static double profile(double y, double time)
{
    return sin(PI * y) * exp(-2 * PI * PI * time) + 0.5 * sin(2 * PI * y) * exp(-5 * PI * PI * time);
}

static double spacing(const Field *field)
{
    return 1.0 / (field->size + 1);
}

static double *sines(const Field *field)
{
    double *values = allocate(field->size + 2, sizeof *values);
    for (int j = 1; j <= field->size; j++)
        values[j] = sin(PI * j * spacing(field));
    return values;
}

Field field_create(int size)
{
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    Field field = {.size = size};
    field.first = (int)((long long)size * rank / ranks);
    field.rows = (int)((long long)size * (rank + 1) / ranks) - field.first;
    field.above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    field.below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
    field.now = allocate((size_t)(field.rows + 2) * (size + 2), sizeof(double));
    field.next = allocate((size_t)(field.rows + 2) * (size + 2), sizeof(double));

    double *across = sines(&field);
    for (int i = 1; i <= field.rows; i++) {
        double height = profile((field.first + i) * spacing(&field), 0);
        /* Writing both copies keeps their page faults out of the timed solve. */
        for (int j = 1; j <= size; j++)
            row(&field, field.now, i)[j] = row(&field, field.next, i)[j] = height * across[j];
    }
    free(across);
    return field;
}

void field_free(Field *field)
{
    free(field->now);
    free(field->next);
}

void exchange_halos(Field *field)
{
    int width = field->size + 2;
    MPI_Sendrecv(row(field, field->now, 1), width, MPI_DOUBLE, field->above, 0,
                 row(field, field->now, field->rows + 1), width, MPI_DOUBLE, field->below, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(row(field, field->now, field->rows), width, MPI_DOUBLE, field->below, 1,
                 row(field, field->now, 0), width, MPI_DOUBLE, field->above, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

void apply_stencil(Field *field)
{
    const int size = field->size, width = size + 2;
    for (int i = 1; i <= field->rows; i++) {
        const double *restrict here = field->now + (size_t)i * width;
        double *restrict result = field->next + (size_t)i * width;
        for (int j = 1; j <= size; j++)
            result[j] = here[j]
                + COURANT * (here[j - width] + here[j + width] + here[j - 1] + here[j + 1] - 4 * here[j]);
    }
    double *done = field->next;
    field->next = field->now;
    field->now = done;
    field->steps++;
}

/* The distance from the exact solution, over the distance that the exact solution has moved. A fine
   grid moves very little, so an absolute error would pass a solver that did nothing; this gives it 1. */
double relative_error(const Field *field)
{
    double h = spacing(field), time = field->steps * COURANT * h * h;
    double *across = sines(field), squares[2] = {0, 0};
    for (int i = 1; i <= field->rows; i++) {
        double y = (field->first + i) * h, exact = profile(y, time), moved = exact - profile(y, 0);
        for (int j = 1; j <= field->size; j++) {
            double error = row(field, field->now, i)[j] - exact * across[j];
            squares[0] += error * error;
            squares[1] += moved * across[j] * moved * across[j];
        }
    }
    free(across);
    MPI_Allreduce(MPI_IN_PLACE, squares, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sqrt(squares[0] / squares[1]);
}
