description: Whether PAPI really counts, tested on work whose count is known
source: {path: ../../apps/papi-count}
build: $CC $CFLAGS -O2 "$source/papi-count.c" -o papi-count $LDFLAGS -lpapi

parameters: {event: instructions}  # or branches; cpu-time and page-faults need no hardware counter
run: '"$build/papi-count" "$event"'

metrics:
  miscount: {pattern: 'Off by (\S+) %', unit: '%', better: lower}
  read_time: {pattern: 'One read takes (\S+) ns', unit: ns, better: lower}
checks:
  - {metric: miscount, below: 5}
