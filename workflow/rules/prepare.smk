rule environment:
    """Install a conda environment, without root."""
    input:
        study.input("environment"),
    output:
        touch(study.output("environment")),
    log:
        study.log("environment"),
    localrule: True
    params:
        job=study.job("environment"),
    run:
        params.job.run(threads, log[0])


rule check:
    """Load each module set and probe each tool. Then write every step's script, and the plan."""
    input:
        study.input("check"),
    output:
        study.plan,
    log:
        study.path("check.log"),
    localrule: True
    run:
        study.check(log[0])


rule fetch:
    """Copy, clone or download a source, on the host that has a network."""
    input:
        study.input("fetch"),
    output:
        touch(study.output("fetch")),
    log:
        study.log("fetch"),
    localrule: True
    params:
        job=study.job("fetch"),
    run:
        params.job.run(threads, log[0])
