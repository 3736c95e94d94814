rule environment:
    """Install a conda environment, without root."""
    input:
        steps.needs("environment"),
    output:
        touch("environment/{machine}/{step}"),
    priority: steps.priority("environment")
    localrule: True
    params:
        command=steps.command("environment"),
    shell:
        "{params.command}"
