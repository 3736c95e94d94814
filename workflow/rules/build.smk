rule configure:
    """Configure an application, once for each set of options."""
    input:
        study.input("configure"),
    output:
        touch(study.output("configure")),
    log:
        study.log("configure"),
    priority: study.priority("configure")
    localrule: study.localrule("configure")
    threads: study.threads("configure")
    resources:
        **study.resources("configure"),
    params:
        job=study.job("configure"),
    run:
        params.job.run(threads, log[0])


rule build:
    """Build an application, for plain runs or for a tool that needs its own build."""
    input:
        study.input("build"),
    output:
        touch(study.output("build")),
    log:
        study.log("build"),
    priority: study.priority("build")
    localrule: study.localrule("build")
    threads: study.threads("build")
    resources:
        **study.resources("build"),
    params:
        job=study.job("build"),
    run:
        params.job.run(threads, log[0])
