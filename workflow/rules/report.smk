rule report:
    """Has no output, so it always runs. The report itself is written on success and on error alike."""
    input:
        list(steps.turns),
    localrule: True
    shell:
        "true"
