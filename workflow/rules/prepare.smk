rule environment:
    """Install a conda environment, without root."""
    input:
        needs_of("environment"),
    output:
        touch(f"{FOLDER}/steps/{{machine}}/environment/{{step}}"),
    log:
        f"{FOLDER}/steps/{{machine}}/environment/{{step}}.log",
    localrule: True
    params:
        row=row_of("environment"),
    run:
        study.run(params.row, threads, log[0])


rule check:
    """Load each module set and probe each tool. Then write every step's script, and the plan."""
    input:
        markers_of("environment"),
    output:
        str(study.plan),  # results/store/plan-HASH.json
    log:
        f"{FOLDER}/steps/check.log",
    localrule: True
    run:
        study.check(log[0])


rule fetch:
    """Copy, clone or download a source, on the host that has a network."""
    input:
        needs_of("fetch"),
    output:
        touch(f"{FOLDER}/steps/{{machine}}/fetch/{{step}}"),
    log:
        f"{FOLDER}/steps/{{machine}}/fetch/{{step}}.log",
    localrule: True
    params:
        row=row_of("fetch"),
    run:
        study.run(params.row, threads, log[0])
