"""`perfstudy run`."""

from typing import Annotated, Literal, get_args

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
        list[str] | None, typer.Option(metavar="STATUS", help="Also redo the runs of this status, or all.")
    ] = None,
    refetch: Annotated[bool, typer.Option("--refetch", help="Ask git sources for newer commits.")] = False,
) -> None:
    """Do everything that is missing, then write the report."""
    from perfstudy.campaign import launch, progress
    from perfstudy.campaign.driver import Campaign
    from perfstudy.plan import refetch as git_sources
    from perfstudy.spec.errors import InputError, Where, suggestion
    from perfstudy.spec.judging import Status
    from perfstudy.spec.request import Request

    statuses, known = (
        [word.lower() for words in rerun or () for word in words.split(",")],
        [*get_args(Status), "all"],
    )
    for status in statuses:
        if status not in known:
            raise InputError(
                f'"{status}" is not a status. {suggestion(status, known)}', Where(option="--rerun")
            )
    if snakemake_arguments and not snakemake_arguments[0].startswith("-"):
        raise InputError(
            f'run takes one study, and "{snakemake_arguments[0]}" is a second. Run each in turn.'
        )
    request = Request(study, machines or (), results, settings or (), only or (), until == "build", statuses)
    display = progress.for_stdout()
    campaign = Campaign(request, display)
    if refetch:
        for part in campaign.parts:
            git_sources.refetch(part, display.tell)
        campaign = Campaign(request, display)
    raise typer.Exit(launch.drive(campaign, snakemake_arguments or ()))
