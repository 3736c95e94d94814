description: CLOUDSC, ECMWF's cloud microphysics benchmark, in its three HIP variants
source: {git: https://github.com/ecmwf-ifs/dwarf-p-cloudsc.git, ref: $cloudsc_ref}
fetch: ./cloudsc-bundle create
options:
  cloudsc_ref: 140c8158e2c9887657b96f33b9c66239ef42ea89
  arch: arch/toolchains  # each machine names its folder; the build loads the modules in that folder's env.sh
  cloudsc_flags: --with-hip --with-serialbox

in_source: true
configure: ./cloudsc-bundle create  # downloads nothing now, but points the bundle at this copy
build: ./cloudsc-bundle build --arch "$arch" --build-dir=build $cloudsc_flags -j "$jobs"

parameters:
  variant: hip  # or hip-hoist, hip-k-caching
  ngptot: 262144  # columns
  nproma: 64  # columns in a block
prepare: |
  ln -s "$build/data" .
  dwarf=$build/build/bin/dwarf-cloudsc-$variant
  if [[ -e $dwarf-dp ]]; then dwarf+=-dp; fi  # its name since 2025
run: '"$dwarf" "$threads" "$ngptot" "$nproma"'

# A row of the timing table: threads, four sizes, thread number or -1 for the total, ":", ms, MFlop/s.
metrics:
  gflops:
    pattern: |
      (?x) ^ (?:\d+:)? \ *
      (?: 1 (?:\ +\d+){4} \ +0                          # one thread, as on a GPU: its row, the kernel alone
        | (?:\d+\ x\ +)? (?!1\ ) \d+ (?:\ +\d+){4} \ +-1  # several threads, each a share: the total
      ) \ *: \ +\d+ \ +(\d+) \b (?!.*TOTAL\ @)
    scale: 0.001
    unit: GFlop/s
    better: higher
  gflops_with_transfers:
    pattern: '-1 *: +\d+ +(\d+)(?: +\d+)? +(?:: )?TOTAL\s*$'
    scale: 0.001
    unit: GFlop/s
    better: higher
  # The last column of the validation table. A number without its exponent was cut off.
  max_error:
    pattern: '(?i)^(?:\d+:)? *[\w%]+ +\dD\d(?: +\S+){4} +(\S*(?:e[-+]\d\d+|nan|inf\w*))'
    count: 21
    pick: max
    unit: '%'
    better: lower

# The exit code ignores validation, and accepted runs carry its "!!!!" marks too, with errors up to 3e-12 %.
checks:
  - {metric: max_error, below: 1e-9}
