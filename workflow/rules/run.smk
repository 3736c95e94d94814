rule run:
    """Time one repeat of a case. It takes every core, so that nothing runs beside it."""
    input:
        steps.needs("run"),
    output:
        touch("run/{machine}/{step}"),
    priority: steps.priority("run")
    localrule: steps.runs_are_local
    threads: workflow.cores
    params:
        command=steps.command("run"),
        task=steps.task("run"),
    shell:
        "{params.command}"
