from perfstudy.plan.allocation import BUILD_CORES


rule configure:
    """Run an application's configure block, once for each set of options."""
    input:
        steps.needs("configure"),
    output:
        touch("configure/{machine}/{step}"),
    priority: steps.priority("configure")
    localrule: steps.builds_are_local
    params:
        command=steps.command("configure"),
        task=steps.task("configure"),
    shell:
        "{params.command}"


rule build:
    """Build an application, for plain runs or for a tool that needs a build of its own."""
    input:
        steps.needs("build"),
    output:
        touch("build/{machine}/{step}"),
    priority: steps.priority("build")
    localrule: steps.builds_are_local
    threads: BUILD_CORES
    params:
        command=steps.command("build"),
        task=steps.task("build"),
    shell:
        "{params.command}"
