"""Finds and hashes a study's sources, input files and conda environments."""

import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from perfstudy.plan.steps import Environment, Fetch, digest_of
from perfstudy.spec import document, lookup
from perfstudy.spec.application import Application
from perfstudy.spec.errors import InputError, shown
from perfstudy.spec.shell import expanded, mentioned
from perfstudy.spec.tree import Text, listed
from perfstudy.store import pins
from perfstudy.store.digests import Digests
from perfstudy.store.paths import cache_folder

_NEVER_SOURCE = {".git", ".snakemake"}


class Inputs:
    def __init__(self, results: Path, machine: str, definitions: frozenset[Path], digests: Digests) -> None:
        self._results, self._digests = results.resolve(), digests
        self._definitions = definitions  # left out of sources, so that editing a pattern reruns nothing
        self._pins = pins.read(results / "store" / machine)
        self._sources: dict[tuple[object, ...], Fetch] = {}
        self._environments: dict[Path, Environment] = {}
        self._by_digest: dict[str, Environment] = {}  # two files may list the same packages
        self._contents: dict[Path, str] = {}
        self.missing: list[InputError] = []  # unreadable inputs: they stop a run, but not a plan

    def source(self, application: Application, options: Mapping[str, str]) -> Fetch | None:
        written = {key: text for key, text in application.source or () if text is not None}
        if not written and not application.fetch:
            return None
        values = {key: expanded(text, options) for key, text in written.items()}
        seen = {name: value for name, value in options.items() if name in mentioned(application.fetch)}
        key = (id(application), *values.values(), *seen.values())
        if key not in self._sources:
            self._sources[key] = self._fetch(application, written, values, seen)
        return self._sources[key]

    def file(self, entry: Text, variables: Mapping[str, str]) -> tuple[Path, str]:
        path = entry.path(os.path.expandvars(expanded(entry, variables)))
        if path not in self._contents:
            self._contents[path] = self._content(
                entry, path, self._files_in(path) if path.is_dir() else ("",)
            )
        return path, self._contents[path]

    def environment(self, reference: Text, variables: Mapping[str, str]) -> Environment:
        path = lookup.find("environment", Text.at(expanded(reference, variables), reference.where))
        if path not in self._environments:
            tree = document.read(path)
            packages, channels = listed(tree.value("dependencies")), listed(tree.value("channels"))
            if not packages or not all(isinstance(entry, Text) for entry in (*packages, *channels)):
                raise InputError(
                    "dependencies must be a list of conda packages. Remove any pip section.", tree.where
                )
            sources = tuple(str(name) for name in channels if name != "nodefaults") or ("conda-forge",)
            digest = digest_of(packages=sorted(packages), channels=sources)
            prefix = cache_folder() / "envs" / digest
            made = Environment(digest, f"creation of {path.stem}", (), tuple(packages), sources, prefix)
            self._environments[path] = self._by_digest.setdefault(digest, made)
        return self._environments[path]

    def _fetch(
        self, application: Application, written: dict[str, Text], values: dict[str, str], seen: dict[str, str]
    ) -> Fetch:
        label = f"fetch of {application.name}"
        fetch = partial(Fetch, needs=(), commands=application.fetch, variables=seen)
        digest = partial(digest_of, commands=application.fetch, variables=seen)
        if "path" in values:
            path = written["path"].path(os.path.expandvars(values["path"]))
            folder, files = (path.parent, (path.name,)) if path.is_file() else (path, self._files_in(path))
            content = self._content(written["path"], folder, files or ("",))
            return fetch(digest(content=content), label, folder=folder, files=files)
        if "git" in values:
            address = values["git"]
            if not re.match(r"[^/]+:", address):
                address = str(written["git"].path(address))
            ref = values.get("ref", "HEAD")
            if ref.startswith("-") or address.startswith("-"):
                raise InputError("a git address or ref cannot start with `-`. Fix it.", written["git"].where)
            first = digest(git=address, ref=ref)
            commit = self._pins.get(first, "")
            pinned = digest_of(source=first, commit=commit) if commit else first
            return fetch(pinned, f"{label} {ref}", git=address, ref=ref, unpinned=first, commit=commit)
        url, sha256 = values.get("url", ""), values.get("sha256", "").lower()
        if url and not re.fullmatch(r"[0-9a-f]{64}", sha256):
            raise InputError("sha256 must be 64 hex digits, as `sha256sum` prints.", written["sha256"].where)
        address = url if not url or "://" in url else written["url"].path(url).as_uri()
        return fetch(digest(url=url, sha256=sha256), label, url=address, sha256=sha256)

    def _content(self, entry: Text, root: Path, files: tuple[str, ...]) -> str:
        """Hash the files under `root`. The name "" stands for `root` itself."""
        try:
            return digest_of(files={name: self._digest(root / name, follow=not name) for name in files})
        except OSError as error:
            cause = "it contains no files" if isinstance(error, IsADirectoryError) else error.strerror
            message = f"cannot read {shown(Path(error.filename))}: {cause}. Check the path."
            self.missing.append(InputError(message, entry.where))
            return "missing"

    def _digest(self, path: Path, follow: bool) -> str:
        """Hash a link inside a folder by its target path, since it is copied as a link."""
        return str(path.readlink()) if not follow and path.is_symlink() else self._digests.of(path)

    def _files_in(self, folder: Path) -> tuple[str, ...]:
        return tuple(sorted(str(path.relative_to(folder)) for path in self._walk(folder)))

    def _walk(self, folder: Path) -> Iterator[Path]:
        ignored = _ignored_by_git(folder)
        for parent, folders, files in os.walk(folder):
            here = Path(parent)
            if here != folder and ".git" in (*folders, *files):
                ignored |= _ignored_by_git(here)
            links = [name for name in folders if (here / name).is_symlink()]
            folders[:] = [
                name for name in folders if name not in links and self._is_source(here / name, ignored)
            ]
            for path in (here / name for name in (*files, *links)):
                if self._is_source(path, ignored) and (path.is_symlink() or path.is_file()):
                    yield path

    def _is_source(self, path: Path, ignored: set[Path]) -> bool:
        left_out = path.name in _NEVER_SOURCE or path in ignored or path in self._definitions
        return not left_out and path != self._results and not (path / "store" / "format").is_file()


def _ignored_by_git(folder: Path) -> set[Path]:
    """Return the paths that git ignores, or none if it ignores the whole folder, as inside a .venv."""
    command = ["git", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]
    with suppress(OSError):  # no git, or no such folder
        listing = subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL).stdout
        return {folder / os.fsdecode(name) for name in listing.split(b"\0") if name}
    return set()
