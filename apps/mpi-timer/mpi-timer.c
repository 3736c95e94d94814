/* Preload this library to learn the time, calls and bytes of each MPI function. At MPI_Finalize every rank
   writes $MPI_TIMER_DIR/mpi-timer.RANK.json. The clock runs from the end of MPI_Init to that moment. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef unsigned long long Count;

#define OTHER_CALL CALL
#define LARGE_CALL OTHER_CALL
#define CALL(name, ...) CALL_##name,
enum {
#include "calls.h"
#include "other-calls.h"
    CALLS
};
#undef CALL

#define CALL(name, ...) "MPI_" #name,
static const char *const names[] = {
#include "calls.h"
#include "other-calls.h"
};
#undef CALL
#undef OTHER_CALL

static struct { _Atomic Count calls, nanoseconds, bytes; } totals[CALLS];
static Count started;
/* The time in MPI of the thread that called MPI_Init. That of all threads can exceed the rank's. */
static _Thread_local int is_main_thread;
static Count main_nanoseconds;
/* MPI-IO and the Fortran bindings call other MPI functions. Only the outermost call counts. */
static _Thread_local int depth;
static _Thread_local int fortran_call = CALLS; /* the one under way, if any */

static Count now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void start(void)
{
    is_main_thread = 1;
    started = now();
}

/* MPI_Init reads thousands of files, before the clock runs. The wait timer, if it is loaded, must not count them. */
static int count_io(int is_on)
{
    int (*set)(int) = (int (*)(int))dlsym(RTLD_DEFAULT, "wait_timer_switch");
    return set ? set(is_on) : 0;
}

#define WITHOUT_IO(statement)                                                                              \
    do {                                                                                                   \
        int was_on = count_io(0);                                                                          \
        statement;                                                                                         \
        count_io(was_on);                                                                                  \
    } while (0)

static Count enter(void)
{
    depth++;
    return now();
}

/* True if the call was counted. */
static int leave(int call, Count entered)
{
    if (--depth)
        return 0;
    if (!started) /* MPI_Init and MPI_Finalize make calls of their own */
        return 0;
    Count spent = now() - entered;
    if (is_main_thread)
        main_nanoseconds += spent;
    totals[call].nanoseconds += spent;
    totals[call].calls++;
    return 1;
}

static void report(void)
{
    Count elapsed = now() - started;
    if (!started)
        return;
    started = 0;

    int rank, ranks;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const char *folder = getenv("MPI_TIMER_DIR"), *comma = "";
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/mpi-timer.%d.json", folder ? folder : ".", rank);
    FILE *file = fopen(path, "w");
    if (!file) {
        perror(path);
        return;
    }
    fprintf(file, "{\"mpi_timer\": 1, \"rank\": %d, \"ranks\": %d, \"nanoseconds\": %llu, ", rank, ranks, elapsed);
    fprintf(file, "\"main_thread_nanoseconds\": %llu, \"functions\": {", main_nanoseconds);
    for (int call = 0; call < CALLS; call++)
        if (totals[call].calls) {
            fprintf(file, "%s\n  \"%s\": {\"calls\": %llu, \"nanoseconds\": %llu, \"bytes\": %llu}", comma, names[call],
                    (Count)totals[call].calls, (Count)totals[call].nanoseconds, (Count)totals[call].bytes);
            comma = ",";
        }
    fputs("\n}}\n", file);
    if (fclose(file))
        perror(path);
}

#include "c-bindings.h"
#include "forwarding.h"
#include "fortran-bindings.h"
