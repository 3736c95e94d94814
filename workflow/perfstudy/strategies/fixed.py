"""A study with a fixed number of repeats, which takes one round."""

from collections.abc import Collection

from perfstudy.results.outcomes import Results, RunResult

JUDGED = {"passed", "wrong", "unreadable"}  # the statuses of a run that exited with 0


def is_final(run: RunResult) -> bool:
    """Whether running it again would tell nothing new."""
    return run.status in JUDGED or run.expected


def propose(results: Results) -> set[str]:
    """Return the hashes of the runs to start or wait for."""
    return {run.digest for run in results.runs if not is_final(run) or run.outcome.is_being_redone}


def to_redo(results: Results, rerun: Collection[str]) -> set[str]:
    """Return the hashes of the final runs that `rerun` asks for. It holds statuses, or "all"."""
    return {run.digest for run in results.runs if is_final(run) and (run.status in rerun or "all" in rerun)}
