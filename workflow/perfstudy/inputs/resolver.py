"""Answers what a study's cases ask of the world. Whatever it has found stays so for the whole command."""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from perfstudy.inputs.conda import packages_in
from perfstudy.inputs.git import SHORT
from perfstudy.inputs.named_paths import SCRIPT_SUFFIXES, is_a_script, is_the_sites, scripts_beside
from perfstudy.inputs.past_tree import PastTree
from perfstudy.inputs.pins import CommitLists
from perfstudy.inputs.programs import BashReader
from perfstudy.inputs.repository import logins_from_the_shell
from perfstudy.inputs.resolved import Input, Inputs, Pull, Source, Uses, image_digest
from perfstudy.inputs.sources import Sources
from perfstudy.inputs.templates import Deck, Templates
from perfstudy.inputs.user_files import Files
from perfstudy.inputs.wanted import Named, Revision, Wanted, WantedBash, WantedDeck, WantedSource
from perfstudy.spec import document
from perfstudy.spec.application import Application
from perfstudy.spec.errors import NOWHERE, InputError, shown
from perfstudy.spec.finder import Finder
from perfstudy.spec.load import MachineStudy
from perfstudy.spec.passwords import by_mask
from perfstudy.spec.ranges import Commits
from perfstudy.spec.tree import Text
from perfstudy.store import written
from perfstudy.store.conditions import FILE
from perfstudy.store.digests import Digests
from perfstudy.store.hashes import Outside, digest_of
from perfstudy.store.layout import Store
from perfstudy.store.record import Record


class Resolver:
    """For one study on one machine."""

    def __init__(
        self, here: MachineStudy, finder: Finder, store: Store, digests: Digests, commits: CommitLists
    ) -> None:
        self.here, self.store, self.digests = here, store, digests
        self._finder, self._commits = finder, commits
        self._found = Inputs(passwords=dict(here.passwords()))
        # The study's own files are left out of folders, so that editing a pattern reruns nothing.
        excluded = {store.folder.parents[1].resolve(), *here.files, *written.own_folders()}
        self._files = Files(digests, excluded, self._found.missing)
        self.sources = Sources(finder, self._files, store, self._found.passwords)
        self._templates: dict[Named, tuple[Path, Templates]] = {}
        self._which = cache(lambda name, path: shutil.which(name, path=path))
        self._scripts_beside = cache(scripts_beside)
        # A parcel holds these in place of the repository.
        self.commits: dict[str, dict[str, str]] = {}
        self.past_texts: dict[str, str] = {}
        self.texts_read: set[Path] = set()  # the templates, with all that they include, and the conda files

    def commits_of(self, application: Application, commits: Commits) -> dict[str, str]:
        """Return the commits of a sweep, each with its subject."""
        name = digest_of(application=application.name, commits=commits, last=commits.last)
        if supplied := self._finder.index.commits.get(name):
            self.commits[name] = supplied
        else:
            repository = self.sources.repository(WantedSource.of(application, application.variables))
            self.commits[name] = self._commits.of(repository, commits)
        return self.commits[name]

    def resolve(self, wanted: Iterable[Wanted]) -> Inputs:
        """Bash and decks come after the files that they see."""
        found = replace(self._found, uses={}, decks={})
        revisions = set()
        for each in wanted:
            if isinstance(each, WantedBash):
                revisions.add(each.revision)
                found.uses[each] = self._uses(each)
            elif isinstance(each, WantedDeck):
                found.decks[each] = self._deck(each)
            elif isinstance(each, Named):
                self._add(each)
            elif each not in found.sources:
                found.passwords.update(logins_from_the_shell(each.application, each.options))
                found.sources[each] = self.sources.of(each)
        for revision in revisions:
            self._refuse_repointed([*self._finder.as_written, *self.texts_read], revision)
        return found

    def differs_from(self, tree: PastTree, inputs: Inputs) -> bool:
        """Whether a commit had anything otherwise that these inputs of the working tree hold."""
        images = (each.path for each in inputs.images.values() if isinstance(each, Input))
        paths = [*self.texts_read, *images, *(path for uses in inputs.uses.values() for path in uses.data)]
        paths += [path for deck in inputs.decks.values() for path in deck.files]
        clones = (each for each in inputs.sources.values() if each.address == str(tree.top))
        declared = (each.path for each in inputs.files.values() if tree.version(each.path))
        if any(path.is_file() and is_a_script(path) for path in declared):  # it may import any other
            paths += [path for path in tree.changed if path.suffix in SCRIPT_SUFFIXES]
        return bool(
            inputs.missing
            or any(clones)
            or tree.repointed([*self._finder.as_written, *paths])
            or any(map(tree.differs, inputs.listings))
            or any(tree.differs_at(path.resolve()) for path in paths)
        )

    def refuse_todays_files(self, runs: Iterable[tuple[Revision, Record]]) -> None:
        """Only its steps can tell that a commit has loaded a library of the working tree, for example."""
        used = ((revision, path) for revision, record in runs for path in record.by_path(FILE))
        fix = "Name it or its folder under `files`, and have `env` or the command find it there."
        for revision, path in dict.fromkeys(used):
            if path.is_file():
                self._refuse_unmovable([path], revision, fix)

    def _add(self, named: Named) -> None:
        found = self._found
        if named.role == "environment" and named not in found.packages:
            file = self._finder.file("environment", Text.at(named.text, named.where))
            content = self._text(file.parent, named, file.name) or b""
            tree = document.of_content(content, file)
            found.passwords.update(by_mask(document.addresses_in(content.decode("utf-8-sig"))))
            found.packages[named] = packages_in(tree, file, self._finder.index.packages)
        elif named.role == "container" and named not in found.images:
            found.images[named] = self._image(named)
        elif named.role == "file" and named not in found.files:
            now = self._files.input(self._finder.path("file", named.entry, named.text), named.where)
            found.files[named] = self.sources.file_at(named.revision, named, now) if named.revision else now

    def _image(self, named: Named) -> Input | Source:
        address = os.path.expandvars(named.text)
        if re.match(r"[a-z-]+:(//|[^/]+:)", address):
            return Source(f"image {address.rpartition('/')[2]}", "", Pull(address))
        path = self._finder.path("container", named.entry, named.text)
        self._refuse_unmovable([path], named.revision, "Keep the image outside the repository.")
        return self._files.sandbox(path) if path.is_dir() else self._files.input(path, named.where)

    def _text(self, folder: Path, named: Named, name: str) -> bytes | None:
        """Read a template or conda file. One that the case's commit lacks stays as it is now."""
        path = folder / name
        if path.is_file():
            self.texts_read.add(path)
        if named.revision:
            key = digest_of(named=named.text, name=name, commit=named.revision.commit)
            tree, supplied = self.sources.past_tree(named.revision), self._finder.index.texts.get(key)
            if supplied is not None:
                self.past_texts[key] = supplied
                return supplied.encode()
            past = tree.content(path.resolve()) if tree and tree.differs_at(path.resolve()) else None
            if past is not None:
                self.past_texts[key] = past.decode("utf-8-sig")
                return past
        return path.read_bytes() if path.is_file() else None

    def _deck(self, wanted: WantedDeck) -> Deck:
        named = wanted.template
        if named not in self._templates:
            file = self._finder.path("template", named.entry, named.text)
            self._templates[named] = file, Templates(file.parent, partial(self._text, file.parent, named))
        file, templates = self._templates[named]
        paths = {name: f"/store/{name}-0/{name.rpartition('_')[2]}" for name in wanted.made}
        paths |= {name: str(self._found.files[each].path) for name, each in wanted.files.items()}
        return templates.deck(file, named.where, wanted.variables, paths)

    def _uses(self, bash: WantedBash) -> Uses:
        reader, declared, images = self._read(bash)

        def holder_of(path: Path) -> Input | None:
            if ".." in path.parts:
                path = path.resolve()
            return next((each for each in declared.values() if path.is_relative_to(each.path)), None)

        programs = [self._files.input(path, NOWHERE) for path in reader.programs if not holder_of(path)]
        helpers = (script for script in reader.helpers if not is_the_sites(script))
        modules = {path: script for script in helpers for path in self._scripts_beside(script)}
        data = tuple(
            path for path in reader.data | modules if not holder_of(path) and path not in reader.programs
        )
        in_place = (path for path in data if path in reader.data or not holder_of(modules[path]))
        beside, unmovable = [], [*(each.path for each in programs), *in_place]
        tree = self.sources.past_tree(bash.revision)
        for script in reader.scripts:
            holder = holder_of(script)
            is_covered = holder and (holder.version or holder.path != script)
            if is_covered or is_the_sites(script):
                continue
            if folder := self._files.beside(script, is_declared=bool(holder)):
                beside.append(folder)
                if not holder and tree and folder.listing and tree.differs(folder.listing):
                    unmovable.append(folder.path)
        self._refuse_unmovable(unmovable, bash.revision, "Name it through $source, or under `files`.")
        outside = Outside(
            {name: each.listing for name, each in declared.items() if each.listing},
            [each.listing for each in programs if each.listing],
            [each.listing for each in beside if each.listing],
            reader.inherited,
            bash.request,
        )
        watched = (*(each for each in declared.values() if not each.source), *programs, *beside, *images)
        watches = tuple(dict.fromkeys(each.watch for each in watched))
        origins = tuple(
            (digest_of(word=word, commands=bash.commands), path)
            for word, path in reader.origins.items()
            if path in data
        )
        return Uses(
            outside,
            watches,
            data,
            digest_of(software=reader.software),
            origins,
            names=tuple(reader.names),
            library_folders=tuple(reader.library_folders),
            outputs=frozenset(reader.outputs),
            absent=tuple(path for path in reader.absent if not holder_of(path)),
            expands=tuple(sorted(reader.expands)),
        )

    def _read(self, bash: WantedBash) -> tuple[BashReader, dict[str, Input], list[Input]]:
        """Return what its bash names, its `files` by name, and its image."""
        found, reader = self._found, BashReader(bash.variables, self._which, bool(bash.run))
        declared, images = dict[str, Input](), []
        for section in bash.sections:
            files = {name: found.files[each] for name, each in section.files.items()}
            software = [found.packages[section.conda].digest] if section.conda else []
            if section.container:
                image = found.images[section.container]
                software.append(image_digest(image))
                if isinstance(image, Input):
                    images.append(image)
            reader.read_section(section, {name: each.path for name, each in files.items()}, software)
            declared |= files
        for text in bash.commands:
            reader.read_block(text)
        reader.read_run(bash.run)
        return reader, declared, images

    def _refuse_repointed(self, paths: Iterable[Path], revision: Revision | None) -> None:
        tree = self.sources.past_tree(revision)
        if tree and (link := tree.repointed(paths)):
            raise InputError(
                f"the study goes through the link {shown(link)}, and {tree.commit[:SHORT]} has another. So "
                "that commit would be measured with today's. Name a folder that holds the link and its "
                "targets under `files`, and go through that."
            )

    def _refuse_unmovable(self, paths: Sequence[Path], revision: Revision | None, fix: str) -> None:
        self._refuse_repointed(paths, revision)
        tree = self.sources.past_tree(revision)
        if tree and (path := next(filter(tree.differs_at, map(Path.resolve, paths)), None)):
            raise InputError(
                f"the study uses {shown(path)} in place, and {tree.commit[:SHORT]} has another. "
                f"So that commit would be measured with today's. {fix}"
            )
