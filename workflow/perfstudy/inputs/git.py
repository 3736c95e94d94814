"""Asking git, without the caller's variables. In a hook, those would point it at the user's repository."""

import os
import subprocess
from pathlib import Path

from perfstudy.spec.passwords import hidden
from perfstudy.store.endings import download_fix

# The prefixes of those that give access. CI systems set safe.directory and tokens through the last four.
KEPT: tuple[str, ...] = ("GIT_SSH", "GIT_ASKPASS", "GIT_SSL_", "GIT_PROXY_")
KEPT += ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_")
SHORT = 12  # digits of a commit as a variable's value
DESCRIBE = ("--no-optional-locks", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*")


def environment() -> dict[str, str]:
    kept = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(KEPT)}
    return kept | {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}


def git(*arguments: str, folder: Path) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        ["git", *arguments], cwd=folder, env=environment(), capture_output=True, stdin=subprocess.DEVNULL
    )


def complaint(answer: subprocess.CompletedProcess[bytes]) -> str:
    """Return git's own words on why it failed, with the fix if we know one."""
    words = hidden(answer.stderr.decode(errors="replace")).strip()
    return "; ".join(filter(None, [words.partition("\n")[0].removeprefix("fatal: "), download_fix(words)]))


def paths(*arguments: str, folder: Path) -> set[Path]:
    """Return what a command lists with -z, or nothing where git or a repository is missing."""
    try:
        listed = git(*arguments, folder=folder).stdout
    except OSError:
        return set()
    return {folder / os.fsdecode(name) for name in listed.split(b"\0") if name}


def object_named(name: str, folder: Path) -> str:
    """Return its id, or "" if the repository has none of that name."""
    return git("rev-parse", "--verify", "--quiet", name, folder=folder).stdout.decode().strip()


def commit_of(folder: Path) -> str:
    """Return a working tree's commit as a fetch step notes it, or "" if git tracks nothing there."""
    if not paths("ls-files", "-z", folder=folder):
        return ""
    return git(*DESCRIBE, folder=folder).stdout.decode().strip()


def ignored(folder: Path) -> set[Path]:
    """Return the paths that git ignores, or none if it ignores the whole folder, as inside a .venv."""
    options = ("--others", "--ignored", "--exclude-standard", "--directory")
    return paths("ls-files", "-z", *options, folder=folder) - {folder}


def untracked(folder: Path) -> set[Path]:
    """Return the files that git neither tracks nor ignores."""
    return paths("ls-files", "-z", "--others", "--exclude-standard", folder=folder)


def assumed_unchanged(folder: Path) -> dict[Path, str]:
    """Return the id of the present content of each file that `git diff` was told not to look at."""
    entries = git("ls-files", "-z", "-v", folder=folder).stdout.split(b"\0")
    marked = (folder / os.fsdecode(entry[2:]) for entry in entries if entry[:1] in (b"h", b"s", b"S"))
    files = (path for path in marked if path.is_file() and not path.is_symlink())
    return {path: git("hash-object", str(path), folder=folder).stdout.decode().strip() for path in files}


def tracked(folder: Path) -> set[Path] | None:
    """Return the files that git tracks in the repository around a folder, or None if there is none."""
    try:
        top = git("rev-parse", "--show-toplevel", folder=folder)
    except OSError:  # no git
        return None
    if top.returncode:
        return None if is_outside(top) else set()
    root = Path(os.fsdecode(top.stdout).removesuffix("\n"))
    return paths("ls-files", "-z", "--recurse-submodules", folder=root)


def is_outside(answer: subprocess.CompletedProcess[bytes]) -> bool:
    """Whether git failed for want of a repository. It has no exit code for that."""
    return b"not a git repository" in answer.stderr
