"""Writes a bundle: the study, its sources and packages as they were resolved, and its results."""

import getpass
import socket
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from perfstudy import __version__
from perfstudy.formatting import listing, size
from perfstudy.parcels import bundle
from perfstudy.parcels.bundle import LARGE, LARGE_SOURCE, Bundle
from perfstudy.parcels.packing import DEFINITIONS, Packer, Parcel
from perfstudy.parcels.prefetch import Prefetcher
from perfstudy.parcels.privacy import Scrubber
from perfstudy.parcels.survey import Survey
from perfstudy.plan import products
from perfstudy.plan.steps import Environment, Fetch
from perfstudy.results import transfer
from perfstudy.results.outcomes import Results
from perfstudy.spec import lookup
from perfstudy.spec.errors import InputError
from perfstudy.store import archive, manifest
from perfstudy.store.archive import BUNDLE
from perfstudy.store.digests import Digests
from perfstudy.store.layout import Attempt, Store
from perfstudy.store.manifest import Manifest

Members = dict[str, Path | bytes]


class Bundler:
    """`surveys` has one for each manifest. `notes` grows by what the author should know."""

    def __init__(
        self,
        results: Results,
        surveys: Sequence[Survey],
        only: Sequence[str],
        digests: Digests,
        notes: list[str],
    ) -> None:
        self.results, self.notes, self._only, self._digests = results, notes, only, digests
        self._root, self._scrubber = results.folder.parent, Scrubber()
        self._machines = [*zip(results.manifests, surveys, strict=True)]
        settings = {tuple(self._scrubber.settings(survey.study.options)) for survey in surveys}
        if len(settings) > 1:
            names = listing(found.machine for found in results.manifests)
            raise InputError(f"{names} were last run with different --set. Choose one with --machine.")
        self.settings = [*settings.pop()]
        # A source such as `path: .` may hold machine files, with accounts in them.
        definitions = (path for survey in surveys for each, path in survey.noted if each.role in DEFINITIONS)
        self._packer = Packer(digests, kept_out={*definitions, *lookup.available("machine").values()})
        self._large: dict[str, str] = {}
        self._outside: dict[str, str] = {}

    def write(self, file: Path) -> None:
        for found, survey in self._machines:
            self._add_inputs(found, survey)
            for source in survey.sources:
                self._add_source(found, source)
            self._add_packages(found, survey)
        parcel = self._packer.sealed(self.settings, self._scrubber.definition)
        manifests, members = self._scrubbed_results(parcel)
        members[bundle.FILE] = self._described(parcel).model_dump_json(indent=1).encode()
        for name, content in parcel.contents.items():
            members |= {} if name.partition("/")[0] in self._large else {f"{BUNDLE}/{name}": content}
        archive.write(file, manifests, members)
        for folder, written in self._large.items():
            amount = size(parcel.snapshots[folder].size)
            self.notes.append(f"{written} ({amount}) is only listed, by checksum. Hand it over too.")
        if self._outside:
            self.notes.append(f"The study also uses {listing(self._outside, 8)}, which the bundle lacks.")
        self._warn_of_account(
            members | {f"the manifest of {m.machine}": manifest.as_text(m).encode() for m in manifests}
        )

    def _described(self, parcel: Parcel) -> Bundle:
        return Bundle(
            format=bundle.FORMAT,
            version=__version__,
            author=f"{getpass.getuser()} on {socket.gethostname()}",
            made=f"{datetime.now(UTC):%Y-%m-%d}",
            study=parcel.study,
            machines=parcel.machines,
            remote=[found.machine for found in self.results.manifests if found.imported],
            settings=self.settings,
            only=[*self._only],
            snapshots=parcel.snapshots,
            large=self._large,
            outside=self._outside,
        )

    def _add_inputs(self, found: Manifest, survey: Survey) -> None:
        holders = self._packer.add(survey, survey.of_the_machine() if found.imported else ())
        for reference in (each for each, _ in survey.noted if each.role in ("source", "file", "container")):
            if reference not in holders:
                self._outside[reference.text] = ""
            elif (
                reference.role != "source" and self._packer.parcel.snapshots[holders[reference]].size > LARGE
            ):
                self._large[holders[reference]] = reference.text
        # What bash names by itself, no parcel can move.
        named = {path for _, path in survey.noted}
        for step in () if found.imported else survey.steps:
            names = [str(file.path) for file in step.outside.watched if file.path not in named]
            for name in {*names, *(f"${name}" for name, _ in step.outside.variables)} - self._outside.keys():
                self._outside[name] = bundle.checksum_of(name, self._digests)

    def _add_source(self, found: Manifest, source: Fetch) -> None:
        made = fetch_of(self._root, found, source)
        if not made or made.record.ending != "ok":
            return  # no result rests on it
        commit, earlier = made.record["commit"], self._packer.index.sources.get(source.name)
        if earlier and source.ref and earlier.commit != commit:
            raise InputError(
                f"the machines have different commits in the {source.label}. "
                "Choose one with --machine, or run them all with --refetch."
            )
        prefetcher, tree, whole = Prefetcher(self._root, print, may_fetch=True), None, None
        if source.commands or not source.folder:
            whole = products.usable(Store(self._root, found.machine), source)
            whole = whole or prefetcher.fetched(source, commit, complete=True)
            copy = whole or (prefetcher.fetch(source, commit, False) if source.git or source.url else None)
            tree = copy.folder / "source" if copy else None
        is_local = (source.git or source.url).startswith(("/", "file:"))
        if tree and not is_local and _size_of(tree) > LARGE_SOURCE:
            tree = None
            self.notes.append(f"The {source.label} is large, so it will be repeated, at the same commit.")
        # A clone's history can hold what was never meant to be shared.
        self._packer.supply(source, commit, tree, complete=bool(whole), left_out=[".git"])

    def _add_packages(self, found: Manifest, survey: Survey) -> None:
        """An environment step's log is its list of packages."""
        store = Store(self._root, found.machine)
        for step in (step for step in survey.steps if isinstance(step, Environment)):
            made = store.standing(step.kind, step.digest)
            if made and made.record.ending == "ok" and made.log.is_file():
                lines = made.log.read_text(errors="replace").splitlines()
                pins = [line for line in lines if len(line.split()) in (2, 3)]
                self._packer.index.packages.setdefault(step.digest, pins)

    def _scrubbed_results(self, parcel: Parcel) -> tuple[list[Manifest], Members]:
        """Leave out the scripts, which hold paths and shell variables. The study writes them again."""
        scrubber, runs = self._scrubber, transfer.ended(self.results)
        for run in runs:
            above = Path(run.outcome.attempt.record["folder"] if run.outcome.attempt else "").parents
            # The results folder, and the `ssh.folder` around it.
            scrubber.folders.update(
                str(each) for each in above[3 : 5 if run.manifest.sent else 4] if each.name
            )
        manifests, paths = transfer.contents_of(self.results, runs, raw=False)
        members: Members = {}
        for name, path in paths.items():
            is_the_programs = name.count("/") > 3  # its size is on record, so it must stay as it is
            if is_the_programs or path.stat().st_size > LARGE:
                members[name] = path
            elif path.suffix != ".sh":
                members[name] = scrubber.output(path.read_bytes())
        public = {
            "study_file": Path(parcel.study).name,
            "study_text": _bytes_of(parcel.contents[parcel.study]).decode("utf-8-sig"),
            "machine_file": "",
            "settings": self.settings,
            "sent": None,
        }
        texts = (manifest.as_text(each.model_copy(update=public)).encode() for each in manifests)
        return [Manifest.model_validate_json(scrubber.output(text)) for text in texts], members

    def _warn_of_account(self, members: Mapping[str, Path | bytes]) -> None:
        """It may be in a path, a comment or a log, which we must not edit."""
        schedulers = (survey.machine.scheduler for _, survey in self._machines)
        self._scrubber.accounts.update(each.account for each in schedulers if each and each.account)
        telling = [
            name
            for name, content in members.items()
            if self._scrubber.accounts
            and (isinstance(content, bytes) or content.stat().st_size <= LARGE)
            and self._scrubber.shows_account(_bytes_of(content))
        ]
        if telling:
            self.notes.append(f"Warning: your account still shows in {listing(telling)}.")


def fetch_of(results: Path, found: Manifest, source: Fetch) -> Attempt | None:
    """On another host the step has another hash, so its record names the source."""
    store = Store(results, found.machine)
    for digest in found.dependencies:
        made = store.standing("sources", digest)
        if made and (digest == source.digest or made.record["source"] == source.name):
            return made
    return None


def _bytes_of(content: Path | bytes) -> bytes:
    return content if isinstance(content, bytes) else content.read_bytes()


def _size_of(tree: Path) -> int:
    return sum(path.lstat().st_size for path in tree.rglob("*") if ".git" not in path.relative_to(tree).parts)
