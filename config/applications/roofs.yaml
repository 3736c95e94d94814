description: The highest rate of double-precision arithmetic, and of a triad in main memory
source: {path: ../../apps/roofs}
build: $CC $CFLAGS -O3 -ffp-contract=fast -fopenmp "$source/roofs.c" $LDFLAGS -o roofs
env: {OMP_PROC_BIND: spread, OMP_PLACES: cores}
run: '"$build/roofs"'
metrics:
  peak_gflops: {pattern: '^arithmetic: (\S+)', unit: GFLOP/s, better: higher}
  peak_gbytes_per_s: {pattern: '^bandwidth: (\S+)', unit: GB/s, better: higher}
