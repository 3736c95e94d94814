"""Finds damage in a conda environment, by the lists of files that its packages came with."""

import json
from pathlib import Path

from perfstudy.store.files import size_of

READY = ".perfstudy-ready"  # written last: a line "NAME VERSION" for each package


def listed(prefix: Path) -> list[str]:
    file = prefix / READY
    return file.read_text(errors="replace").splitlines() if file.is_file() else []


def resolved(prefix: Path) -> list[str]:
    """Return a line "NAME VERSION BUILD" for each package."""
    return sorted(" ".join(file.stem.rsplit("-", 2)) for file in prefix.glob("conda-meta/*.json"))


def is_whole(prefix: Path) -> bool:
    lists = len([*prefix.glob("conda-meta/*.json")])
    return 0 < len(listed(prefix)) == lists and not damaged(prefix)


def damaged(prefix: Path) -> list[Path]:
    """Return the lists of the packages that have a file missing or emptied."""
    return [file for file in prefix.glob("conda-meta/*.json") if not _has_its_files(prefix, file)]


def _has_its_files(prefix: Path, file: Path) -> bool:
    try:
        entries = json.loads(file.read_bytes())["paths_data"]["paths"]
    except (OSError, ValueError, KeyError):
        return False
    return all(size_of(prefix / entry["_path"]) for entry in entries if entry.get("size_in_bytes"))
