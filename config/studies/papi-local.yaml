# The twin of papi-snellius. The system's PAPI comes from: apt install libpapi-dev
description: Do the system's PAPI and conda-forge's really count on this machine, and if not, why?
application: papi-count
machines: [local]
sweep:
  toolchain: [system, gnu]
  event: [instructions, branches, cpu-time, page-faults]
rank_within: event

expect:
  - when: {event: [instructions, branches]}
    status: failed
    contains: the kernel offers no hardware counters
    why: most virtual machines hide the hardware counters
