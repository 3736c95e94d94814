/* The compiler may not reorder a sum, so it adds the terms one by one. */
#include "work.h"

static double terms[LENGTH];

__attribute__((noinline)) static double in_order(const double *values, int length)
{
    double sum = 0;
    for (int i = 0; i < length; i++)
        sum += values[i];
    return sum;
}

__attribute__((noinline)) static double in_any_order(const double *values, int length)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < length; i++)
        sum += values[i];
    return sum;
}

int main(int argc, char **argv)
{
    double (*sum)(const double *, int) = is_mended(argc, argv) ? in_any_order : in_order;
    for (long pass = 0; pass < 2500L * UNITS; pass++) {
        terms[pass % LENGTH] = 1;
        sink = sum(terms, LENGTH);
    }
}
