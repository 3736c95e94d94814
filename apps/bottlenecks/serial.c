/* One thread prepares, while the others wait. */
#include "work.h"
#include <omp.h>

__attribute__((noinline)) static void prepare(double units) { work(units); }

int main(int argc, char **argv)
{
    if (is_mended(argc, argv)) {
#pragma omp parallel
        prepare(1.0 * UNITS / omp_get_num_threads());
    } else {
        prepare(UNITS);
    }
#pragma omp parallel
    work(UNITS / 2);
}
