"""`perfstudy export` and `perfstudy import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from perfstudy.cli.parameters import RESULTS, ResultsFolder, on_a_study

if TYPE_CHECKING:
    from perfstudy.spec.request import Request


@on_a_study
def export(
    request: "Request",
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The archive to write, a .tar.gz.")],
    raw: Annotated[bool, typer.Option("--raw", help="Add raw profiles and working folders.")] = False,
) -> None:
    """Pack a study's results into one file, for `import` on another machine."""
    from perfstudy.formatting import counted, size
    from perfstudy.results import transfer
    from perfstudy.results.loading import stored

    runs = transfer.export(stored(request), file, raw)
    print(f"Wrote {counted(runs, 'run')} to {file} ({size(file.stat().st_size)}).")


def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An archive that `export` wrote.")],
    machine: Annotated[
        str | None, typer.Option("--as", metavar="MACHINE", help="Give its machine another name.")
    ] = None,
    results: ResultsFolder = RESULTS,
) -> None:
    """Add exported results to those that are here, and write the report."""
    from perfstudy.formatting import counted
    from perfstudy.report import terminal
    from perfstudy.results import transfer
    from perfstudy.results.loading import stored
    from perfstudy.spec.fields import refuse_as_name
    from perfstudy.spec.request import Request

    if machine is not None:
        refuse_as_name(machine, "--as")
    study, added = transfer.import_(file, results.expanduser().resolve(), machine)
    print(f"Imported {counted(added, 'new run')} of {study}.")
    request = Request(study, results=results)
    found = stored(request)
    terminal.publish(found, found.runs, request.as_typed)
