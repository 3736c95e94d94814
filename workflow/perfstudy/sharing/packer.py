"""Lays out a parcel as snapshots. Each is named by its content, so that none is ever changed in place."""

import hashlib
import os
import re
import time
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from perfstudy.inputs.git import SHORT
from perfstudy.inputs.resolved import Inputs
from perfstudy.plan.steps import Fetch
from perfstudy.sharing.survey import Survey
from perfstudy.spec import lookup, privacy
from perfstudy.spec.errors import InputError
from perfstudy.spec.parcel import INDEX, FileReference, Index, Kind, Role, Supply
from perfstudy.store import files, snapshots
from perfstudy.store.digests import Digests
from perfstudy.store.hashes import Listing, digest_of
from perfstudy.store.snapshots import File, Snapshot

DEFINITIONS = get_args(Kind)


@dataclass
class Parcel:
    """Paths are relative to its root."""

    snapshots: dict[str, Snapshot] = field(default_factory=dict)  # by the name of their folder
    contents: dict[str, Path | bytes] = field(default_factory=dict)  # of each file
    originals: dict[str, Path] = field(default_factory=dict)  # of its inputs and its folders of YAML files
    study: str = ""
    machines: dict[str, str] = field(default_factory=dict)  # what --machine takes there, by name
    fingerprint: str = ""


class Packer:
    def __init__(self, digests: Digests, kept_out: Container[Path] = ()) -> None:
        """The files in `kept_out` are left out of sources and inputs."""
        self.parcel, self.index = Parcel(), Index()
        self.machine_files: set[Path] = set()  # that were left out of sources and inputs
        self._digests, self._kept_out = digests, kept_out
        self._machines = set(lookup.available("machine").values())
        self._folders: dict[Path, int] = {}
        self._definitions: dict[Path, Kind] = {}
        self._sources: dict[str, str] = {}  # the hash of each, by its name
        self._commits: dict[str, str] = {}  # of the git sources

    def add(self, survey: Survey, stays: Container[FileReference]) -> dict[FileReference, str]:
        """Pack all that exists and does not stay. Return the snapshot of each input."""
        self._definitions.setdefault(survey.study.files[0], "study")
        self._place_of(survey.study.files[0])
        name, is_file = str(survey.machine.name), lookup.is_path(survey.reference)
        self.parcel.machines[name] = f"{name}.yaml" if is_file else survey.reference
        packed: dict[tuple[Role, Path], str] = {}
        holders = {}
        for reference, path in survey.located:
            if reference.role in DEFINITIONS:
                self._definitions.setdefault(path, reference.role)  # type: ignore[arg-type]
                is_chosen = reference.role == "machine" and reference.text == survey.reference
                if is_chosen and not reference.entry.where.file:  # this path would mean nothing there
                    reference = FileReference("machine", reference.entry, self.parcel.machines[name])
                self._link(reference, self._place_of(path))
            elif reference.role != "address" and reference not in stays and (path.is_file() or path.is_dir()):
                if (reference.role, path) not in packed:
                    packed[reference.role, path] = self._add_input(survey, reference.role, path)
                holders[reference] = packed[reference.role, path]
                self._link(reference, f"../{holders[reference]}/{path.name}")
        self.index.commits |= survey.resolver.commits
        self.index.texts |= survey.resolver.past_texts
        self.index.packages |= survey.study.finder.index.packages
        return holders

    def supply(
        self, fetch: Fetch, commit: str, tree: Path | None, complete: bool, for_others: bool = False
    ) -> None:
        """`for_others` leaves out machine files, and a clone's history, which may hold what is private."""
        source = fetch.source
        if self._sources.setdefault(source.name, fetch.digest) != fetch.digest:
            raise InputError(f"the {fetch.label} has two sources that are written alike. Rename one.")
        if source.is_from_git:
            self._commits[source.name] = commit[:SHORT]
        place = ""
        if tree:
            snapshot = snapshots.as_it_is(tree, self._digests, [".git"] if for_others else [])
            if for_others:
                snapshot.files = {
                    n: each for n, each in snapshot.files.items() if not self._is_kept_out(tree / n)
                }
            place = f"../{self._keep(fetch.slug, snapshot, tree)}"
        self.index.sources[source.name] = Supply(
            commit=commit, tree=place, is_complete=complete and bool(tree)
        )

    def sealed(self, settings: Iterable[str], for_others: bool = False) -> Parcel:
        """Add the YAML files and the index. `for_others` takes out what is private."""
        public = {self._place_of(path): _public(path, kind) for path, kind in self._definitions.items()}
        texts = (
            public if for_others else {self._place_of(path): path.read_bytes() for path in self._definitions}
        )
        self.parcel.fingerprint = self.index.fingerprint = digest_of(
            texts={name: _sha256(text) for name, text in public.items()},
            settings=privacy.public_settings(settings),
            commits=self._commits,
            index=self.index.model_dump(include={"paths", "commits", "packages"}),
            past_texts=self.index.texts,
        )
        texts[INDEX] = self.index.model_dump_json(indent=1, exclude_defaults=True).encode()
        now = time.time_ns()
        snapshot = Snapshot(files={name: File(_sha256(text), len(text), now) for name, text in texts.items()})
        folder = f"study-{snapshot.digest}"
        self.parcel.snapshots[folder] = snapshot
        self.parcel.contents |= {f"{folder}/{name}": text for name, text in texts.items()}
        for path in self._definitions:
            self.parcel.originals[f"{folder}/{self._place_of(path)}"] = path
        self.parcel.study = f"{folder}/{self._place_of(next(iter(self._definitions)))}"
        return self.parcel

    def _place_of(self, file: Path) -> str:
        """The folder keeps its name, which a file called study.yaml takes as its own."""
        number = self._folders.setdefault(file.parent, len(self._folders))
        return f"{number}/{file.parent.name or 'root'}/{file.name}"

    def _link(self, reference: FileReference, place: str) -> None:
        file = reference.entry.where.file
        if file or reference.role != "study":
            self.index.paths[reference.key(self._place_of(file).partition("/")[0] if file else "")] = place

    def _add_input(self, survey: Survey, role: Role, path: Path) -> str:
        def under(names: Iterable[str]) -> list[str]:
            return [f"{path.name}/{name}" for name in names if not self._is_kept_out(path / name)]

        snapshot = Snapshot()
        if role == "template":
            read = (each for each in survey.resolver.texts_read if each.is_relative_to(path.parent))
            names = [os.path.relpath(each, path.parent) for each in sorted(read)]
        elif path.is_file():
            names = [path.name]
        else:
            # A container's sandbox has no listing, as its links must not be followed.
            listing = _listing_of(survey.inputs, role, path) or snapshots.as_it_is(path, self._digests)
            names = under(listing.files)
            snapshot.links = {f"{path.name}/{name}": target for name, target in listing.links.items()}
            snapshot.folders = [path.name, *under(listing.folders)]
            snapshot.private_folders = [n for n in snapshot.folders if snapshots.is_private(path.parent / n)]
        for name in names:
            snapshot.files[name] = snapshots.file_at(path.parent / name, self._digests.of(path.parent / name))
        folder = self._keep(path.name, snapshot, path.parent)
        self.parcel.originals[f"{folder}/{path.name}"] = path
        return folder

    def _is_kept_out(self, file: Path) -> bool:
        if file in self._kept_out:
            return True
        if file.is_file() and (file in self._machines or privacy.describes_a_machine(file)):
            self.machine_files.add(file)
        return file in self.machine_files

    def _keep(self, title: str, snapshot: Snapshot, origin: Path) -> str:
        folder = f"{re.sub(r'[^A-Za-z0-9]+', '-', title)[:40].strip('-') or 'input'}-{snapshot.digest}"
        self.parcel.snapshots[folder] = snapshot
        self.parcel.contents |= {f"{folder}/{name}": origin / name for name in snapshot.files}
        return folder


def _listing_of(inputs: Inputs, role: Role, path: Path) -> Listing | None:
    if role == "container":
        return None
    holders = inputs.sources.values() if role == "source" else inputs.files.values()
    return next((each.listing for each in holders if each.listing and each.listing.root == path), None)


def prepare_root(root: Path) -> None:
    """Create a parcel's root. The ignore rules of a repository around it must not drop a source's files."""
    root.mkdir(parents=True, exist_ok=True)
    files.write(root / ".gitignore", "*\n")


def _public(path: Path, kind: Kind) -> bytes:
    return privacy.public_text(path.read_bytes().decode("utf-8-sig"), is_machine=kind == "machine").encode()


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
