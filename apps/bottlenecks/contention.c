/* Each thread has its own counter, but they share a cache line. */
#include "work.h"
#include <omp.h>
#include <stdlib.h>

__attribute__((noinline)) static void count(long *counters, int stride)
{
#pragma omp parallel
    {
        long *own = counters + omp_get_thread_num() * stride;
#pragma omp for schedule(static)
        for (long event = 0; event < 500000L * UNITS; event++)
            __atomic_fetch_add(own, 1, __ATOMIC_RELAXED);
    }
}

int main(int argc, char **argv)
{
    long *counters = aligned_alloc(256, 256 * omp_get_max_threads());
    if (!counters)
        return 1;
    memset(counters, 0, 256 * omp_get_max_threads());
    count(counters, is_mended(argc, argv) ? 256 / sizeof *counters : 1);
}
