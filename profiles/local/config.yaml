# For a machine without a scheduler.
cores: all
keep-going: true # one failure never stops unrelated work
scheduler: greedy
drop-metadata: true # records say what is done
ignore-incomplete: true # and what a killed driver left undone
nolock: true # perfstudy has a lock of its own, which dies with its holder
