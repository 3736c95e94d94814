description: The 2-D heat equation in C and MPI, checked against its exact solution
source: {path: ../../apps/heat}

options:
  opt: -O2
  png: false # true writes heat.png with the toolchain's libpng
build: |
  image=()
  if [[ $png == true ]]; then image=(-DUSE_PNG "$source/image.c" -lpng); fi
  $CC $CFLAGS $opt "$source/main.c" "$source/field.c" $LDFLAGS ${image[@]+"${image[@]}"} -lm -o heat

parameters:
  size: 1000
  steps: 400
run: '"$build/heat" "$size" "$steps"'

metrics:
  solve_time: {pattern: '^solve time: (\S+) s', unit: s, better: lower}
  rate: {pattern: '^rate: (\S+) Mcell/s', unit: Mcell/s, better: higher}
  error: {pattern: '^error: (\S+)', better: lower}
checks:
  - {metric: error, below: 0.01} # a solver that does nothing scores 1
