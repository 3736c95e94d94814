"""A name for the results folder that unquoted `$build/app`, make and compiler wrappers can bear."""

import hashlib
import os
import re
from pathlib import Path

from perfstudy.spec.errors import InputError

_PLAIN = re.compile(r"[\w/.+@-]+")


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "perfstudy"


def plain_path(results: Path) -> Path:
    """The folder itself, or the link that stands in for it."""
    return _link(results) if not _PLAIN.fullmatch(str(results)) and _link(results).exists() else results


def create_plain_path(results: Path) -> None:
    link = _link(results)
    if _PLAIN.fullmatch(str(results)) or link.is_symlink():
        return
    if not _PLAIN.fullmatch(str(link)):
        raise InputError(
            f"compiler wrappers cannot bear the spaces or symbols in {results}, nor those in "
            f"{cache_folder()}, where a link would stand in for it. "
            "Choose another --results, or set XDG_CACHE_HOME."
        )
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(results)


def _link(results: Path) -> Path:
    return cache_folder() / "results" / hashlib.sha256(os.fsencode(results)).hexdigest()[:16]
