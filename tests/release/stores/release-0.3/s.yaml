description: A small study with each kind of result that this release adds
machines:
  name: desk
  node: {cpu: zen4}
  toolchains: {plain: {env: {CC: cc}}}
application:
  name: count
  source: {path: src}
  build: $CC $CFLAGS -g -O1 $source/count.c -o count $LDFLAGS
  parameters: {hundreds: 1}
  run: $build/count $hundreds
  metrics:
    total: {pattern: 'part 2: (\d+)', unit: million, better: higher, threshold: 5%}
    counted: {pattern: 'part (?P<part>\d): (?P<value>\d+)', by: part, unit: million}
  checks: {contains: part 2}
sweep: {hundreds: [1, 2, 3, 4]}
repeats: 3
baseline: {hundreds: 1}
predict: {hundreds: [8]}
tools:
  - tool:
      name: sampled
      wrap: perf record -q -B -N --no-bpf-event -e cpu-clock -F 499 -g --user-callchains -o $profile/perf.0.data --
      process: |
        cd $profile
        perf script -i perf.0.data -F comm,tid,time,period,event,ip,sym,dso > perf.0.stacks
        perf script -i perf.0.data -F period,event,ip,sym,symoff,dso --no-inline --no-demangle > perf.0.addresses
        rm perf.0.data
      reader: perf
