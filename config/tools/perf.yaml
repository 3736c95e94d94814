description: Linux perf. Samples call stacks with a software clock, so it needs neither root nor counters
parameters:
  perf_frequency: 499 # samples a second; each costs 8 kB of disk
  perf_call_graph: dwarf # or fp, for a build with frame pointers

# Without --user-callchains an ordinary user is refused; without --no-bpf-event perf lingers for a second.
probe: >-
  perf record -q -B -N --no-bpf-event -e cpu-clock -F "$perf_frequency"
  --call-graph "$perf_call_graph" --user-callchains -o probe.data -- true
wrap: >-
  perf record -q -B -N --no-bpf-event -e cpu-clock -F "$perf_frequency"
  --call-graph "$perf_call_graph" --user-callchains -o "$profile/perf.$rank.data" --
process: |
  for data in "$profile"/perf.*.data; do
    perf script -i "$data" -F comm,tid,time,period,event,ip,sym,dso > "${data%.data}.stacks"
  done
reader: perf
view: perf report -i $profile/perf.0.data
conflicts:
  - module: darshan-runtime
    fix: unload
    why: Darshan intercepts MPI and I/O calls in every program, which disturbs other profilers
    source: https://github.com/olcf/olcf-user-docs/blob/master/data/index.rst
  - {module: darshan, fix: unload, why: this is the name of darshan-runtime at ALCF}
