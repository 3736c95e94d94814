"""`--refetch`: moving git sources to the commits that their refs name now."""

from collections.abc import Callable, Iterable

from perfstudy.plan.plan import with_dependencies
from perfstudy.plan.repository import Repository
from perfstudy.plan.steps import Fetch, Run
from perfstudy.plan.work import known_commit
from perfstudy.spec.errors import Where
from perfstudy.store import pins
from perfstudy.store.layout import Store


def move_to_new_commits(runs: Iterable[Run], store: Store, tell: Callable[[str], None]) -> None:
    """Pin the new commits. The plan must then be made again."""
    pinned, steps = pins.read(store.folder), with_dependencies(runs)
    for source in steps:
        old = (
            isinstance(source, Fetch)
            and source.git
            and not source.supply
            and known_commit(source, steps, store)
        )
        if (
            isinstance(source, Fetch)
            and old
            and (
                new := Repository(source.git, source.ref, "", source.passwords).commit(
                    source.ref, Where(option="--refetch")
                )
            )
            != old
        ):
            tell(f"{source.git} {source.ref} has moved from {old[:12]} to {new[:12]}.")
            first = store.standing(source.kind, source.unpinned)
            pinned[source.unpinned] = "" if first and first.record["commit"] == new else new
            pins.write(store.folder, pinned)
