description: NVIDIA Nsight Systems. Kernels, copies, CUDA and MPI calls, and NVTX ranges
parameters:
  nsys_trace: cuda,nvtx,mpi
probe: nsys --version
# Left to itself, nsys takes whichever MPI library the system has, and then records no call.
wrap: |
  nsys_options=(--trace="$nsys_trace" --sample=none --cpuctxsw=none)
  if [[ $nsys_trace == *mpi* ]]; then
    case $(ldd "$(command -v "$1")" 2>&1) in
      *libopen-pal*) nsys_options+=(--mpi-impl=openmpi) ;;
      *) nsys_options+=(--mpi-impl=mpich) ;;
    esac
  fi
  nsys profile "${nsys_options[@]}" --output="$profile/nsys.$rank.nsys-rep"
process: |
  for report in "$profile"/*.nsys-rep; do
    nsys stats --quiet --format csv --output "${report%.nsys-rep}" \
      --report cuda_gpu_kern_sum,cuda_gpu_mem_time_sum,cuda_gpu_mem_size_sum,cuda_api_sum,mpi_event_sum,nvtx_sum \
      "$report"
    rm -f "${report%.nsys-rep}.sqlite"
  done
reader: nsys
view: nsys-ui $profile/nsys.0.nsys-rep
conflicts:
  - module: darshan-runtime
    fix: unload
    why: Darshan intercepts MPI and I/O calls in every program, which disturbs other profilers
    source: https://github.com/olcf/olcf-user-docs/blob/master/data/index.rst
  - {module: darshan, fix: unload, why: this is the name of darshan-runtime at ALCF}
