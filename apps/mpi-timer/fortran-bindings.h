/* Most Fortran bindings go straight to PMPI, past the C functions. Every Fortran argument is an address, so one
   signature, as long as the longest, can forward them all to the library's own function of the same name. */

#define ADDRESSES void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j, \
                  void *k, void *l, void *m
typedef void Subroutine(ADDRESSES);

#define FORWARD(symbol, before, after)                                                                     \
    void symbol(ADDRESSES)                                                                                 \
    {                                                                                                      \
        static Subroutine *_Atomic real;                                                                   \
        if (!real)                                                                                         \
            real = (Subroutine *)dlsym(RTLD_NEXT, #symbol);                                                \
        before;                                                                                            \
        real(a, b, c, d, e, f, g, h, i, j, k, l, m);                                                       \
        after;                                                                                             \
    }

/* mpif.h and the mpi module; mpi_f08; and mpi_f08 with array descriptors. */
#define BINDINGS(name, before, after)                                                                      \
    FORWARD(mpi_##name##_, before, after)                                                                  \
    FORWARD(mpi_##name##_f08_, before, after)                                                              \
    FORWARD(mpi_##name##_f08ts_, before, after)

#define CALL(name, fortran, ...)                                                                           \
    BINDINGS(fortran, Count entered = enter(); fortran_call = CALL_##name,                                 \
             leave(CALL_##name, entered); fortran_call = CALLS)
#include "calls.h"
#undef CALL

BINDINGS(init, (void)0, started = now())
BINDINGS(init_thread, (void)0, started = now())
BINDINGS(finalize, report(), (void)0)
