rule profile:
    """Run a case under a tool, and process what the tool collected."""
    input:
        steps.needs("profile"),
    output:
        touch("profile/{machine}/{step}"),
    priority: steps.priority("profile")
    localrule: steps.runs_are_local
    threads: workflow.cores
    params:
        command=steps.command("profile"),
        task=steps.task("profile"),
    shell:
        "{params.command}"
