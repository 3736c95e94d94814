"""`perfstudy run`."""

from typing import Annotated, Literal

import typer

from perfstudy.cli.options import RESULTS, Machines, Only, ResultsFolder, Settings, StudyName


def run(
    study: StudyName,
    snakemake_arguments: Annotated[list[str] | None, typer.Argument(metavar="[-- SNAKEMAKE_ARGS]")] = None,
    machines: Machines = None,
    results: ResultsFolder = RESULTS,
    only: Only = None,
    settings: Settings = None,
    until: Annotated[Literal["build"] | None, typer.Option(help="Stop after the builds.")] = None,
    rerun: Annotated[
        list[str] | None,
        typer.Option(metavar="STATUS", help="Also redo the runs of this status, stale ones, or all."),
    ] = None,
    refetch: Annotated[bool, typer.Option("--refetch", help="Ask git sources for newer commits.")] = False,
) -> None:
    """Do everything that is missing, then write the report."""
    from perfstudy.campaign import driver, progress
    from perfstudy.campaign.campaign import Campaign
    from perfstudy.plan.refetch import move_to_new_commits
    from perfstudy.spec.errors import InputError
    from perfstudy.spec.request import Request

    if snakemake_arguments and not snakemake_arguments[0].startswith("-"):
        raise InputError(
            f'run takes one study, and "{snakemake_arguments[0]}" is a second. Run each in turn.'
        )
    statuses = [word.lower() for words in rerun or () for word in words.split(",")]
    request = Request(
        study, machines or (), results, settings or (), only or (), statuses, until == "build", refetch
    )
    campaign = Campaign(request, display := progress.for_stdout())
    if refetch:
        for here in campaign.machines:
            move_to_new_commits(here.selected, here.store(), display.tell)
            here.plan.commits.save()
        campaign = Campaign(request, display)
    if snakemake_arguments:
        raise typer.Exit(driver.through_snakemake(campaign, snakemake_arguments))
    raise typer.Exit(driver.drive(campaign))
