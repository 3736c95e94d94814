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
    from perfstudy.campaign import summary
    from perfstudy.results.loading import stored

    found = stored(study, machines or (), results, settings or (), only or ())
    summary.publish(found, found.runs, study)
    raise typer.Exit(summary.exit_code_so_far(found.runs))
