# After https://github.com/easybuilders/easybuild-easyconfigs/pull/20081
# gompi-2023a has PAPI 7.0.1 and Score-P 8.1; gompi-2023b has PAPI 7.1.0 and Score-P 8.4.
description: Which PAPI, with the Score-P built on it, works on Zen 2 and on Zen 4?
machines: [snellius-rome, snellius-genoa]
sweep: {toolchain: [gompi-2023a, gompi-2023b]}
time_limit: 5m

experiments:
  - application: papi-count
    sweep: {event: [instructions, branches]}
    rank_within: event
    repeats: 20  # on some Zen 2 models counts go wrong at random: https://github.com/icl-utk-edu/papi/issues/160
    expect:
      - when: {cpu: zen4, toolchain: gompi-2023a}
        status: failed
        contains: does not know the event on this CPU
        why: PAPI has presets for Zen 4 from 7.1.0 on
  - application: heat
    sweep: {ranks: 4}
    tools: [scorep]
