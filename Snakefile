# fetch ─► configure ─► build ─► run (each repeat) ─► report
# environment ─┘          └────► profile (each tool) ─┘
#
#   snakemake --profile profiles/local --config study=quickstart

from pathlib import Path

from perfstudy.campaign import graph


configfile: Path(workflow.basedir, "config/config.yaml")


# Only the steps that the store lacks. Their outputs are markers in a folder that is new each time.
steps = graph.load(config)


workdir: steps.workdir


include: "workflow/rules/environment.smk"
include: "workflow/rules/fetch.smk"
include: "workflow/rules/build.smk"
include: "workflow/rules/run.smk"
include: "workflow/rules/profile.smk"
include: "workflow/rules/report.smk"


workflow.default_target = "report"


# Takes the lock, checks the module sets, and writes each step's script. A dry run skips it.
onstart:
    steps.start(workflow)


# Both write the report and set the exit code.
onsuccess:
    steps.finish()


onerror:
    steps.finish()
