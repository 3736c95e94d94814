description: A small study with each kind of result that this release adds
machines:
  name: desk
  node: {cpu: zen4}
  toolchains: {plain: {env: {CC: cc}}}
application:
  name: count
  source: {path: src}
  build: $CC $CFLAGS -O1 $source/count.c -o count $LDFLAGS
  parameters: {hundreds: 1}
  derived: {millions: 100 * hundreds}
  templates: {deck: deck.j2}
  run: $build/count < deck
  metrics:
    counted: {pattern: 'part (?P<part>\d): (?P<value>\d+)', by: part, pick: last, unit: million, better: higher}
    per_hundred: {expr: counted / hundreds}
  checks: [{metric: per_hundred, near: baseline, tolerance: 1%}]
sweep: {hundreds: [2, 3, 4]}
repeats: {min: 3, max: 6, until: 2%}
warmup: 1
baseline: {hundreds: 2}
tools:
  - tool:
      name: flat
      build: {flags: -pg -fno-inline}
      process: gprof --brief --flat-profile $program gmon.out > $profile/gprof.0.txt
      reader: gprof
