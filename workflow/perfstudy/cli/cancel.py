"""`perfstudy cancel`."""

import time

import typer

from perfstudy.cli.options import RESULTS, Machines, Only, ResultsFolder, Settings, StudyName

_LONGEST_WAIT = 90  # seconds for a driver to cancel its jobs and write the report


def cancel(
    study: StudyName,
    machines: Machines = None,
    results: ResultsFolder = RESULTS,
    only: Only = None,
    settings: Settings = None,
) -> None:
    """Stop this study's driver and cancel its jobs. Finished runs are kept."""
    from perfstudy.batch import control
    from perfstudy.batch.ledger import Ledger
    from perfstudy.campaign import exits, orphans
    from perfstudy.results.loading import machine_names, output_folder, ways_to
    from perfstudy.spec.errors import InputError
    from perfstudy.spec.request import Request
    from perfstudy.store import lock
    from perfstudy.store.stock_jobs import StockJobs

    if only:
        raise InputError(
            "cases share their jobs, so cancel cannot take --only. Cancel all, then run with --only."
        )
    request = Request(study, machines or (), results, settings or ())
    output, wanted = output_folder(request), machine_names(request.machines)
    ways, code = ways_to(request, output), exits.PASSED
    acted, alive = False, []
    for folder in sorted(output.parent.glob("store/*/")):
        if folder.name in ways or (wanted and folder.name not in wanted):
            continue
        ledger = Ledger(folder)
        acted |= bool(ledger.jobs(output.name))
        if lock.driven_study(folder) == output.name:
            print(f"Stopping the driver on {folder.name}, which cancels its jobs.", flush=True)
            lock.ask_to_stop(folder)
            acted, deadline = True, time.monotonic() + _LONGEST_WAIT
            while lock.driven_study(folder) == output.name and time.monotonic() < deadline:
                time.sleep(0.2)
        alive += [job.job_id or job.token for job in control.cancel(ledger, output.name, print)]
        owner, host = lock.last_driver(folder)
        if owner == output.name:
            StockJobs(folder).ask_to_stop()
        if owner == output.name and lock.in_use(folder):
            print("Stopping the steps that outlived their driver.", flush=True)
            acted = True
            alive += [] if orphans.stop(folder) else [f"steps on {host}, which only a cancel there can stop"]
    if ways:
        from perfstudy.campaign.ssh import visits

        code = visits.cancel(request, output.name, ways)
    if alive:
        print(f"Not cancelled: {', '.join(alive)}. Try again later.")
        raise typer.Exit(exits.NOT_PASSED)
    if acted or not ways:
        print(f"Nothing of {output.name} is running{' here' * bool(ways)}{' any more' * acted}.")
    raise typer.Exit(code)
