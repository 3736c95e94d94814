"""Asking git, without the caller's variables. In a hook, those would point it at the user's repository."""

import os
import subprocess
from pathlib import Path

KEPT = ("GIT_SSH", "GIT_ASKPASS", "GIT_SSL_", "GIT_PROXY_")  # prefixes of those that only give access
DESCRIBE = ("--no-optional-locks", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*")


def environment() -> dict[str, str]:
    kept = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(KEPT)}
    return kept | {"GIT_TERMINAL_PROMPT": "0"}


def git(*arguments: str, folder: Path) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        ["git", *arguments], cwd=folder, env=environment(), capture_output=True, stdin=subprocess.DEVNULL
    )


def commit_of(folder: Path) -> str:
    """Return a working tree's commit as a fetch step notes it, or "" if git tracks nothing there."""
    try:
        is_tracked = git("ls-files", folder=folder).stdout
    except OSError:  # no git
        return ""
    return git(*DESCRIBE, folder=folder).stdout.decode().strip() if is_tracked else ""


def ignored(folder: Path) -> set[Path]:
    """Return the paths that git ignores, or none if it ignores the whole folder, as inside a .venv."""
    try:
        listing = git(
            "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", folder=folder
        )
    except OSError:  # no git, or no such folder
        return set()
    return {folder / os.fsdecode(name) for name in listing.stdout.split(b"\0") if name}


def tracked(folder: Path) -> set[Path] | None:
    """Return the files that git tracks in the repository around a folder, or None if there is none."""
    try:
        top = git("rev-parse", "--show-toplevel", folder=folder)
    except OSError:  # no git
        return None
    if top.returncode:
        return None
    root = Path(os.fsdecode(top.stdout).removesuffix("\n"))
    names = git("ls-files", "-z", "--recurse-submodules", folder=root).stdout.split(b"\0")
    return {root / os.fsdecode(name) for name in names if name}
