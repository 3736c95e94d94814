description: MPI latency and bandwidth between the first and the last rank, against message size
source: {path: ../../apps/ping-pong}
build: $CC $CFLAGS -O2 "$source/ping-pong.c" $LDFLAGS -o ping-pong
parameters:
  largest: 4194304 # bytes
run: '"$build/ping-pong" "$largest"'
metrics:
  latency: {pattern: '^ *(?P<bytes>\d+) +(?P<value>\S+)$', by: bytes, pick: first, unit: us, better: lower}
  bandwidth: {expr: bytes / latency, by: bytes, pick: max, unit: MB/s, better: higher}
checks:
  - contains: '^all messages arrived$' # the last line, so the table is whole
