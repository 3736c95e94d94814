/* Sends messages of growing size back and forth between the first and the last rank.
 *
 *   ping-pong LARGEST_BYTES
 *
 * Each row is a size and half the mean time of a round trip. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void round_trips(char *message, int bytes, int count, int rank, int last) {
    for (int trip = 0; trip < count; trip++) {
        if (rank == 0) MPI_Send(message, bytes, MPI_BYTE, last, 0, MPI_COMM_WORLD);
        MPI_Recv(message, bytes, MPI_BYTE, last - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == last) {
            message[bytes - 1]++;
            MPI_Send(message, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        }
    }
}

/* Doubles the trips until they take long enough to time. The shorter batches warm up. */
static double one_way_seconds(char *message, int bytes, int rank, int last, int *intact) {
    for (int count = 2;; count *= 2) {
        message[bytes - 1] = 0;
        double seconds = MPI_Wtime();
        if (rank == 0 || rank == last) round_trips(message, bytes, count, rank, last);
        seconds = MPI_Wtime() - seconds;
        *intact &= (unsigned char)message[bytes - 1] == (unsigned char)count;
        MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        if (seconds > 0.02 && count > 2) return seconds / count / 2;
    }
}

int main(int argc, char **argv) {
    int rank, ranks, intact = 1;
    long largest = argc > 1 ? atol(argv[1]) : 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    char *message = largest >= 1 && largest <= 1L << 30 ? malloc(largest) : NULL;
    if (ranks < 2 || !message) {
        fprintf(stderr, "error: ping-pong needs 2 ranks or more, and a size from 1 byte to 1 GiB\n");
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    memset(message, 1, largest);
    if (rank == 0) printf("%12s %14s\n", "bytes", "microseconds");
    for (long bytes = 1; bytes <= largest; bytes *= 2) {
        double seconds = one_way_seconds(message, (int)bytes, rank, ranks - 1, &intact);
        if (rank == 0) printf("%12ld %14.4f\n", bytes, 1e6 * seconds);
    }
    if (rank == 0) puts(intact ? "all messages arrived" : "a message was damaged");
    free(message);
    return MPI_Finalize();
}
