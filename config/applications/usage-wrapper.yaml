description: Starts a rank and notes its memory, CPU time and energy; the usage tool builds it with the study's toolchain
source: {path: ../../apps/usage}
# Without the toolchain's flags: an OpenMP runtime in the wrapper would pin the program to one core.
build: |
  mkdir -p "$prefix/bin"
  $CC -std=gnu99 -O2 "$source/usage.c" -ldl -o "$prefix/bin/perfstudy-usage"
