description: The HPC Challenge benchmarks, as Debian's package hpcc installs them. They need its Open MPI
parameters:
  order: 2000 # of HPL's matrix; the other benchmarks size themselves by it
  block: 80
derived:
  # The squarest grid of the ranks that has at most 8 rows.
  rows: >-
    8 if ranks >= 64 and ranks % 8 == 0 else 4 if ranks >= 16 and ranks % 4 == 0
    else 3 if ranks >= 9 and ranks % 3 == 0 else 2 if ranks >= 4 and ranks % 2 == 0 else 1
  columns: ranks // rows
templates: {hpccinf.txt: ../../apps/hpcc/hpccinf.txt.j2}
run: hpcc
metrics:
  hpl: {file: hpccoutf.txt, pattern: '^HPL_Tflops=(\S+)', scale: 1000, unit: GFLOP/s, better: higher}
  triad: {file: hpccoutf.txt, pattern: '^StarSTREAM_Triad=(\S+)', unit: GB/s}
  stream: {expr: triad * ranks, unit: GB/s, better: higher}
  random_access: {file: hpccoutf.txt, pattern: '^MPIRandomAccess_GUPs=(\S+)', unit: GUP/s, better: higher}
  fft: {file: hpccoutf.txt, pattern: '^MPIFFT_Gflops=(\S+)', unit: GFLOP/s, better: higher}
  success: {file: hpccoutf.txt, pattern: '^Success=(\d)'}
  # With a deck that it cannot read, hpcc goes on with values of its own.
  solved: {file: hpccoutf.txt, pattern: '^HPL_N=(\d+)'}
  grid_rows: {file: hpccoutf.txt, pattern: '^HPL_nprow=(\d+)'}
  deviation: {expr: abs(solved - order) + abs(grid_rows - rows)}
checks:
  - {metric: success, above: 0}
  - {metric: deviation, below: 1}
