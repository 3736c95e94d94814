/* The rows grow, so the last thread's block has most of the work. */
#include "work.h"
#include <omp.h>

__attribute__((noinline)) static void all_rows(int rows)
{
#pragma omp parallel for schedule(runtime)
    for (int row = 0; row < rows; row++)
        work(3.0 * row * row / rows / rows);
}

int main(int argc, char **argv)
{
    omp_set_schedule(is_mended(argc, argv) ? omp_sched_dynamic : omp_sched_static, 0);
    all_rows(UNITS * omp_get_max_threads());
}
