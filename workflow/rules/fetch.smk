rule fetch:
    """Copy, clone or download a source, where there is a network."""
    input:
        steps.needs("fetch"),
    output:
        touch("fetch/{machine}/{step}"),
    priority: steps.priority("fetch")
    localrule: True
    params:
        command=steps.command("fetch"),
    shell:
        "{params.command}"
