rule configure:
    """Configure an application, once for each set of options."""
    input:
        needs_of("configure"),
    output:
        touch(f"{FOLDER}/steps/{{machine}}/configure/{{step}}"),
    log:
        f"{FOLDER}/steps/{{machine}}/configure/{{step}}.log",
    priority: column_of("configure", "priority")
    localrule: "configure" not in study.submitted
    threads: column_of("configure", "threads")
    resources:
        **resources_of("configure"),
    params:
        study=study,
        row=row_of("configure"),
    run:
        study.run(params.row, threads, log[0])


rule build:
    """Build an application, for plain runs or for a tool that needs its own build."""
    input:
        needs_of("build"),
    output:
        touch(f"{FOLDER}/steps/{{machine}}/build/{{step}}"),
    log:
        f"{FOLDER}/steps/{{machine}}/build/{{step}}.log",
    priority: column_of("build", "priority")
    localrule: "build" not in study.submitted
    threads: column_of("build", "threads")
    resources:
        **resources_of("build"),
    params:
        study=study,
        row=row_of("build"),
    run:
        study.run(params.row, threads, log[0])
