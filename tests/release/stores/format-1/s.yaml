description: A small study with each kind of stored result
machines:
  name: desk
  node: {cpu: zen4}
  toolchains: {plain: {env: {CC: cc}}}
application:
  name: count
  source: {path: src}
  options: {opt: -O1}
  configure: echo "$opt" > flags
  build: $CC $CFLAGS $(cat flags) $source/count.c -o count $LDFLAGS
  parameters: {millions: 100}
  run: $build/count $millions
  metrics:
    counted: {pattern: 'counted: (\S+)', unit: million, better: higher}
  checks: [{metric: counted, below: 350}]
sweep: {millions: [200, 300, 400]}
baseline: {millions: 200}
references: [{when: {millions: 300}, metric: counted, value: 300, source: its argument}]
expect: [{when: {millions: 400}, status: wrong, why: it counts too far}]
tools:
  - tool:
      name: flat
      build: {flags: -pg -fno-inline}
      process: gprof --brief --flat-profile $program gmon.out > $profile/gprof.0.txt
      reader: gprof
