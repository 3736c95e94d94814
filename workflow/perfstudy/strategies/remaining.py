"""Which runs of a plan are still to be made."""

from collections.abc import Collection

from perfstudy.results.outcomes import Results, RunResult

JUDGED = {"passed", "wrong", "unreadable"}  # the statuses of a run that exited with 0


def is_final(run: RunResult) -> bool:
    """Whether running it again would tell nothing new."""
    return run.status in JUDGED or run.expected


def to_run(results: Results, rerun: Collection[str] = ()) -> set[str]:
    """Return the hashes of the runs to start or wait for."""
    # A search or a match has taken its failures into account, so they are not tried again. That does not
    # hold if no run works at all, since the cause may then lie outside the cases.
    works = any(run.status in JUDGED for run in results.runs)
    kept = {"failed", "timeout"}.difference(rerun) if works and "all" not in rerun else set()

    def is_done(run: RunResult) -> bool:
        return is_final(run) or (run.status in kept and bool(run.rules.search or run.key.match))

    return {run.digest for run in results.runs if not is_done(run) or run.outcome.is_being_redone}


def to_redo(results: Results, rerun: Collection[str]) -> set[str]:
    """Return the hashes of the final runs that `rerun` asks for. It holds statuses, or "all"."""
    return {run.digest for run in results.runs if is_final(run) and (run.status in rerun or "all" in rerun)}
