"""`perfstudy cancel`."""

from functools import partial
from typing import TYPE_CHECKING

import typer

from perfstudy.cli.parameters import on_a_study

if TYPE_CHECKING:
    from perfstudy.spec.request import Request


@on_a_study
def cancel(request: "Request") -> None:
    """Stop this study's driver and cancel its jobs. Finished runs are kept."""
    from perfstudy import exits
    from perfstudy.campaign import cancelling
    from perfstudy.spec.errors import InputError

    if request.only:
        raise InputError(
            "cases share their jobs, so cancel cannot take --only. Cancel all, then run with --only."
        )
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
