/* The common calls: name, Fortran name, C parameters, arguments, and the payload in bytes. list-calls.sh finds the rest. */

#define SEND const void *buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm
#define RECEIVE void *buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm
#define MESSAGE buffer, count, type, peer, tag, comm
CALL(Send, send, (SEND), (MESSAGE), sent(count, type, peer))
CALL(Ssend, ssend, (SEND), (MESSAGE), sent(count, type, peer))
CALL(Bsend, bsend, (SEND), (MESSAGE), sent(count, type, peer))
CALL(Rsend, rsend, (SEND), (MESSAGE), sent(count, type, peer))
CALL(Isend, isend, (SEND, MPI_Request *request), (MESSAGE, request), sent(count, type, peer))
CALL(Issend, issend, (SEND, MPI_Request *request), (MESSAGE, request), sent(count, type, peer))
CALL(Recv, recv, (RECEIVE, MPI_Status *status), (MESSAGE, status), sent(count, type, peer))
CALL(Irecv, irecv, (RECEIVE, MPI_Request *request), (MESSAGE, request), sent(count, type, peer))
CALL(Sendrecv, sendrecv,
     (const void *buffer, int count, MPI_Datatype type, int peer, int tag, void *in, int in_count,
      MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm, MPI_Status *status),
     (buffer, count, type, peer, tag, in, in_count, in_type, from, in_tag, comm, status), sent(count, type, peer))
CALL(Sendrecv_replace, sendrecv_replace,
     (void *buffer, int count, MPI_Datatype type, int peer, int tag, int from, int in_tag, MPI_Comm comm,
      MPI_Status *status),
     (buffer, count, type, peer, tag, from, in_tag, comm, status), sent(count, type, peer))
CALL(Probe, probe, (int peer, int tag, MPI_Comm comm, MPI_Status *status), (peer, tag, comm, status), 0)
CALL(Iprobe, iprobe, (int peer, int tag, MPI_Comm comm, int *flag, MPI_Status *status),
     (peer, tag, comm, flag, status), 0)

#define REQUESTS int count, MPI_Request *requests
CALL(Start, start, (MPI_Request *request), (request), 0)
CALL(Startall, startall, (REQUESTS), (count, requests), 0)
CALL(Wait, wait, (MPI_Request *request, MPI_Status *status), (request, status), 0)
CALL(Waitall, waitall, (REQUESTS, MPI_Status *status), (count, requests, status), 0)
CALL(Waitany, waitany, (REQUESTS, int *which, MPI_Status *status), (count, requests, which, status), 0)
CALL(Waitsome, waitsome, (REQUESTS, int *done, int *which, MPI_Status *status),
     (count, requests, done, which, status), 0)
CALL(Test, test, (MPI_Request *request, int *flag, MPI_Status *status), (request, flag, status), 0)
CALL(Testall, testall, (REQUESTS, int *flag, MPI_Status *status), (count, requests, flag, status), 0)
CALL(Testany, testany, (REQUESTS, int *which, int *flag, MPI_Status *status),
     (count, requests, which, flag, status), 0)
CALL(Testsome, testsome, (REQUESTS, int *done, int *which, MPI_Status *status),
     (count, requests, done, which, status), 0)

#define SPREAD void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm
#define COMBINE const void *buffer, void *in, int count, MPI_Datatype type, MPI_Op op
#define COMBINED buffer, in, count, type, op
#define OUT const void *buffer, int count, MPI_Datatype type
#define OUTS const void *buffer, const int *counts, const int *offsets, MPI_Datatype type
#define IN void *in, int in_count, MPI_Datatype in_type
#define INS void *in, const int *in_counts, const int *in_offsets, MPI_Datatype in_type
#define EVEN buffer, count, type, in, in_count, in_type
#define UNEVEN buffer, count, type, in, in_counts, in_offsets, in_type
CALL(Barrier, barrier, (MPI_Comm comm), (comm), 0)
CALL(Ibarrier, ibarrier, (MPI_Comm comm, MPI_Request *request), (comm, request), 0)
CALL(Bcast, bcast, (SPREAD), (buffer, count, type, root, comm), bytes(count, type))
CALL(Ibcast, ibcast, (SPREAD, MPI_Request *request), (buffer, count, type, root, comm, request), bytes(count, type))
CALL(Reduce, reduce, (COMBINE, int root, MPI_Comm comm), (COMBINED, root, comm), bytes(count, type))
CALL(Allreduce, allreduce, (COMBINE, MPI_Comm comm), (COMBINED, comm), bytes(count, type))
CALL(Iallreduce, iallreduce, (COMBINE, MPI_Comm comm, MPI_Request *request), (COMBINED, comm, request),
     bytes(count, type))
CALL(Scan, scan, (COMBINE, MPI_Comm comm), (COMBINED, comm), bytes(count, type))
CALL(Exscan, exscan, (COMBINE, MPI_Comm comm), (COMBINED, comm), bytes(count, type))
CALL(Reduce_scatter_block, reduce_scatter_block, (COMBINE, MPI_Comm comm), (COMBINED, comm),
     bytes(count, type) * peers(comm))
CALL(Reduce_scatter, reduce_scatter,
     (const void *buffer, void *in, const int *counts, MPI_Datatype type, MPI_Op op, MPI_Comm comm),
     (buffer, in, counts, type, op, comm), summed(counts, type, comm))
CALL(Gather, gather, (OUT, IN, int root, MPI_Comm comm), (EVEN, root, comm), given(buffer, count, type))
CALL(Gatherv, gatherv, (OUT, INS, int root, MPI_Comm comm), (UNEVEN, root, comm), given(buffer, count, type))
CALL(Allgather, allgather, (OUT, IN, MPI_Comm comm), (EVEN, comm), bytes(in_count, in_type))
CALL(Allgatherv, allgatherv, (OUT, INS, MPI_Comm comm), (UNEVEN, comm), given(buffer, count, type))
CALL(Scatter, scatter, (OUT, IN, int root, MPI_Comm comm), (EVEN, root, comm), given(in, in_count, in_type))
CALL(Scatterv, scatterv, (OUTS, IN, int root, MPI_Comm comm),
     (buffer, counts, offsets, type, in, in_count, in_type, root, comm), given(in, in_count, in_type))
CALL(Alltoall, alltoall, (OUT, IN, MPI_Comm comm), (EVEN, comm), bytes(in_count, in_type) * peers(comm))
CALL(Alltoallv, alltoallv, (OUTS, INS, MPI_Comm comm),
     (buffer, counts, offsets, type, in, in_counts, in_offsets, in_type, comm), summed(in_counts, in_type, comm))
CALL(Neighbor_alltoall, neighbor_alltoall, (OUT, IN, MPI_Comm comm), (EVEN, comm), 0)
CALL(Neighbor_alltoallv, neighbor_alltoallv, (OUTS, INS, MPI_Comm comm),
     (buffer, counts, offsets, type, in, in_counts, in_offsets, in_type, comm), 0)
CALL(Comm_dup, comm_dup, (MPI_Comm comm, MPI_Comm *made), (comm, made), 0)
CALL(Comm_split, comm_split, (MPI_Comm comm, int colour, int key, MPI_Comm *made), (comm, colour, key, made), 0)

#define TARGET int count, MPI_Datatype type, int peer, MPI_Aint offset, int in_count, MPI_Datatype in_type
#define TARGETED buffer, count, type, peer, offset, in_count, in_type
CALL(Put, put, (const void *buffer, TARGET, MPI_Win window), (TARGETED, window), sent(count, type, peer))
CALL(Get, get, (void *buffer, TARGET, MPI_Win window), (TARGETED, window), sent(count, type, peer))
CALL(Accumulate, accumulate, (const void *buffer, TARGET, MPI_Op op, MPI_Win window), (TARGETED, op, window),
     sent(count, type, peer))
CALL(Win_fence, win_fence, (int hints, MPI_Win window), (hints, window), 0)
CALL(Win_lock, win_lock, (int lock, int peer, int hints, MPI_Win window), (lock, peer, hints, window), 0)
CALL(Win_unlock, win_unlock, (int peer, MPI_Win window), (peer, window), 0)
CALL(Win_flush, win_flush, (int peer, MPI_Win window), (peer, window), 0)

#define ITEMS int count, MPI_Datatype type, MPI_Status *status
#define AT MPI_File file, MPI_Offset offset
CALL(File_read, file_read, (MPI_File file, void *buffer, ITEMS), (file, buffer, count, type, status),
     bytes(count, type))
CALL(File_read_all, file_read_all, (MPI_File file, void *buffer, ITEMS), (file, buffer, count, type, status),
     bytes(count, type))
CALL(File_read_at, file_read_at, (AT, void *buffer, ITEMS), (file, offset, buffer, count, type, status),
     bytes(count, type))
CALL(File_read_at_all, file_read_at_all, (AT, void *buffer, ITEMS), (file, offset, buffer, count, type, status),
     bytes(count, type))
CALL(File_write, file_write, (MPI_File file, const void *buffer, ITEMS), (file, buffer, count, type, status),
     bytes(count, type))
CALL(File_write_all, file_write_all, (MPI_File file, const void *buffer, ITEMS),
     (file, buffer, count, type, status), bytes(count, type))
CALL(File_write_at, file_write_at, (AT, const void *buffer, ITEMS), (file, offset, buffer, count, type, status),
     bytes(count, type))
CALL(File_write_at_all, file_write_at_all, (AT, const void *buffer, ITEMS),
     (file, offset, buffer, count, type, status), bytes(count, type))
