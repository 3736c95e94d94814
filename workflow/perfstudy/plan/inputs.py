"""Finds and hashes a study's sources, input files and conda environments."""

import glob
import os
import re
import stat
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from perfstudy.plan import own_output, products
from perfstudy.plan.folders import BYTECODE, NEVER_READ, Lister, Listing
from perfstudy.plan.naming import Names
from perfstudy.plan.repository import SHORT, Repository, git_address, logins_from_the_shell
from perfstudy.plan.steps import Container, Environment, Fetch, Input, Outside, digest_of
from perfstudy.spec import document, lookup, parcel
from perfstudy.spec.application import Application
from perfstudy.spec.errors import InputError, shown
from perfstudy.spec.load import MachineStudy
from perfstudy.spec.parcel import Role, Supply
from perfstudy.spec.passwords import by_mask
from perfstudy.spec.shell import expanded, mentioned
from perfstudy.spec.tree import Text, listed
from perfstudy.store import pins
from perfstudy.store.digests import Digests
from perfstudy.store.layout import Attempt, Store
from perfstudy.store.packages import resolved
from perfstudy.store.paths import cache_folder

_CLOCK_SKEW_NS = 60 * 10**9  # between this host and a file server


class Inputs:
    def __init__(self, store: Store, study: Path, here: MachineStudy, digests: Digests) -> None:
        self.passwords = dict(here.passwords())
        self._store, self._digests, self._study = store, digests, study
        self._index = parcel.index_of(study)
        # The study's own files are left out of folders, so that editing a pattern reruns nothing.
        self._excluded = {store.folder.parents[1].resolve(), *here.files, *own_output.own_folders()}
        self._pins = pins.read(store.folder)
        self._sources: dict[tuple[object, ...], Fetch] = {}
        self._environments: dict[Path, Environment] = {}
        self._by_digest: dict[str, Environment] = {}  # two files may list the same packages
        self._files: dict[Path, Input] = {}
        self._containers: dict[str | Path, Container] = {}
        self.names = Names(store)
        self.listings: dict[tuple[Role, Path], Listing] = {}  # of the folders
        self.missing: dict[Path, InputError] = {}  # unreadable inputs: they stop a run, but not a plan

    def source(self, application: Application, options: Mapping[str, str], commit: str = "") -> Fetch | None:
        """With `commit`, it is the source as it was then."""
        written = application.source.written if application.source else {}
        if not written and not application.fetch:
            return None
        values = {key: expanded(text, options) for key, text in written.items()}
        self.passwords |= logins_from_the_shell(application, options)
        seen = {name: value for name, value in options.items() if name in mentioned(application.fetch)}
        key = (id(application), commit, *values.values(), *seen.values())
        if key not in self._sources:
            name = digest_of(
                application=application.name,
                source=values,
                commit=commit,
                commands=application.fetch,
                variables=seen,
            )
            supply = self._supply(name)
            if commit and supply:
                values = {
                    "git": git_address(written["git"], options) if "git" in written else "",
                    "ref": commit,
                }
            elif commit:
                repository = Repository.of(application, options, self.passwords)
                values = {"git": repository.address, "ref": commit, "inside": repository.inside}
            elif "git" in written:
                values["git"] = git_address(written["git"], options)
            source = self._fetch(application, written, values, seen)
            source = replace(source, name=name, supply=supply, passwords=self.passwords)
            if supply and source.ref:  # a local repository's address differs from one parcel to the next
                pinned = digest_of(source=name, commit=supply.commit[:SHORT])
                source = replace(source, digest=pinned, commit=supply.commit)
            self._sources[key] = source
        return self._sources[key]

    def _supply(self, name: str) -> Supply | None:
        supply = self._index.sources.get(name)
        if supply and supply.tree:
            return supply.model_copy(
                update={"tree": str((parcel.index_folder(self._study) / supply.tree).resolve())}
            )
        return supply

    def file(self, entry: Text, variables: Mapping[str, str]) -> Input:
        path = lookup.path_of("file", entry, expanded(entry, variables))
        if path not in self._files:
            _refuse_special(entry, path)
            try:
                self._files[path] = self._folder(path) if path.is_dir() else self.single_file(path)
            except OSError as error:
                self._files[path] = Input(
                    path, self._unreadable(entry, path, error), watch_arguments=(path, 1, 0, "")
                )
        return self._files[path]

    def single_file(self, path: Path) -> Input:
        if path not in self._files:
            status, digest = path.stat(), self._digests.of(path)
            watch = (path, int(path.is_file()), _since(status.st_ctime_ns), digest.removesuffix("x"))
            self._files[path] = Input(path, digest_of(files={"": digest}), "", status.st_mtime, 0, watch)
        return self._files[path]

    def _folder(self, path: Path) -> Input:
        listing = self.listings["file", path] = Lister(path, False, self._excluded, self._digests).listing()
        left_out = {*listing.left_out, *(each for each in self._excluded if each.is_relative_to(path))}
        patterns = [f"*/{name}" for name in (*NEVER_READ, BYTECODE)] + sorted(
            glob.escape(str(p)) for p in left_out
        )
        watch = (path, len(listing.files), _since(listing.changed_ns), "", *patterns)
        return Input(
            path, digest_of(files=listing.surface), _depths(listing), 0, listing.depths_edited, watch
        )

    def container(self, entry: Text, variables: Mapping[str, str]) -> Container:
        name = os.path.expandvars(text := expanded(entry, variables))
        key = name if re.match(r"[a-z-]+:(//|[^/]+:)", name) else lookup.path_of("container", entry, text)
        if key not in self._containers:
            if isinstance(key, str):
                digest = digest_of(image=key)
                pull = Fetch(
                    digest,
                    f"fetch of image {key.rpartition('/')[2]}",
                    (),
                    'ps_pull_image "$address"',
                    {"address": key},
                    passwords=self.passwords,
                )
                self._containers[key] = Container(digest, pull=pull)
            else:
                image = self._sandbox(key) if key.is_dir() else self.file(entry, variables)
                self._containers[key] = Container(image.surface, image)
        return self._containers[key]

    def _sandbox(self, root: Path) -> Input:
        """Its links are not followed, since they point into the container."""
        entries, changed_ns = {}, root.stat().st_ctime_ns
        for parent, folders, names in os.walk(root):
            for path in (Path(parent, name) for name in (*folders, *names)):
                status = path.lstat()
                is_file = stat.S_ISREG(status.st_mode) and os.access(path, os.R_OK, effective_ids=True)
                content = (
                    self._digests.of(path) if is_file else str(path.readlink()) if path.is_symlink() else ""
                )
                entries[str(path.relative_to(root))], changed_ns = (
                    content,
                    max(changed_ns, status.st_ctime_ns),
                )
        return Input(
            root,
            digest_of(files=entries),
            watch_arguments=(root, _since(changed_ns)),
            watch_function="ps_watch_tree",
        )

    def environment(self, reference: Text, variables: Mapping[str, str]) -> Environment:
        path = lookup.find("environment", Text.at(expanded(reference, variables), reference.where))
        if path not in self._environments:
            tree = document.read(path)
            self.passwords |= by_mask(document.addresses_in(path.read_text(encoding="utf-8-sig")))
            packages, channels = listed(tree.value("dependencies")), listed(tree.value("channels"))
            if not packages or not all(isinstance(entry, Text) for entry in (*packages, *channels)):
                raise InputError(
                    "dependencies must be a list of conda packages. Remove any pip section.", tree.where
                )
            sources = tuple(str(name) for name in channels if name != "nodefaults") or ("conda-forge",)
            digest = digest_of(packages=sorted(packages), channels=sources)
            pinned = tuple(self._index.packages.get(digest, ()))
            if pinned and pinned != tuple(resolved(cache_folder() / "envs" / digest)):
                digest = digest_of(environment=digest, pins=pinned)
            prefix = cache_folder() / "envs" / digest
            made = Environment(
                digest,
                f"creation of {path.stem}",
                (),
                tuple(packages),
                sources,
                prefix,
                pinned,
                passwords=self.passwords,
            )
            self._environments[path] = self._by_digest.setdefault(digest, made)
        return self._environments[path]

    def _fetch(
        self, application: Application, written: dict[str, Text], values: dict[str, str], seen: dict[str, str]
    ) -> Fetch:
        label = f"fetch of {application.name}"
        fetch = partial(Fetch, needs=(), commands=application.fetch, variables=seen)
        digest = partial(digest_of, commands=application.fetch, variables=seen)

        def named(plain: str, outside: Outside = Outside(), listed: set[str] | None = None) -> str:  # noqa: B008
            def is_faulty(attempt: Attempt) -> bool:
                """In the first release, make could take what lay in the source for a build's own product."""
                makes = re.search(r"\bg?make\b", f"{application.configure}\n{application.build}")
                return bool(makes and not application.fetch and products.was_built_in(attempt, listed))

            return self.names.choose("sources", plain, outside, is_faulty=is_faulty)

        if application.source and "path" in values:
            path = lookup.path_of("source", written["path"], values["path"])
            folder, listing, content = self._source_at(written["path"], path, application.source.exclude)
            self.listings["source", path] = listing
            outside = Outside(_depths(listing), listing.depths_edited)
            name = named(digest(content=content), outside, set(listing.files))
            return fetch(name, label, folder=folder, listing=listing, outside=outside)
        if "git" in values:
            address = values["git"]
            ref, inside = values.get("ref", "HEAD"), values.get("inside", "")
            if ref.startswith("-") or address.startswith("-"):
                raise InputError("a git address or ref cannot start with `-`. Fix it.", written["git"].where)
            first = digest(git=address, ref=ref, inside=inside)
            commit = self._pins[first] if first in self._pins else self._last_pin(first)
            pinned = named(digest_of(source=first, commit=commit) if commit else first)
            label += f" {ref[:SHORT] if re.fullmatch('[0-9a-f]{40}', ref) else ref}"
            return fetch(pinned, label, git=address, ref=ref, inside=inside, unpinned=first, commit=commit)
        url, sha256 = values.get("url", ""), values.get("sha256", "").lower()
        if url and not re.fullmatch(r"[0-9a-f]{64}", sha256):
            raise InputError("sha256 must be 64 hex digits, as `sha256sum` prints.", written["sha256"].where)
        address = url if not url or "://" in url else lookup.path_of("address", written["url"], url).as_uri()
        return fetch(named(digest(url=url, sha256=sha256)), label, url=address, sha256=sha256)

    def _source_at(self, entry: Text, path: Path, patterns: Sequence[str]) -> tuple[Path, Listing, str]:
        """Return the folder to copy from, what to copy, and the hash of its surface."""
        _refuse_special(entry, path)
        try:
            if path.is_dir():
                near_study = any(each.is_relative_to(path) for each in (Path.cwd(), *self._excluded))
                folder, listing = (
                    path,
                    Lister(path, True, self._excluded, self._digests, near_study, patterns).listing(),
                )
            else:
                file = {path.name: self._digests.of(path)}
                folder, listing = path.parent, Listing(files=file, surface=file)
            if not listing.surface:
                raise OSError(0, "it contains no files", path)
        except OSError as error:
            return path, Listing(), self._unreadable(entry, path, error)
        return folder, listing, digest_of(files=listing.surface)

    def _unreadable(self, entry: Text, path: Path, error: OSError) -> str:
        message = f"cannot read {shown(Path(error.filename))}: {error.strerror}. Check the path."
        self.missing.setdefault(path, InputError(message, entry.where))
        return "missing"

    def _last_pin(self, first: str) -> str:
        """Find the last commit that --refetch moved a source to, in a store that was imported or purged."""
        pinned = [
            attempt.record
            for digest in self._store.hashes("sources")
            if (attempt := self._store.standing("sources", digest))
            and digest == digest_of(source=first, commit=attempt.record["commit"])
        ]
        return max(pinned, key=lambda record: record.number("started") or 0)["commit"] if pinned else ""


def _refuse_special(entry: Text, path: Path) -> None:
    special = os.path.exists(path) and not path.is_dir() and not path.is_file()  # noqa: PTH110 - it never raises
    if special and path != Path(os.devnull):
        problem = f"{shown(path)} is a device, pipe or socket, whose content cannot be hashed."
        raise InputError(f"{problem} Make it a parameter instead.", entry.where)


def _depths(listing: Listing) -> str:
    return digest_of(files=listing.depths) if listing.depths else ""


def _since(changed_ns: int) -> str:
    """Return the time after which a change is an edit. A node's own copy may be younger than ours."""
    nanoseconds = max(changed_ns, time.time_ns() - _CLOCK_SKEW_NS)
    return f"{nanoseconds // 10**9}.{nanoseconds % 10**9:09}"
