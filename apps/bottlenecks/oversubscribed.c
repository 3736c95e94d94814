/* The program pins itself to one core before it starts its threads, which inherit that. */
#define _GNU_SOURCE
#include "work.h"
#include <sched.h>

int main(int argc, char **argv)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    if (!is_mended(argc, argv))
        sched_setaffinity(0, sizeof one, &one);
#pragma omp parallel
    work(UNITS);
}
