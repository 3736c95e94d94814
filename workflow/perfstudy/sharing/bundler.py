"""Writes a bundle: the study, its sources and packages as they were resolved, and its results."""

import getpass
import re
import socket
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from perfstudy import __version__
from perfstudy.formatting import counted, listing, size
from perfstudy.inputs.resolved import Checkout, Copy
from perfstudy.plan import reuse
from perfstudy.plan.steps import Fetch
from perfstudy.results import transfer
from perfstudy.results.outcomes import Results
from perfstudy.sharing import bundle_file
from perfstudy.sharing.bundle_file import LARGE, LARGE_SOURCE, Bundle
from perfstudy.sharing.consent import refuse_doubtful
from perfstudy.sharing.packer import DEFINITIONS, Packer, Parcel
from perfstudy.sharing.prefetch import Prefetcher
from perfstudy.sharing.survey import Survey
from perfstudy.spec import lookup, privacy
from perfstudy.spec.errors import InputError, shown
from perfstudy.spec.machine import REQUIRED
from perfstudy.spec.parcel import INDEX
from perfstudy.store import archive, manifest
from perfstudy.store.archive import BUNDLE, Member
from perfstudy.store.digests import Digests
from perfstudy.store.layout import Attempt, Store
from perfstudy.store.manifest import Manifest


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
        self._root = results.folder.parent
        self.packed: list[str] = []  # a line for each source and input
        self._machines = [*zip(results.manifests, surveys, strict=True)]
        settings = {tuple(privacy.public_settings(survey.study.options)) for survey in surveys}
        if len(settings) > 1:
            names = listing(found.machine for found in results.manifests)
            raise InputError(f"{names} were last run with different --set. Choose one with --machine.")
        self.settings = [*settings.pop()]
        definitions = (
            path for survey in surveys for each, path in survey.located if each.role in DEFINITIONS
        )
        self._packer = Packer(digests, kept_out=set(definitions))
        self._large: dict[str, str] = {}
        self._outside: dict[str, str] = {}

    def write(self, file: Path, included: Sequence[str]) -> None:
        for found, survey in self._machines:
            self._add_inputs(found, survey)
            for fetch in survey.fetches:
                self._add_source(found, fetch)
            self._add_packages(found, survey)
        refuse_doubtful([*self._own_files()], included)
        parcel = self._packer.sealed(self.settings, for_others=True)
        manifests, members, amount = transfer.for_others(self.results, raw=False)
        # The study writes the steps' scripts again.
        members = {n: each for n, each in members.items() if n.count("/") > 3 or not n.endswith(".sh")}
        members[bundle_file.FILE] = self._described(parcel).model_dump_json(indent=1).encode()
        for name, content in parcel.contents.items():
            if name.partition("/")[0] not in self._large:
                members[f"{BUNDLE}/{name}"] = content
        archive.write(file, manifests, members, amount)
        self.packed = [*self._contents(parcel)]
        if left_out := self._packer.machine_files:
            self.notes.append(
                f"Machine files stay out of the sources: {listing(sorted(p.name for p in left_out), 8)}."
            )
        for folder, written in self._large.items():
            its_size = size(parcel.snapshots[folder].size)
            self.notes.append(f"{written} ({its_size}) is only listed, by checksum. Hand it over too.")
        if self._outside:
            self.notes.append(f"The study also uses {listing(self._outside, 8)}, which the bundle lacks.")
        self._warn_of_account(
            members | {f"the manifest of {m.machine}": manifest.as_text(m).encode() for m in manifests}
        )

    def _own_files(self) -> Iterator[tuple[Path, list[Path]]]:
        """Yield each source, input and template of the author's that travels, with its files."""
        parcel = self._packer.parcel
        for name, root in parcel.originals.items():
            folder = name.partition("/")[0]
            # What comes with perfstudy is public, wherever it is installed.
            if folder not in self._large and not root.is_relative_to(lookup.bundled() / "apps"):
                yield root, [root.parent / each for each in parcel.snapshots[folder].files]

    def _contents(self, parcel: Parcel) -> Iterator[str]:
        origins = {name.partition("/")[0]: shown(path) for name, path in parcel.originals.items()}
        for folder, snapshot in parcel.snapshots.items():
            if parcel.study.startswith(f"{folder}/"):
                names = [Path(name).name for name in snapshot.files if name != INDEX]
                yield f"the study: {listing(names, 20)}"
            elif folder not in self._large:
                title = origins.get(folder) or f"the fetched source of {folder.rpartition('-')[0]}"
                yield f"{title}: {counted(len(snapshot.files), 'file')}, {size(snapshot.size)}"

    def _described(self, parcel: Parcel) -> Bundle:
        return Bundle(
            format=bundle_file.FORMAT,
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
        for reference, _ in survey.located:
            if reference.role not in ("source", "file", "container"):
                continue
            if not (folder := holders.get(reference)):
                self._outside[reference.text] = ""
            elif reference.role != "source" and self._packer.parcel.snapshots[folder].size > LARGE:
                self._large[folder] = reference.text
        if found.imported:
            return
        # A parcel cannot hold the files and variables that only the study's bash names.
        for uses in survey.inputs.uses.values():
            paths = (*(each.root for each in uses.outside.programs), *uses.data)
            names = {*map(str, paths), *(f"${name}" for name in uses.outside.variables)}
            for name in sorted(names - self._outside.keys()):
                self._outside[name] = bundle_file.checksum_of(name, self._digests)

    def _add_source(self, found: Manifest, fetch: Fetch) -> None:
        source, made = fetch.source, stored_fetch(self._root, found, fetch)
        if not made or made.record.ending != "ok":
            return  # no result rests on it
        commit = source.origin.commit if isinstance(source.origin, Checkout) and source.version else ""
        commit, earlier = commit or made.record["commit"], self._packer.index.sources.get(source.name)
        if earlier and source.is_from_git and earlier.commit != commit:
            raise InputError(
                f"the machines have different commits in the {fetch.label}. "
                "Choose one with --machine, or run them all with --refetch."
            )
        prefetcher, tree, whole = Prefetcher(self._root, print, may_fetch=True), None, None
        if source.commands or not isinstance(source.origin, Copy):
            whole = reuse.usable(Store(self._root, found.machine), fetch)
            whole = whole or prefetcher.fetched(fetch, commit, complete=True)
            copy = whole or (prefetcher.fetch(fetch, commit, False) if source.address else None)
            tree = copy.folder / "source" if copy else None
        is_local = source.address.startswith(("/", "file:"))
        if tree and not is_local and _size_of(tree) > LARGE_SOURCE:
            tree = None
            self.notes.append(f"The {fetch.label} is large, so it will be repeated, at the same commit.")
        self._packer.supply(fetch, commit, tree, complete=bool(whole), for_others=True)

    def _add_packages(self, found: Manifest, survey: Survey) -> None:
        """An environment step's log is its list of packages."""
        store = Store(self._root, found.machine)
        for packages in survey.inputs.packages.values():
            made = store.standing("environments", packages.digest)
            if made and made.record.ending == "ok" and made.log.is_file():
                lines = made.log.read_text(errors="replace").splitlines()
                pins = [line for line in lines if len(line.split()) in (2, 3)]
                self._packer.index.packages.setdefault(packages.digest, pins)

    def _warn_of_account(self, members: Mapping[str, Member]) -> None:
        """It may be in a path, a comment or a log, which we must not edit."""
        accounts: set[str] = set()
        for scheduler in filter(None, (survey.machine.scheduler for _, survey in self._machines)):
            accounts.update(privacy.ACCOUNT_OPTION.findall(" ".join([scheduler.request, *scheduler.options])))
            if scheduler.account and scheduler.account != REQUIRED:
                accounts.add(scheduler.account)
        if not accounts:
            return
        sign = re.compile(rf"(?<![A-Za-z0-9.])({'|'.join(map(re.escape, accounts))})(?![A-Za-z0-9])".encode())
        if telling := [name for name, member in members.items() if sign.search(_start_of(member))]:
            self.notes.append(f"Warning: your account still shows in {listing(telling)}.")


def stored_fetch(results: Path, found: Manifest, fetch: Fetch) -> Attempt | None:
    """On another host the step has another hash, so its record names the source."""
    store = Store(results, found.machine)
    for digest in found.dependencies:
        made = store.standing("sources", digest)
        if made and (digest == fetch.digest or made.record["source"] == fetch.source.name):
            return made
    return None


def _start_of(member: Member) -> bytes:
    with archive.opened(member) as content:
        return content.read(LARGE)


def _size_of(tree: Path) -> int:
    return sum(path.lstat().st_size for path in tree.rglob("*") if ".git" not in path.relative_to(tree).parts)
