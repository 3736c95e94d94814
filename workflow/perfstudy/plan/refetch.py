"""`--refetch`: moving git sources to the commits that their refs name now."""

import os
import subprocess
from collections.abc import Callable, Iterable

from perfstudy.plan.plan import with_dependencies
from perfstudy.plan.steps import Fetch, Run
from perfstudy.spec.errors import InputError
from perfstudy.store import pins
from perfstudy.store.layout import Store


def move_to_new_commits(runs: Iterable[Run], store: Store, tell: Callable[[str], None]) -> None:
    """Pin the new commits. The plan must then be made again."""
    pinned = pins.read(store.folder)
    for source in with_dependencies(runs):
        if isinstance(source, Fetch) and source.git and (fetched := store.latest(source.kind, source.digest)):
            old, new = fetched.record["commit"], _commit_of(source)
            if old and new and new != old:
                tell(f"{source.git} {source.ref} has moved from {old[:12]} to {new[:12]}.")
                first = store.latest(source.kind, source.unpinned)
                pinned[source.unpinned] = "" if first and first.record["commit"] == new else new
                pins.write(store.folder, pinned)


def _commit_of(source: Fetch) -> str:
    """Ask the repository for the commit of a ref. Return nothing for a ref that is itself a commit."""
    command = ["git", "ls-remote", "--", source.git, source.ref, f"{source.ref}^{{}}"]
    answer = subprocess.run(
        command, capture_output=True, text=True, env={**os.environ, "GIT_TERMINAL_PROMPT": "0"}, check=False
    )
    if answer.returncode:
        words = answer.stderr.strip().partition("\n")[0]
        raise InputError(f"cannot ask {source.git} for its commits: {words}. Leave out --refetch to go on.")
    commits = {name: commit for commit, name in map(str.split, answer.stdout.splitlines())}
    # In the order in which git itself resolves a name. ^{} is the commit of an annotated tag.
    names = (
        f"{folder}{source.ref}{peeled}"
        for folder in ("", "refs/tags/", "refs/heads/")
        for peeled in ("^{}", "")
    )
    return next((commits[name] for name in names if name in commits), "")
