"""`perfstudy run`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from perfstudy.cli.parameters import on_a_study

if TYPE_CHECKING:
    from perfstudy.spec.request import Request


@on_a_study
def run(
    request: "Request",
    snakemake_arguments: Annotated[list[str] | None, typer.Argument(metavar="[-- SNAKEMAKE_ARGS]")] = None,
    until: Annotated[Literal["build"] | None, typer.Option(help="Stop after the builds.")] = None,
    rerun: Annotated[
        list[str] | None,
        typer.Option(metavar="STATUS", help="Also redo the runs of this status, stale ones, or all."),
    ] = None,
    refetch: Annotated[bool, typer.Option("--refetch", help="Ask git sources for newer commits.")] = False,
) -> None:
    """Do everything that is missing, then write the report."""
    from perfstudy.campaign import progress
    from perfstudy.campaign.run import run_everywhere, run_with_flags
    from perfstudy.spec.errors import InputError

    if snakemake_arguments and not snakemake_arguments[0].startswith("-"):
        raise InputError(
            f'run takes one study, and "{snakemake_arguments[0]}" is a second. Run each in turn.'
        )
    statuses = [word.lower() for words in rerun or () for word in words.split(",")]
    request = replace(request, rerun=statuses, builds_only=until == "build", refetch=refetch)
    if snakemake_arguments:
        raise typer.Exit(run_with_flags(request, snakemake_arguments))
    raise typer.Exit(run_everywhere(request, progress.for_stdout()))
