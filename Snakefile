# environment ─► check ─► fetch ─► configure ─► build ─► run (each repeat) ─► report ─► verdict
#                                                 └────► profile (each tool) ─┘
#
#   snakemake --profile profiles/local --config study=quickstart

import perfstudy
from perfstudy.campaign import wiring

if not wiring.handed_over:  # `perfstudy run` brings its own settings

    configfile: perfstudy.snakefile().parent / "config/config.yaml"


# This plans the study, and writes nothing.
study = wiring.load(workflow, config)


rule verdict:
    """Fail unless every case passed, or did as the study expects."""
    input:
        f"{study.folder}/report.html",
        study.input("verdict"),
    output:
        touch(study.passed),
    log:
        study.path("verdict.log"),
    localrule: True
    run:
        study.verdict(log[0])


include: "workflow/rules/prepare.smk"
include: "workflow/rules/build.smk"
include: "workflow/rules/run.smk"
include: "workflow/rules/report.smk"


onstart:
    study.take_signals()


onsuccess:
    study.end(succeeded=True)


onerror:
    study.end(succeeded=False)
