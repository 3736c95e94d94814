/* Sums an array again and again, and prints the rate and the error. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double sum(const double *values, long size) {
    double total = 0;
    for (long i = 0; i < size; i++) total += values[i];
    return total;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(int argc, char **argv) {
    long size = argc > 1 ? atol(argv[1]) : 0;
    double *values = size > 0 ? malloc(size * sizeof *values) : NULL;
    if (!values) {
        fprintf(stderr, "usage: sum SIZE\n");
        return 1;
    }
    for (long i = 0; i < size; i++) values[i] = 1;

    long rounds = 1 + 200000000 / size;
    double total = 0, start = now();
    for (long round = 0; round < rounds; round++) {
        values[0] = round % 2; /* so that the compiler cannot reuse a sum */
        total += sum(values, size);
    }
    double seconds = now() - start, error = total - (rounds * (size - 1) + rounds / 2);

    printf("rate: %.3f GB/s\n", 1e-9 * rounds * size * sizeof *values / seconds);
    printf("error: %g\n", error < 0 ? -error : error);
    return 0;
}
