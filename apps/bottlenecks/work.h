/* What the programs share. Each has one flaw, which the argument "true" mends. */
#include <string.h>

enum { LENGTH = 1024, UNITS = 400 }; /* so many units take one core about half a second */

static volatile double sink;

static inline int is_mended(int argc, char **argv) { return argc > 1 && !strcmp(argv[1], "true"); }

/* Vector arithmetic within the cache, so that it is no bottleneck of its own. */
static inline __attribute__((always_inline)) void sweep(long count)
{
    _Alignas(64) double values[LENGTH] = {0};
    for (long pass = 0; pass < count; pass++) {
#pragma omp simd
        for (int i = 0; i < LENGTH; i++)
            values[i] = 1 / (values[i] + 1);
    }
    sink = values[count % LENGTH];
}

static inline __attribute__((always_inline)) void work(double units) { sweep((long)(2000 * units)); }
