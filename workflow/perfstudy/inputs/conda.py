"""Reads a file of conda packages."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from perfstudy.inputs.resolved import Packages
from perfstudy.spec.errors import InputError
from perfstudy.spec.tree import Map, Text, listed
from perfstudy.store.hashes import digest_of
from perfstudy.store.packages import resolved
from perfstudy.store.paths import cache_folder


def packages_in(tree: Map, file: Path, pins: Mapping[str, Sequence[str]]) -> Packages:
    """`pins` has the packages that a bundle's author had, by the hash of each environment."""
    specs, channels = listed(tree.value("dependencies")), listed(tree.value("channels"))
    if not specs or not all(isinstance(entry, Text) for entry in (*specs, *channels)):
        raise InputError("dependencies must be a list of conda packages. Remove any pip section.", tree.where)
    sources = tuple(str(name) for name in channels if name != "nodefaults") or ("conda-forge",)
    digest = digest_of(packages=sorted(specs), channels=sources)
    pinned = tuple(pins.get(digest, ()))
    if pinned and pinned != tuple(resolved(cache_folder() / "envs" / digest)):
        digest = digest_of(environment=digest, pins=pinned)
    return Packages(file.stem, digest, tuple(specs), sources, cache_folder() / "envs" / digest, pinned)
