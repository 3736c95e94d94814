/* The C functions, each around its PMPI twin. */

static Count bytes(Count count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (count && type != MPI_DATATYPE_NULL)
        PMPI_Type_size_x(type, &size);
    return count * size;
}

static int peers(MPI_Comm comm)
{
    int between_groups, size;
    PMPI_Comm_test_inter(comm, &between_groups);
    (between_groups ? PMPI_Comm_remote_size : PMPI_Comm_size)(comm, &size);
    return size;
}

static Count sent(int count, MPI_Datatype type, int peer)
{
    return peer == MPI_PROC_NULL ? 0 : bytes(count, type);
}

static Count given(const void *buffer, int count, MPI_Datatype type)
{
    return buffer == MPI_IN_PLACE ? 0 : bytes(count, type);
}

static Count summed(const int *counts, MPI_Datatype type, MPI_Comm comm)
{
    Count total = 0;
    for (int peer = peers(comm); peer--;)
        total += counts[peer];
    return bytes(total, type);
}

/* A Fortran call that arrives here has been timed already, but only here are its arguments C's. */
#define CALL(name, fortran, parameters, arguments, payload)                                                \
    int MPI_##name parameters                                                                              \
    {                                                                                                      \
        Count entered = enter();                                                                           \
        int result = PMPI_##name arguments;                                                                \
        int counted = leave(CALL_##name, entered) || fortran_call == CALL_##name;                          \
        if (counted && result == MPI_SUCCESS)                                                              \
            totals[CALL_##name].bytes += payload;                                                          \
        return result;                                                                                     \
    }
#include "calls.h"
#undef CALL

int MPI_Init(int *argc, char ***argv)
{
    int result;
    WITHOUT_IO(result = PMPI_Init(argc, argv));
    start();
    return result;
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    int result;
    WITHOUT_IO(result = PMPI_Init_thread(argc, argv, required, provided));
    start();
    return result;
}

int MPI_Finalize(void)
{
    int result;
    WITHOUT_IO(report(); result = PMPI_Finalize());
    return result;
}
