description: Darshan. Bytes and time of POSIX, stdio and MPI I/O
parameters:
  darshan_library: libdarshan.so # a full path, unless a module puts it on the library path
# The loader only complains about a library that it cannot preload.
probe: |
  complaint=$(LD_PRELOAD=$darshan_library env true 2>&1)
  if [[ $complaint ]]; then echo "$complaint" >&2; exit 1; fi
# Each process names its own log. In non-MPI mode the helpers of a wrapper script write one too.
wrap: |
  if ((ranks == 1)) || ! grep -qaE 'P?MPI_Init|mpi_init' "$(command -v "$program")"; then export DARSHAN_ENABLE_NONMPI=1; fi
  mkdir -p "$profile/$(date +%Y/%-m/%-d)" "$profile/$(date -d tomorrow +%Y/%-m/%-d)"
  env -u DARSHAN_DISABLE -u DARSHAN_LOGFILE DARSHAN_LOGPATH="$profile" DARSHAN_LOG_DIR_PATH="$profile" \
    LD_PRELOAD="$darshan_library${LD_PRELOAD:+:$LD_PRELOAD}"
reader: darshan
view: python -m darshan summary $(find $profile -name "*.darshan")
