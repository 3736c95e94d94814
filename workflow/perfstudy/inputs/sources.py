"""Works out where each source comes from, also at another commit of its repository."""

import os
import re
from dataclasses import replace
from pathlib import Path

from perfstudy.inputs import pins
from perfstudy.inputs.folders import Purpose
from perfstudy.inputs.named_paths import is_a_script
from perfstudy.inputs.past_tree import PastTree
from perfstudy.inputs.repository import Repository, git_address
from perfstudy.inputs.resolved import Checkout, Clone, Copy, Download, Input, Source
from perfstudy.inputs.user_files import Files
from perfstudy.inputs.wanted import Named, Revision, WantedSource
from perfstudy.spec.errors import InputError
from perfstudy.spec.finder import Finder
from perfstudy.spec.parcel import Supply
from perfstudy.spec.passwords import Passwords
from perfstudy.spec.shell import expanded
from perfstudy.spec.tree import Text
from perfstudy.store.hashes import digest_of
from perfstudy.store.layout import Store


class Sources:
    def __init__(self, finder: Finder, files: Files, store: Store, passwords: Passwords) -> None:
        """Only the commits of refs are read from the store."""
        self._finder, self._files, self._store, self._passwords = finder, files, store, passwords
        self._repositories: dict[WantedSource, Repository] = {}
        self._trees: dict[tuple[str, str], PastTree] = {}

    def repository(self, source: WantedSource) -> Repository:
        if source not in self._repositories:
            found = Repository.of(source.application, source.options, self._finder, self._passwords)
            self._repositories[source] = found
        return self._repositories[source]

    def past_tree(self, revision: Revision | None) -> PastTree | None:
        """There is none for a repository without a working tree here, as in a parcel."""
        if not revision or self._is_supplied(revision):
            return None
        repository = self.repository(revision.source)
        if not repository.is_local or not Path(repository.address, ".git").exists():
            return None
        key = (repository.address, revision.commit)
        return self._trees.setdefault(key, PastTree(Path(repository.address), revision.commit))

    def of(self, wanted: WantedSource) -> Source:
        application, revision, written = wanted.application, wanted.revision, wanted.written
        source = Source(application.name, wanted.name, None, application.fetch, wanted.variables)
        source = replace(source, supply=self._supply(wanted.name))
        if revision:
            return self._at_revision(source, wanted, revision) or self._as_it_is_now(wanted)
        if "path" in written:
            return replace(source, origin=self._copy(wanted))
        if "git" in written:
            ref = expanded(written.get("ref", "HEAD"), wanted.options)
            return replace(source, origin=self._clone(wanted, ref))
        if "url" in written:
            return replace(source, origin=self._download(wanted, written["url"], written["sha256"]))
        return source

    def file_at(self, revision: Revision, named: Named, file: Input) -> Input:
        """A file that the commit lacks stays as it is now. A script may read anything around it."""
        name = digest_of(file=named.text, commit=revision.commit)
        if supply := self._supply(name):
            origin = Checkout("", revision.commit, "")
            source = Source(file.path.name, name, origin, supply=supply)
            return replace(file, version=name, source=source)
        tree = self.past_tree(revision)
        if not tree or not file.listing or not tree.version(file.path):
            return file
        is_script = file.path.is_file() and is_a_script(file.path)
        part = file.path.parent if is_script else file.path
        ignored = {
            name: digest
            for name, digest in file.listing.files.items()
            if not file.listing.ignored.isdisjoint([file.path / name, *(file.path / name).parents])
        }
        version = digest_of(git=tree.version(part), name=file.path.name if is_script else "", ignored=ignored)
        if file.listing.followed:
            version = digest_of(version=version, commit=revision.commit, now=file.listing.digest)
        if not (tree.changed if is_script else tree.differs(file.listing)):
            return replace(file, version=version)
        origin = Checkout(str(tree.top), revision.commit, tree.inside(part), tuple(ignored), is_script)
        fetched = digest_of(version=version, tree=revision.commit) if is_script else version
        return replace(file, version=version, source=Source(file.path.name, name, origin, version=fetched))

    def _at_revision(self, source: Source, wanted: WantedSource, revision: Revision) -> Source | None:
        """Return None if the source does not lie in the revision's repository."""
        written = wanted.written
        if source.supply:
            is_cloned = "git" in written
            origin = self._clone(wanted, revision.commit) if is_cloned else Checkout("", revision.commit, "")
            return replace(source, origin=origin)
        tree = self.past_tree(revision)
        if "git" in written:
            address = git_address(written["git"], wanted.options, self._finder)
            # A need that names a ref of its own, such as a released version, keeps it.
            has_own_ref = "ref" in written and written["ref"] != revision.source.written.get("ref")
            if has_own_ref or self._is_supplied(revision):
                return None
            if address != self.repository(revision.source).address:
                return None
            return replace(source, origin=self._clone(wanted, revision.commit))
        if "path" not in written or not tree:
            return None
        path = self._path(wanted)
        if wanted.is_the_revisions_own:
            return replace(source, origin=Checkout(str(tree.top), revision.commit, tree.inside(path)))
        if not (version := tree.version(path)):
            return None
        # A need goes by its content, so that commits which leave it alone share its build.
        copy = self._copy(wanted)
        if copy.listing and copy.listing.followed:
            version = digest_of(version=version, commit=revision.commit)
        if copy.listing and not tree.differs(copy.listing):
            return replace(self._as_it_is_now(wanted), version=version)
        origin = Checkout(str(tree.top), revision.commit, tree.inside(path))
        return replace(source, origin=origin, version=version)

    def _as_it_is_now(self, wanted: WantedSource) -> Source:
        return self.of(WantedSource.of(wanted.application, wanted.options))

    def _path(self, wanted: WantedSource) -> Path:
        entry = wanted.written["path"]
        text = expanded(entry, wanted.options)
        if wanted.is_the_revisions_own:  # a parcel needs no copy of it as it is now
            return self._finder.path("address", entry, os.path.expandvars(text))
        return self._finder.path("source", entry, text)

    def _copy(self, wanted: WantedSource) -> Copy:
        application, path = wanted.application, self._path(wanted)
        purpose: Purpose = "built source" if application.configure or application.build else "source"
        patterns = application.source.exclude if application.source else []
        return Copy(path, self._files.source(path, purpose, patterns, wanted.where))

    def _clone(self, wanted: WantedSource, ref: str) -> Clone:
        entry = wanted.written["git"]
        address = git_address(entry, wanted.options, self._finder)
        if ref.startswith("-") or address.startswith("-"):
            raise InputError("a git address or ref cannot start with `-`. Fix it.", entry.where)
        unpinned = digest_of(
            git=address, ref=ref, commands=wanted.application.fetch, variables=wanted.variables
        )
        return Clone(address, ref, unpinned, pins.moved_to(self._store, unpinned))

    def _download(self, wanted: WantedSource, entry: Text, checksum: Text) -> Download:
        url, sha256 = expanded(entry, wanted.options), expanded(checksum, wanted.options).lower()
        if not re.fullmatch(r"[0-9a-f]{64}", sha256):
            raise InputError("sha256 must be 64 hex digits, as `sha256sum` prints.", checksum.where)
        address = url if "://" in url else self._finder.path("address", entry, url).as_uri()
        return Download(address, sha256, url)

    def _is_supplied(self, revision: Revision) -> bool:
        if not revision.source.written:
            return bool(self._finder.index.commits)
        own = WantedSource.of(revision.source.application, revision.source.options, revision)
        return own.name in self._finder.index.sources

    def _supply(self, name: str) -> Supply | None:
        supply = self._finder.index.sources.get(name)
        if supply and supply.tree:
            tree = (self._finder.index_folder / supply.tree).resolve()
            return supply.model_copy(update={"tree": str(tree)})
        return supply
