# environment ─► check ─► fetch ─► configure ─► build ─► run (each repeat) ─► report ─► verdict
#                                                 └────► profile (each tool) ─┘
#
#   snakemake --profile profiles/local --config study=quickstart

import perfstudy
from perfstudy.campaign import wiring

if "wiring" in config:  # from `perfstudy run`, which has planned already
    study = config["wiring"]()
else:

    configfile: perfstudy.snakefile().parent / "config/config.yaml"

    study = wiring.load(workflow, config)  # this plans the study, and writes nothing


FOLDER = study.folder  # results/STUDY


include: "workflow/rules/common.smk"


rule verdict:
    """Fail unless every case passed, or did as the study expects."""
    input:
        f"{FOLDER}/report.html",
        plan_if_due("verdict"),
    output:
        touch(f"{FOLDER}/steps/passed"),
    log:
        f"{FOLDER}/steps/verdict.log",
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
