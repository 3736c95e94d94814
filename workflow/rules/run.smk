rule run:
    """Time one repeat of a case."""
    input:
        study.input("run"),
    output:
        touch(study.output("run")),
    log:
        study.log("run"),
    priority: study.priority("run")
    localrule: study.localrule("run")
    threads: study.threads("run")
    resources:
        **study.resources("run"),
    params:
        job=study.job("run"),
    run:
        params.job.run(threads, log[0])


rule profile:
    """Run a case under a tool, and process what the tool collected."""
    input:
        study.input("profile"),
    output:
        touch(study.output("profile")),
    log:
        study.log("profile"),
    priority: study.priority("profile")
    localrule: study.localrule("profile")
    threads: study.threads("profile")
    resources:
        **study.resources("profile"),
    params:
        job=study.job("profile"),
    run:
        params.job.run(threads, log[0])
