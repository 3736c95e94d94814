"""The results folder: a link to it if its path has spaces, which break compiler wrappers, and sharing it."""

import hashlib
import os
import re
import stat
from pathlib import Path

from perfstudy.spec.errors import InputError

_PLAIN = re.compile(r"[\w/.+@-]+")


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "perfstudy").expanduser()


def plain_path(results: Path) -> Path:
    """Return the folder's link if it needs and has one, or else the folder."""
    return _link(results) if not _PLAIN.fullmatch(str(results)) and _link(results).exists() else results


def create_plain_path(results: Path) -> None:
    link = _link(results)
    if _PLAIN.fullmatch(str(results)) or link.is_symlink():
        return
    if not _PLAIN.fullmatch(str(link)):
        raise InputError(
            f"compiler wrappers fail on paths with spaces or symbols, and both {results} and "
            f"{cache_folder()}, where a link to it would go, have some. "
            "Choose another --results, or set XDG_CACHE_HOME."
        )
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(results)


def share_with_group(results: Path) -> None:
    """In a folder that its group may write to, let the group write to all that we and our steps create."""
    if results.is_dir() and results.stat().st_mode & stat.S_IWGRP:
        os.umask(os.umask(0o077) & ~stat.S_IRWXG)


def _link(results: Path) -> Path:
    return cache_folder() / "results" / hashlib.sha256(os.fsencode(results)).hexdigest()[:16]
