"""`perfstudy bundle`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from perfstudy.cli.parameters import on_a_study
from perfstudy.cli.text import as_options

if TYPE_CHECKING:
    from perfstudy.spec.request import Request


@on_a_study
def bundle(
    request: "Request",
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The bundle to write, a .tar.gz.")],
    include: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Also pack such files, although they may be private."),
    ] = None,
) -> None:
    """Pack a study with its sources and results, for a colleague's `reproduce`."""
    from perfstudy.campaign.bundling import bundler_for
    from perfstudy.formatting import counted, size
    from perfstudy.results.transfer import ended

    bundler = bundler_for(request)
    bundler.write(file, include or ())
    runs = counted(len(ended(bundler.results)), "run")
    print(f"Wrote {bundler.results.study} and its {runs} to {file} ({size(file.stat().st_size)}).")
    for line in bundler.packed:
        print(f"  {line}")
    if bundler.settings:
        print(f"It is the study as it last ran, with {as_options(bundler.settings)}.")
    for note in dict.fromkeys(bundler.notes):
        print(note)
    print(f"A colleague runs it with: perfstudy reproduce {shlex.quote(file.name)}")
