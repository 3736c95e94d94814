/* Every argument of an MPI call is an integer or an address, in C and in Fortran. So one signature, as long as the
   longest with its hidden string lengths, can forward them all. */

#define ADDRESSES void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j, \
                  void *k, void *l, void *m, void *n, void *o, void *p
#define FORWARDED a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p

/* The C calls whose bytes are not counted. mpi.h has declared their names already, with their true signatures. */
#define OTHER_CALL(name, fortran)                                                                          \
    int real_##name(ADDRESSES) __asm__("PMPI_" #name) __attribute__((weak));                               \
    int timed_##name(ADDRESSES) __asm__("MPI_" #name);                                                     \
    int timed_##name(ADDRESSES)                                                                            \
    {                                                                                                      \
        Count entered = enter();                                                                           \
        int result = real_##name(FORWARDED);                                                               \
        leave(CALL_##name, entered);                                                                       \
        return result;                                                                                     \
    }
#include "other-calls.h"
#undef OTHER_CALL
#undef LARGE_CALL
