description: Small programs with one planted flaw each, and one with none
source: {path: ../../apps/bottlenecks}
options:
  flaw: none # the name of a program in the source
build: $CC $CFLAGS -O3 -march=native -fopenmp "$source/$flaw.c" $LDFLAGS -o program
parameters:
  mended: false # true follows the diagnosis's advice
run: '"$build/program" "$mended"'
