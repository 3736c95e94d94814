"""Runs a bundle's study afresh, in a results folder of its own.

RESULTS/STUDY-reproduced-TIME/      a results folder like any other, and in it:
    STUDY.bundle/                   the parcel
    STUDY.original/                 a results folder with the author's results
    unfinished                      the bundle's checksum, while any run is still to be tried
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from perfstudy import report
from perfstudy.analysis.reproduction import is_reproduced, reproductions
from perfstudy.batch.schedulers import SUBMITTERS
from perfstudy.formatting import listing, printable
from perfstudy.inputs.pins import CommitLists
from perfstudy.report.comparison_text import reproduce_lines
from perfstudy.results import transfer
from perfstudy.results.collect import collect
from perfstudy.results.loading import stored
from perfstudy.sharing import bundle_file
from perfstudy.sharing.bundle_file import Bundle
from perfstudy.sharing.survey import survey_of
from perfstudy.spec import lookup, parcel
from perfstudy.spec.errors import InputError, Where, shown
from perfstudy.spec.load import Study, is_this_host
from perfstudy.spec.machine import REQUIRED
from perfstudy.spec.request import Request
from perfstudy.spec.settings import Settings
from perfstudy.store import files, layout, manifest, merge, variables
from perfstudy.store.digests import Digests
from perfstudy.store.manifest import Manifest

UNFINISHED = "unfinished"
_MOST_SHOWN = 40  # findings or numbers on the terminal; the file has all


@dataclass(frozen=True)
class Opened:
    """A bundle that is unpacked into a scratch folder. Nothing of it has been run, nor even planned."""

    file: Path
    bundle: Bundle
    manifests: list[Manifest]
    scratch: Path
    request: Request  # of the study in the scratch folder

    @property
    def name(self) -> str:
        return self.manifests[0].study

    def definitions(self) -> list[Path]:
        """Return the bundle's YAML files that the chosen machines use, the study's first."""
        study = Study(self.request.study, self.request.settings)
        used = {file for machine in self.request.machines for file in study.on(machine).files}
        return [
            file for file in dict.fromkeys([*study.files, *sorted(used)]) if file.is_relative_to(self.scratch)
        ]

    def templates_and_packages(self) -> list[Path]:
        """Return its templates, with all that they include, and its files of conda packages."""
        study, found = Path(self.request.study), []
        for key, place in parcel.index_of(study).paths.items():
            role, path = key.split(" ")[1], (parcel.index_folder(study) / place).resolve()
            if role == "environment":
                found.append(path)
            elif role == "template":
                found += sorted(path.parent.rglob("*"))
        return [file for file in dict.fromkeys(found) if file.is_relative_to(self.scratch) and file.is_file()]

    def keep(self) -> tuple[Request, bool]:
        """Move it to where it stays. Return its request, and whether an earlier try is taken up again."""
        results, digests = self.request.results_folder, Digests(self.request.results_folder)
        checksum, unpacked = digests.of(self.file), f"{self.name}.bundle"
        marks = sorted(results.glob(f"{self.name}-reproduced-*/{UNFINISHED}"), reverse=True)
        tries = (mark.parent for mark in marks if mark.read_text() == checksum)
        earlier = next((folder for folder in tries if self.bundle.is_intact(folder / unpacked)), None)
        folder = earlier or results / f"{self.name}-reproduced-{datetime.now():%Y%m%d-%H%M%S}"
        if not earlier:
            folder.mkdir(parents=True)
            layout.create(folder)
            (self.scratch / "parcel").rename(folder / unpacked)
            merge.merge(folder / f"{self.name}.original", self.scratch, self.manifests, {})
            (folder / UNFINISHED).write_text(checksum)
        request = replace(self.request, study=shown(folder / unpacked / self.bundle.study), results=folder)
        self._link_large(request, folder / unpacked)
        return request, bool(earlier)

    def _link_large(self, request: Request, root: Path) -> None:
        digests = Digests(request.results_folder)
        lacking = self.bundle.link_large(root, self.file.absolute().parent, digests)
        digests.save()
        if not lacking:
            return
        for machine in request.machines:
            for _, path in survey_of(request, machine, digests, CommitLists(request.results_folder)).located:
                if path in lacking:
                    raise InputError(lacking[path], Where(self.file.absolute()))


@contextmanager
def opened(file: Path, machines: Sequence[str], results: Path, settings: Sequence[str]) -> Iterator[Opened]:
    request, where = Request("", machines, results, settings), Where(file.absolute())
    with transfer.staged(file, request.results_folder) as (scratch, manifests):
        bundle = bundle_file.read(scratch / "store", where)
        try:
            bundle.unpack(scratch / "store", scratch / "parcel")
        except (
            FileNotFoundError,
            FileExistsError,
            IsADirectoryError,
            NotADirectoryError,
            OverflowError,
            InputError,
        ):
            raise InputError("this bundle is damaged. Ask for it again.", where) from None
        path = str(scratch / "parcel" / bundle.study)
        chosen = [_reference(name, bundle) for name in machines] or _fitting(
            Study(path, bundle.settings), bundle
        )
        is_theirs = bool(set(chosen) & set(bundle.machines.values()))
        theirs = [text for text in bundle.settings if is_theirs or not Settings.parse([text]).machine]
        request = replace(
            request, study=path, machines=chosen, settings=[*theirs, *settings], only=bundle.only
        )
        study = Study(path, request.settings)
        if study.name != manifests[0].study:
            raise InputError(
                f"its results are of {manifests[0].study}, not of {study.name}. Keep the name.",
                where,
            )
        for machine in (study.on(reference).machine for reference in chosen):
            if machine.scheduler and machine.scheduler.account == REQUIRED:
                raise InputError(
                    f"{machine.name} needs your account, as a bundle holds none. "
                    "Pass --set scheduler.account=NAME, or give your own machine with --machine."
                )
        yield Opened(file, bundle, manifests, scratch, request)


def _reference(name: str, bundle: Bundle) -> str:
    """The user's own machine of a name comes first, since it has their account and their way there."""
    if lookup.is_path(name):
        return str(Path(name).expanduser().absolute())
    own = lookup.available("machine").get(name)
    return str(own) if own and not own.is_relative_to(lookup.bundled()) else bundle.machines.get(name, name)


def _fitting(study: Study, bundle: Bundle) -> list[str]:
    """Choose the machines whose hostname matches, else those whose scheduler is here, else `local`."""
    named, able = [], {}
    for name, reference in bundle.machines.items():
        machine = study.on(reference).machine
        submitter = machine.scheduler and SUBMITTERS.get(machine.scheduler.kind)
        if is_this_host(study.machine(reference)[1]):
            named.append(reference)
        if not machine.scheduler or (
            not machine.hostname and submitter and shutil.which(submitter.SUBMIT[0])
        ):
            able[name] = reference
    nearby = [reference for name, reference in able.items() if name not in bundle.remote]
    return named or nearby or [*able.values()][:1] or ["local"]


def conclude(opened: Opened, request: Request) -> bool:
    """Compare the new results with the author's, say what holds, and return whether all does."""
    folder = request.results_folder
    theirs = folder / f"{opened.name}.original" / opened.name
    earlier = collect(theirs, manifest.read_all(theirs))
    new = stored(Request(request.study, results=folder, only=request.only), as_run=True)
    report.write(earlier)
    found, outside = [*reproductions(earlier, new)], [*_outside(opened.bundle, folder)]

    def text(most: int | None) -> str:
        return printable("\n".join(line for each in found for line in reproduce_lines(each, outside, most)))

    files.write(folder / "reproduction.txt", f"{text(None)}\n")
    print(text(_MOST_SHOWN))
    tested = {name for each in found for name in each.machines[0]}
    if others := [name for name in opened.bundle.machines if name not in tested]:
        print(f"The author's results on {listing(others)} were not tested.")
    print(f"\nAll of this: {shown(folder / 'reproduction.txt')}")
    print(f"The author's report: {shown(theirs / 'report.html')}")
    is_judged = all(run.acceptable or run.status in ("wrong", "unreadable") for run in new.runs)
    if is_judged and all(each.entries for each in new.manifests):  # the same command would redo nothing
        (folder / UNFINISHED).unlink()
    return is_reproduced(found)


def _outside(bundle: Bundle, results: Path) -> Iterator[list[str]]:
    """Yield a row for each program, script or variable that is not the author's, or may not be."""
    for name, then in bundle.outside.items():
        now = bundle_file.checksum_of(name, Digests(results))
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
