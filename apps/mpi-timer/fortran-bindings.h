/* Most Fortran bindings go straight to PMPI, past the C functions. Each is forwarded to the library's own function of
   the same name. */

typedef void Subroutine(ADDRESSES);

enum { INIT = CALLS + 1, FINALIZE };

/* There are over a thousand bindings, which compile quickly only if they share this. */
__attribute__((noinline)) static void forward(void **words, const char *symbol, Subroutine *_Atomic *real, int call)
{
    if (!*real)
        *real = (Subroutine *)dlsym(RTLD_NEXT, symbol);
    int is_timed = call < CALLS, outer_call = fortran_call;
    int io_was_counted = call >= INIT && count_io(0);
    if (call == FINALIZE)
        report();
    Count entered = is_timed ? enter() : 0;
    if (is_timed && depth == 1)
        fortran_call = call;
    (*real)(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7], words[8], words[9],
            words[10], words[11], words[12], words[13], words[14], words[15]);
    fortran_call = outer_call;
    if (is_timed)
        leave(call, entered);
    if (call == INIT)
        start();
    if (io_was_counted)
        count_io(1);
}

#define FORWARD(symbol, call)                                                                              \
    void symbol(ADDRESSES)                                                                                 \
    {                                                                                                      \
        static Subroutine *_Atomic real;                                                                   \
        forward((void *[]){FORWARDED}, #symbol, &real, call);                                              \
    }

/* mpif.h and the mpi module; mpi_f08; and mpi_f08 with array descriptors. */
#define BINDINGS(name, call)                                                                               \
    FORWARD(mpi_##name##_, call) FORWARD(mpi_##name##_f08_, call) FORWARD(mpi_##name##_f08ts_, call)

#define CALL(name, fortran, ...) BINDINGS(fortran, CALL_##name)
#define OTHER_CALL(name, fortran) BINDINGS(fortran, CALL_##name)
#define LARGE_CALL(name, fortran)                                                                          \
    FORWARD(mpi_##fortran##_f08_large_, CALL_##name) FORWARD(mpi_##fortran##_f08ts_large_, CALL_##name)
#include "calls.h"
#include "other-calls.h"

BINDINGS(init, INIT)
BINDINGS(init_thread, INIT)
BINDINGS(finalize, FINALIZE)
