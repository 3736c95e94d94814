"""The command of a fetch step for a commit of a working tree: write its files, with its submodules.

It takes them from the repository itself. A clone of a partial or shallow one would lack files, and a clone's
submodules would be fetched again from addresses that may be out of reach.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

_SETTINGS = ("core.sparseCheckout", "core.splitIndex", "core.fsmonitor", "submodule.recurse", "index.sparse")
_SUBMODULE = "160000"  # its mode in a tree


def _git(store: Path, *arguments: str, check: bool = True, **options: object) -> str:
    command = ["git", f"--git-dir={store}", *arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=check, **options)  # type: ignore[call-overload]
    return os.fsdecode(done.stdout).removesuffix("\n") if not done.returncode else ""


def check_out(store: Path, tree: Path, commit: str, folder: Path, scratch: Path) -> None:
    """`store` is the repository's .git, and `tree` its working tree, which may be gone."""
    folder.mkdir(parents=True, exist_ok=True)
    settings = [word for name in _SETTINGS for word in ("-c", f"{name}=false")]
    environment = os.environ | {"GIT_INDEX_FILE": f"{tempfile.mkdtemp(dir=scratch)}/index"}
    _git(store, *settings, "--work-tree=.", "read-tree", "--reset", "-u", commit, cwd=folder, env=environment)
    for entry in _git(store, "ls-tree", "-rz", "--full-tree", commit).split("\0"):
        if entry.startswith(_SUBMODULE):
            words, _, path = entry.partition("\t")
            is_unused = (tree / path).is_dir() and not any((tree / path).iterdir())
            if not is_unused:
                inner = _submodule(store, tree / path, commit, path, words.split()[2], scratch)
                check_out(inner, tree / path, words.split()[2], folder / path, scratch)


def _submodule(store: Path, tree: Path, commit: str, path: str, wanted: str, scratch: Path) -> Path:
    """Return a repository that has the commit `wanted`. The user's own are never changed."""
    listed = ("config", "--blob", f"{commit}:.gitmodules")
    pairs = (entry.partition("\n") for entry in _git(store, *listed, "-z", "--list", check=False).split("\0"))
    found = next((key for key, _, value in pairs if key.endswith(".path") and value == path), "")
    section = found.removesuffix(".path")
    modules = Path(_git(store, "rev-parse", "--git-path", "modules")).absolute()
    for candidate in (tree / ".git", modules / section.removeprefix("submodule.")):
        if _git(candidate, "cat-file", "-t", wanted, check=False, stderr=subprocess.DEVNULL):
            return candidate
    address = _git(store, "config", f"{section}.url", check=False) or _git(store, *listed, f"{section}.url")
    fetched = Path(tempfile.mkdtemp(dir=scratch))
    _git(fetched, "init", "--quiet", "--bare")
    _git(fetched, "fetch", "--quiet", "--depth=1", "--", address, wanted)
    return fetched


def relink(top: Path, folder: Path) -> None:
    """An absolute link into the working tree would lead to today's file. Lead it to the commit's."""
    for link in [path for path in folder.rglob("*") if path.is_symlink()]:
        target = link.readlink()
        if target.is_absolute():
            tops = (above for above in (target, *target.parents) if os.path.realpath(above) == str(top))
            if (above := next(tops, None)) and os.path.lexists(own := folder / target.relative_to(above)):
                link.unlink()
                link.symlink_to(os.path.relpath(own, link.parent))


if __name__ == "__main__":
    top, destination = Path(sys.argv[1]), Path(sys.argv[3])
    try:
        with tempfile.TemporaryDirectory(dir=destination.parent) as temporary:
            found = subprocess.check_output(["git", "-C", top, "rev-parse", "--absolute-git-dir"])
            check_out(Path(os.fsdecode(found[:-1])), top, sys.argv[2], destination, Path(temporary))
        relink(top.resolve(), destination)
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)  # git has said why
