"""`perfstudy bundle`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from perfstudy.cli.options import RESULTS, Machines, Only, ResultsFolder, Settings, StudyName
from perfstudy.cli.text import as_options


def bundle(
    study: StudyName,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The bundle to write, a .tar.gz.")],
    machines: Machines = None,
    results: ResultsFolder = RESULTS,
    only: Only = None,
    settings: Settings = None,
    include: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Also pack such files, although they may be private."),
    ] = None,
) -> None:
    """Pack a study with its sources and results, for a colleague's `reproduce`."""
    from perfstudy.campaign.bundling import bundler_for
    from perfstudy.formatting import counted, size
    from perfstudy.results.transfer import ended
    from perfstudy.spec.request import Request

    bundler = bundler_for(Request(study, machines or (), results, settings or (), only or ()))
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
