description: PAPI's high-level API. Time and event counts for each region that the program marks
build:
  flags: -DUSE_PAPI
  env: {LDFLAGS: "$LDFLAGS -Wl,--no-as-needed -lpapi"} # links even when it comes before the objects
parameters:
  papi_events: perf::TASK-CLOCK,perf::PAGE-FAULTS # these need no hardware counters
# PAPI's programs exit 0 whatever happens, and papi_avail lists presets that do not work.
probe: |
  added=$(papi_command_line ${papi_events//,/ })
  if grep -A1 'Failed adding' <<< "$added"; then exit 1; fi
wrap: env PAPI_EVENTS="$papi_events" PAPI_OUTPUT_DIRECTORY="$profile"
# PAPI drops an event that it cannot count on this node, without a word.
process: |
  for file in "$profile"/papi_hl_output/rank_*.json; do
    for event in ${papi_events//,/ }; do
      if [[ -f $file ]] && ! grep -qiF "\"${event%=instant}\"" "$file"; then
        echo "PAPI could not count $event on this node" >&2
        exit 1
      fi
    done
  done
reader: papi
view: papi_hl_output_writer.py --source_dir $profile/papi_hl_output --type summary
conflicts:
  - module: darshan-runtime
    fix: unload
    why: Darshan intercepts MPI and I/O calls in every program, which disturbs other profilers
    source: https://github.com/olcf/olcf-user-docs/blob/master/data/index.rst
  - {module: darshan, fix: unload, why: this is the name of darshan-runtime at ALCF}
  - module: PAPI<7.1.0
    when: {cpu: [zen4, sapphirerapids, neoverse_v2]}
    severity: error
    why: PAPI has preset events for this CPU only from 7.1.0
    source: https://github.com/icl-utk-edu/papi/blob/master/RELEASENOTES.txt
  - module: PAPI<7.2.0
    when: {cpu: zen5}
    severity: error
    why: PAPI knows Zen 5 only from 7.2.0
    source: https://github.com/icl-utk-edu/papi/wiki/PAPI-Releases
  - module: PAPI<7.0.0
    when: {cpu: zen3}
    severity: error
    why: PAPI knows Zen 3 only from 7.0.0
    source: https://github.com/icl-utk-edu/papi/blob/master/ChangeLogP700.txt
  - module: PAPI<7.0.0
    when: {cpu: zen2}
    severity: warning
    why: PAPI has FLOP and cache presets for Zen 2 only from 7.0.0
    source: https://github.com/icl-utk-edu/papi/blob/master/ChangeLogP700.txt
  - when: {cpu_model: "*EPYC 7352*"}
    severity: warning
    why: PAPI_TOT_INS has been wrong at random on this CPU, for no known reason; repeat the run and compare
    source: https://github.com/icl-utk-edu/papi/issues/160
