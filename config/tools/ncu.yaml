description: NVIDIA Nsight Compute. Time, FLOPs, bytes, occupancy and a roofline point for each kernel
parameters:
  ncu_kernel: .* # a regular expression for the kernels' names
  ncu_skip: 0 # launches to leave out first
  ncu_launches: 50 # each is replayed several times
  ncu_options: "" # such as --set full
probe: ncu --version
# The clocks are left alone, so that times match the plain run's and a shared GPU is not disturbed.
wrap: |
  ncu_metrics=(
    gpu__time_duration.sum dram__bytes.sum launch__registers_per_thread
    smsp__sass_thread_inst_executed_op_{d,f,h}{add,mul,fma}_pred_on.sum
    dram__bytes.sum.peak_sustained sm__sass_thread_inst_executed_op_{d,f}fma_pred_on.sum.peak_sustained
    {dram,sm}__cycles_elapsed.avg.per_second
    {gpu__dram_throughput,sm__throughput}.avg.pct_of_peak_sustained_elapsed
    {sm__warps_active,sm__pipe_fp64_cycles_active}.avg.pct_of_peak_sustained_active
  )
  ncu --clock-control none --target-processes all --kernel-name "regex:$ncu_kernel" \
    --launch-skip "$ncu_skip" --launch-count "$ncu_launches" --metrics "$(IFS=,; echo "${ncu_metrics[*]}")" \
    $ncu_options --export "$profile/ncu.$rank.ncu-rep"
process: |
  for report in "$profile"/*.ncu-rep; do
    if [[ -f $report ]]; then
      LC_ALL=C ncu --import "$report" --csv --page raw --print-units base > "${report%.ncu-rep}.csv"
    fi
  done
reader: ncu
view: ncu-ui $profile/ncu.0.ncu-rep
conflicts:
  - module: darshan-runtime
    fix: unload
    why: Darshan intercepts MPI and I/O calls in every program, which disturbs other profilers
    source: https://github.com/olcf/olcf-user-docs/blob/master/data/index.rst
  - {module: darshan, fix: unload, why: this is the name of darshan-runtime at ALCF}
