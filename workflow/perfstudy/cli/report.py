"""`perfstudy report`."""

import typer

from perfstudy.cli.options import RESULTS, Machines, Only, ResultsFolder, Settings, StudyName


def report(
    study: StudyName,
    machines: Machines = None,
    results: ResultsFolder = RESULTS,
    only: Only = None,
    settings: Settings = None,
) -> None:
    """Judge and report what is stored. It works while a campaign runs, too."""
    from perfstudy.analysis.success import passed_so_far
    from perfstudy.campaign import exits
    from perfstudy.report import terminal
    from perfstudy.results.loading import stored

    found = stored(study, machines or (), results, settings or (), only or ())
    terminal.publish(found, found.runs, study)
    raise typer.Exit(exits.PASSED if passed_so_far(found.runs) else exits.NOT_PASSED)
