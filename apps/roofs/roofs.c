/* The most that this program's threads can compute and move. Each rate is that of the best of many slices, which a
   busy host disturbs least. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { STEPS = 200000, MEGABYTE = 1 << 20 };
static const double SECONDS = 1.5; /* for each rate */
static volatile double factor = 0.999999, sink;

/* Independent chains of multiply-adds in registers, as many as hide their latency. Returns the operations. */
#define KERNEL(name, bytes, chains, attribute)                                                             \
    attribute static double name(void)                                                                     \
    {                                                                                                      \
        typedef double Vector __attribute__((vector_size(bytes)));                                         \
        Vector zero = {0}, times = zero + factor, plus = zero + (1 - factor), sums[chains];                \
        for (int chain = 0; chain < chains; chain++)                                                       \
            sums[chain] = zero + factor * chain;                                                           \
        for (int step = 0; step < STEPS; step++)                                                           \
            _Pragma("GCC unroll 32") for (int chain = 0; chain < chains; chain++)                          \
                sums[chain] = sums[chain] * times + plus;                                                  \
        for (int chain = 0; chain < chains; chain++)                                                       \
            zero += sums[chain];                                                                           \
        for (int lane = 0; lane < bytes / 8; lane++)                                                       \
            sink = zero[lane];                                                                             \
        return 2.0 * STEPS * chains * bytes / 8;                                                           \
    }

/* The widest is chosen on the node that runs it, which may not be the one that built it. */
#ifdef __x86_64__
KERNEL(with_512_bits, 64, 16, __attribute__((target("avx512f"))))
KERNEL(with_256_bits, 32, 12, __attribute__((target("avx2,fma"))))
KERNEL(with_128_bits, 16, 12, )
static double compute(void)
{
    if (__builtin_cpu_supports("avx512f"))
        return with_512_bits();
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? with_256_bits() : with_128_bits();
}
#else
KERNEL(compute, 16, 24, )
#endif

static double best_gflops(void)
{
    double best = 0;
    for (double end = omp_get_wtime() + SECONDS, start; (start = omp_get_wtime()) < end;) {
        double operations = 0;
#pragma omp parallel reduction(+ : operations)
        operations += compute();
        double rate = operations / (omp_get_wtime() - start) / 1e9;
        best = rate > best ? rate : best;
    }
    return best;
}

/* Three arrays that together are far larger than the caches. */
static size_t array_length(void)
{
    long cache = sysconf(_SC_LEVEL3_CACHE_SIZE);
    size_t bytes = (size_t)48 * MEGABYTE * omp_get_max_threads(), least = (size_t)512 * MEGABYTE;
    if (cache > 0 && 4 * (size_t)cache > least)
        least = 4 * (size_t)cache;
    return (bytes > least ? bytes : least) / 3 / sizeof(double);
}

/* A triad, counted as 24 bytes for each element, like STREAM's. */
static double best_gbytes_per_s(void)
{
    size_t length = array_length();
    double *a = malloc(length * sizeof *a), *b = malloc(length * sizeof *b), *c = malloc(length * sizeof *c);
    double best = 0, times = factor;
    if (!a || !b || !c)
        return perror("roofs"), exit(1), 0;
#pragma omp parallel for schedule(static) /* each page goes to the memory of the thread that will use it */
    for (size_t i = 0; i < length; i++)
        a[i] = 0, b[i] = 1, c[i] = 2;
    for (double end = omp_get_wtime() + SECONDS, start; (start = omp_get_wtime()) < end;) {
#pragma omp parallel for simd schedule(static)
        for (size_t i = 0; i < length; i++)
            a[i] = b[i] + times * c[i];
        double rate = 24.0 * length / (omp_get_wtime() - start) / 1e9;
        best = rate > best ? rate : best;
    }
    sink = a[length / 2];
    return best;
}

int main(void)
{
    printf("arithmetic: %.2f GFLOP/s\n", best_gflops());
    printf("bandwidth: %.2f GB/s\n", best_gbytes_per_s());
    return 0;
}
