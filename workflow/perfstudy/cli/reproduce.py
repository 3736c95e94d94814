"""`perfstudy reproduce`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from perfstudy.cli.options import RESULTS, Machines, ResultsFolder, Settings, Yes
from perfstudy.cli.text import as_options, confirmed

if TYPE_CHECKING:
    from perfstudy.campaign.reproducing import Opened
    from perfstudy.sharing.bundle_file import Bundle

_MOST_NAMED = 200  # files
_MOST_SHOWN = 40  # findings or numbers on the terminal; the file has all


def reproduce(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file that `bundle` wrote.")],
    machines: Machines = None,
    results: ResultsFolder = RESULTS,
    settings: Settings = None,
    yes: Yes = False,
) -> None:
    """Run a bundle's study afresh, and say which of its findings and numbers hold."""
    from perfstudy import exits, report
    from perfstudy.analysis.reproduction import is_reproduced, reproductions
    from perfstudy.campaign import progress, reproducing
    from perfstudy.campaign.run import run_everywhere
    from perfstudy.formatting import listing, printable
    from perfstudy.report.comparison_text import reproduce_lines
    from perfstudy.results.collect import collect
    from perfstudy.results.loading import stored
    from perfstudy.spec.errors import shown
    from perfstudy.store import files, manifest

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

    theirs = folder / f"{opened.name}.original" / opened.name
    earlier = collect(theirs, manifest.read_all(theirs))
    new = stored(request.study, (), folder, (), request.only, as_run=True)
    report.write(earlier)
    found, outside = [*reproductions(earlier, new)], [*_outside(opened.bundle, folder)]
    for most in (None, _MOST_SHOWN):
        text = printable("\n".join(line for each in found for line in reproduce_lines(each, outside, most)))
        print(text) if most else files.write(folder / "reproduction.txt", f"{text}\n")
    tested = {name for each in found for name in each.machines[0]}
    if others := [name for name in opened.bundle.machines if name not in tested]:
        print(f"The author's results on {listing(others)} were not tested.")
    print(f"\nAll of this: {shown(folder / 'reproduction.txt')}")
    print(f"The author's report: {shown(theirs / 'report.html')}")
    is_judged = all(run.acceptable or run.status in ("wrong", "unreadable") for run in new.runs)
    if is_judged and all(each.entries for each in new.manifests):  # the same command would redo nothing
        (folder / reproducing.UNFINISHED).unlink()
    raise typer.Exit(code if is_reproduced(found) else exits.NOT_PASSED)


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


def _outside(bundle: "Bundle", results: Path) -> Iterator[list[str]]:
    """Yield a row for each program, script or variable that is not the author's, or may not be."""
    from perfstudy.sharing.bundle_file import checksum_of
    from perfstudy.store import variables
    from perfstudy.store.digests import Digests

    for name, then in bundle.outside.items():
        now = checksum_of(name, Digests(results))
        if not then:
            yield [name, "not in the bundle", "cannot be compared"]
        elif name.startswith("$"):
            then = variables.public(name[1:], then)
            if not variables.can_be_compared(then, now):
                yield [name, "set, with its value hidden", "cannot be compared"]
            elif now != then:
                yield [name, then, now or "unset"]
        elif now != then:
            yield [name, f"sha256 {then[:12]}", f"sha256 {now[:12]}" if now else "missing"]
