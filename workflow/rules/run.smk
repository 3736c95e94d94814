rule run:
    """Time one repeat of a case."""
    input:
        needs_of("run"),
    output:
        touch(f"{FOLDER}/steps/{{machine}}/run/{{step}}"),
    log:
        f"{FOLDER}/steps/{{machine}}/run/{{step}}.log",
    priority: column_of("run", "priority")
    localrule: "run" not in study.submitted
    threads: column_of("run", "threads")
    resources:
        **resources_of("run"),
    params:
        study=study,
        row=row_of("run"),
    run:
        study.run(params.row, threads, log[0])


rule profile:
    """Run a case under a tool, and process what the tool collected."""
    input:
        needs_of("profile"),
    output:
        touch(f"{FOLDER}/steps/{{machine}}/profile/{{step}}"),
    log:
        f"{FOLDER}/steps/{{machine}}/profile/{{step}}.log",
    priority: column_of("profile", "priority")
    localrule: "profile" not in study.submitted
    threads: column_of("profile", "threads")
    resources:
        **resources_of("profile"),
    params:
        study=study,
        row=row_of("profile"),
    run:
        study.run(params.row, threads, log[0])
