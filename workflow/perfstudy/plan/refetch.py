"""The commit that each git source keeps, and `--refetch`, which moves it to where its ref is now."""

from collections.abc import Callable, Iterable, Sequence

from perfstudy.inputs import pins
from perfstudy.inputs.git import SHORT
from perfstudy.inputs.repository import Repository
from perfstudy.inputs.resolved import Clone
from perfstudy.plan.steps import Build, Fetch, Run, Step, with_dependencies
from perfstudy.spec.errors import Where
from perfstudy.store import record
from perfstudy.store.layout import Store


def commits_to_keep(
    fetched: Iterable[Step], runs: Sequence[Run], store: Store, refetch: bool
) -> dict[str, str]:
    """Return the commit that each git source had before, here or on other machines, by the source's hash."""
    clones = _clones(fetched)
    if not clones:
        return {}
    planned, sent = with_dependencies(runs), {} if refetch else pins.read(store.folder.parent)
    return {
        fetch.digest: _known_commit(fetch, clone, planned, store) or sent.get(clone.unpinned, "")
        for fetch, clone in clones.items()
    }


def move_to_new_commits(runs: Iterable[Run], store: Store, tell: Callable[[str], None]) -> None:
    """Pin the new commits. The plan must then be made again."""
    steps = with_dependencies(runs)
    for fetch, clone in _clones(steps).items():
        if old := _known_commit(fetch, clone, steps, store):
            repository = Repository(clone.address, clone.ref, fetch.passwords)
            new = repository.commit(clone.ref, Where(option="--refetch"))
            if new != old:
                tell(f"{clone.address} {clone.ref} has moved from {old[:SHORT]} to {new[:SHORT]}.")
                pins.move(store, clone.unpinned, new)


def _clones(steps: Iterable[Step]) -> dict[Fetch, Clone]:
    """A parcel has chosen the commits of those that it supplies."""
    fetches = (step for step in steps if isinstance(step, Fetch) and not step.source.supply)
    return {fetch: fetch.source.origin for fetch in fetches if isinstance(fetch.source.origin, Clone)}


def _known_commit(fetch: Fetch, clone: Clone, steps: Iterable[Step], store: Store) -> str:
    """Return its pin, or else the commit of any stored step that was made from it."""
    if clone.commit:
        return clone.commit
    for step in steps:
        if step is fetch or (isinstance(step, Build | Run) and step.source is fetch):
            for folder in store.attempts(step.kind, step.digest):
                if (found := record.read(folder / record.RECORD)) and found["commit"]:
                    return found["commit"]
    return ""
