"""`perfstudy reproduce`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from perfstudy.cli.parameters import RESULTS, Machines, ResultsFolder, Settings, Yes
from perfstudy.cli.text import as_options, confirmed

if TYPE_CHECKING:
    from perfstudy.campaign.reproducing import Opened

_MOST_NAMED = 200  # files


def reproduce(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file that `bundle` wrote.")],
    machines: Machines = None,
    results: ResultsFolder = RESULTS,
    settings: Settings = None,
    yes: Yes = False,
) -> None:
    """Run a bundle's study afresh, and say which of its findings and numbers hold."""
    from perfstudy import exits
    from perfstudy.campaign import progress, reproducing
    from perfstudy.campaign.run import run_everywhere
    from perfstudy.formatting import printable
    from perfstudy.spec.errors import shown

    with reproducing.opened(file, machines or (), results, settings or ()) as opened:
        print(printable("\n".join(_introduction(opened))), flush=True)
        if not (yes or confirmed("Run it?")):
            print("Nothing was run.")
            raise typer.Exit(exits.NOT_PASSED)
        request, is_resumed = opened.keep()
    folder = request.results_folder
    print(f"{'Going on with the unfinished try' if is_resumed else 'Running it afresh'} in {shown(folder)}.")
    code = run_everywhere(request, progress.for_stdout())
    if code not in (exits.PASSED, exits.NOT_PASSED):
        raise typer.Exit(code)
    raise typer.Exit(code if reproducing.conclude(opened, request) else exits.NOT_PASSED)


def _introduction(opened: "Opened") -> Iterator[str]:
    """Show whole files, since any value can end up in a command. Those that we ship ourselves are named."""
    from perfstudy import __version__
    from perfstudy.formatting import counted, listing
    from perfstudy.spec import lookup, privacy

    bundle, ours = opened.bundle, []
    readable = [*opened.definitions(), *opened.templates_and_packages()]
    for file in readable:
        twins = (lookup.bundled() / top / file.parent.name / file.name for top in ("config", ""))
        if any(twin.is_file() and twin.read_bytes() == file.read_bytes() for twin in twins):
            ours.append(file.stem)
        else:
            yield f"---- {file.parent.name}/{file.name}"
            yield "\n".join(file.read_text("utf-8-sig", "replace").splitlines()) + "\n"
    further = [
        name
        for folder, snapshot in bundle.held.items()
        if not bundle.study.startswith(f"{folder}/")
        for name in (*snapshot.files, *snapshot.links)
        if opened.scratch / "parcel" / folder / name not in readable
    ]
    if further:
        yield f"---- {counted(len(further), 'further file')}, which it may build or run"
        yield f"{listing(further, _MOST_NAMED)}\n"
    if used := [*bundle.large.values(), *bundle.outside]:
        yield f"It also uses {listing(used, _MOST_NAMED)}, which must be here."
    yield f"{opened.name} says that it was bundled by {bundle.author}, on {bundle.made}. Nothing proves that."
    if bundle.version != __version__:
        yield f"It is from perfstudy {bundle.version}, and this is {__version__}."
    if ours:
        yield f"It uses {listing(ours, 20)} as this perfstudy has them."
    if opened.request.settings:
        yield f"It runs with {as_options(privacy.public_settings(opened.request.settings))}."
    machines = listing(Path(machine).name.removesuffix(".yaml") for machine in opened.request.machines)
    yield f"Its bash, and all that this starts, will run as you, on {machines}."
