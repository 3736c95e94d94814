"""`perfstudy cancel`."""

from functools import partial

import typer

from perfstudy.cli.options import RESULTS, Machines, Only, ResultsFolder, Settings, StudyName


def cancel(
    study: StudyName,
    machines: Machines = None,
    results: ResultsFolder = RESULTS,
    only: Only = None,
    settings: Settings = None,
) -> None:
    """Stop this study's driver and cancel its jobs. Finished runs are kept."""
    from perfstudy import exits
    from perfstudy.campaign import cancelling
    from perfstudy.spec.errors import InputError
    from perfstudy.spec.request import Request

    if only:
        raise InputError(
            "cases share their jobs, so cancel cannot take --only. Cancel all, then run with --only."
        )
    request = Request(study, machines or (), results, settings or ())
    outcome = cancelling.cancel(request, partial(print, flush=True))
    if outcome.alive:
        print(f"Not cancelled: {', '.join(outcome.alive)}. Try again later.")
        raise typer.Exit(exits.NOT_PASSED)
    if outcome.was_running:
        here = " here" if outcome.has_remote_machines else ""
        print(f"Nothing of {outcome.study} is running{here} any more.")
    elif not outcome.has_remote_machines:
        print(f"Nothing of {outcome.study} is running.")
    raise typer.Exit(outcome.remote_code)
