"""`--refetch`: moving git sources to the commits that their refs name now."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from perfstudy.plan.git import git
from perfstudy.plan.plan import with_dependencies
from perfstudy.plan.steps import Fetch, Run
from perfstudy.plan.work import known_commit
from perfstudy.spec.errors import InputError
from perfstudy.store import pins
from perfstudy.store.layout import Store


def move_to_new_commits(runs: Iterable[Run], store: Store, tell: Callable[[str], None]) -> None:
    """Pin the new commits. The plan must then be made again."""
    pinned, steps = pins.read(store.folder), with_dependencies(runs)
    for source in steps:
        old = isinstance(source, Fetch) and source.git and known_commit(source, steps, store)
        if isinstance(source, Fetch) and old and (new := _commit_of(source)) != old:
            tell(f"{source.git} {source.ref} has moved from {old[:12]} to {new[:12]}.")
            first = store.standing(source.kind, source.unpinned)
            pinned[source.unpinned] = "" if first and first.record["commit"] == new else new
            pins.write(store.folder, pinned)


def _commit_of(source: Fetch) -> str:
    """Resolve the ref in a clone without files, since `ls-remote` knows no names such as main~1."""
    with tempfile.TemporaryDirectory(prefix="perfstudy-") as scratch:
        folder = Path(scratch)
        answer = git(
            "clone", "--quiet", "--bare", "--shared", "--filter=tree:0", "--", source.git, ".", folder=folder
        )
        if not answer.returncode:
            wanted = source.ref.removeprefix("origin/")
            answer = git("rev-parse", "--verify", f"{wanted}^{{commit}}", folder=folder)
            if answer.returncode and not git("fetch", "origin", wanted, folder=folder).returncode:
                answer = git("rev-parse", "FETCH_HEAD^{commit}", folder=folder)
    if answer.returncode:
        words = answer.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"cannot ask {source.git} for {source.ref}: {words}. Leave out --refetch to go on.")
    return answer.stdout.decode().strip()
