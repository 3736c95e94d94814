"""Asking git, without the caller's variables. In a hook, those would point it at the user's repository."""

import os
import subprocess
from pathlib import Path

KEPT = ("GIT_SSH", "GIT_ASKPASS", "GIT_SSL_", "GIT_PROXY_")  # prefixes of those that only give access


def git(*arguments: str, folder: Path) -> subprocess.CompletedProcess[bytes]:
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(KEPT)}
    environment["GIT_TERMINAL_PROMPT"] = "0"
    return subprocess.run(
        ["git", *arguments], cwd=folder, env=environment, capture_output=True, stdin=subprocess.DEVNULL
    )


def ignored(folder: Path) -> set[Path]:
    """Return the paths that git ignores, or none if it ignores the whole folder, as inside a .venv."""
    try:
        listing = git(
            "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", folder=folder
        )
    except OSError:  # no git, or no such folder
        return set()
    return {folder / os.fsdecode(name) for name in listing.stdout.split(b"\0") if name}
