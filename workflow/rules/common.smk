# Functions that read the study's table of steps. It has a row for each marker, steps/{machine}/RULE/{step}.


def row_of(rule):
    return lambda wildcards: study.row(wildcards.machine, rule, wildcards.step)


def column_of(rule, name):
    return lambda wildcards: getattr(row_of(rule)(wildcards), name)


def resources_of(rule):
    def resource(name):
        return lambda wildcards: row_of(rule)(wildcards).resources.get(name)

    return {name: resource(name) for name in study.resources}


def marker_of(row):
    """Records say what is done, so the time of a finished step's marker must not count."""
    path = f"{FOLDER}/steps/{row.marker}"
    return ancient(path) if row.is_finished else path


def needs_of(rule):
    """The markers of the steps that a step needs, and if it is still to be checked, the plan."""

    def needs(wildcards):
        row = row_of(rule)(wildcards)
        markers = [marker_of(study.table[need]) for need in row.needs]
        return [*markers, str(study.plan)] if row.needs_check else markers

    return needs


def markers_of(*rules):
    return lambda _: [marker_of(row) for row in study.table.values() if row.rule in rules]


def plan_if_due(rule):
    """The plan is made anew in every campaign, and with it all that has it as an input."""
    return lambda _: [str(study.plan)] if rule in study.due else []
