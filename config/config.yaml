# Defaults for plain `snakemake`. Change one with --config KEY=VALUE; see README.md in this folder.
study: quickstart
machine: # the study's machines that this host is
results: results
set: [] # as --set of perfstudy, such as ["ranks=[1,2]", "scheduler.account=abc123"]
only: [] # as --only
rerun: [] # as --rerun
