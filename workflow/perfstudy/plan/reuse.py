"""Whether a stored environment, source or build is still fit for use."""

from perfstudy.plan.steps import Build, Environment, Step
from perfstudy.store import contents, packages
from perfstudy.store.layout import Attempt, Store


def finished(store: Store, step: Step) -> Attempt | None:
    """Return the attempt that made the step. Its files may have been damaged since."""
    attempt = store.standing(step.kind, step.digest)
    if attempt is None or attempt.record.ending != "ok":
        return None
    if isinstance(step, Environment):
        present = (step.packages.prefix / packages.READY).exists()
    elif isinstance(step, Build):  # it holds absolute paths, so one from a moved store is of no use
        present = attempt.record["folder"] == str(attempt.folder) and (attempt.folder / "build").is_dir()
    else:
        present = (attempt.folder / "source").is_dir()
    return attempt if present else None


def usable(store: Store, step: Step) -> Attempt | None:
    """Like `finished`, but look at every file. A build must also be younger than those that it links to."""
    attempt = finished(store, step)
    if attempt is None:
        return None
    if isinstance(step, Environment):
        return attempt if store.has_environment(step.packages.prefix) else None
    if not contents.is_listed(attempt) or any(contents.lost(attempt)):
        return None
    needed = (store.standing(need.kind, need.digest) for need in step.needs if isinstance(need, Build))
    return attempt if all(need.record.started <= attempt.record.started for need in needed if need) else None
