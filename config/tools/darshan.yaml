description: Darshan. Bytes and time of POSIX, stdio and MPI I/O
parameters:
  darshan_library: libdarshan.so # a full path, unless a module puts it on the library path
# The loader only complains about a library that it cannot preload.
probe: |
  complaint=$(LD_PRELOAD=$darshan_library env true 2>&1)
  if [[ $complaint ]]; then echo "$complaint" >&2; exit 1; fi
wrap: |
  if ((ranks == 1)); then export DARSHAN_ENABLE_NONMPI=1; fi
  env -u DARSHAN_DISABLE DARSHAN_LOGFILE="$profile/io.darshan" LD_PRELOAD="$darshan_library${LD_PRELOAD:+:$LD_PRELOAD}"
reader: darshan
view: python -m darshan summary $profile/io.darshan
